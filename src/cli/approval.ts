import { oneLine, plain, showControls } from "../support/terminal_text.ts";
import type { Approval, ApprovalRequest } from "../tools/tool.ts";
import { remark, stderrStyle } from "./output.ts";

const ANSWERS: Record<string, Approval> = {
  o: "once",
  once: "once",
  y: "once",
  yes: "once",
  a: "always",
  always: "always",
  p: "prefix",
  prefix: "prefix",
  n: "no",
  no: "no",
  "": "no",
};

export function canAsk(): boolean {
  return Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
}

/** Undefined for Ctrl-D and Ctrl-C, which also interrupts. */
async function readAnswer(prompt: string, signal?: AbortSignal): Promise<string | undefined> {
  const input = await (await import("./line_input.ts")).readLine({ prompt, signal });
  if (input.kind === "interrupt") dispatchEvent(new Event("interrupt"));
  return input.kind === "line" ? input.text.trim() : undefined;
}

function coloured(detail: string): string {
  const { red, green } = stderrStyle;
  if (!detail.includes("\n\n@@ line ")) return detail;
  return detail.replace(/^-.*/gm, (line) => red(line)).replace(/^\+.*/gm, (line) => green(line));
}

/** Enter and Ctrl-D refuse. */
export async function askOnTerminal(request: ApprovalRequest, signal?: AbortSignal): Promise<Approval> {
  const { action, detail, scope, prefix } = request;
  const { bold, dim, yellow } = stderrStyle;
  remark(`\n${yellow("?")} ${bold(`The agent wants to ${oneLine(action)}:`)}`);
  remark(coloured(showControls(detail)).replace(/^/gm, "    "));
  remark(dim(`  "always" covers ${oneLine(scope, 200)}`));
  if (prefix) remark(dim(`  "prefix" covers ${oneLine(prefix)} with any arguments`));
  while (true) {
    const word = await readAnswer(`  Allow? [o]nce, [a]lways, ${prefix ? "[p]refix, " : ""}[N]o: `, signal);
    const answer = Object.entries(ANSWERS).find(([typed]) => typed === (word ?? "").toLowerCase())?.[1];
    if (answer && (prefix || answer !== "prefix")) return answer;
  }
}

/** A number picks one of the options, and other text is the answer itself. */
export async function askQuestion(
  question: string,
  options: string[],
  signal: AbortSignal,
): Promise<string | undefined> {
  remark(`\n${stderrStyle.yellow("?")} ${stderrStyle.bold("The agent asks:")}`);
  const lines = [plain(question), ...options.map((option, index) => `${index + 1}. ${oneLine(option)}`)];
  remark(lines.join("\n").replace(/^/gm, "    "));
  const answer = await readAnswer("  Answer: ", signal);
  return answer === undefined || options.includes(answer) ? answer : options[Number(answer) - 1] ?? answer;
}
