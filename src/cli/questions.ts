import type { Listener } from "../project/settings.ts";
import { oneLine, plain, showControls } from "../support/terminal_text.ts";
import type { Approval, ApprovalRequest } from "../tools/tool.ts";
import { remark, stderrStyle } from "./output.ts";

const { bold, dim, green, red, yellow } = stderrStyle;
const APPROVALS: Approval[] = ["once", "always", "prefix", "no"];

export function canAsk(): boolean {
  return Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
}

/** Undefined for Ctrl-D or Ctrl-C. Ctrl-C also interrupts the turn. */
async function readAnswer(prompt: string, signal?: AbortSignal): Promise<string | undefined> {
  const input = await (await import("./line_input.ts")).readLine({ prompt, signal });
  if (input.kind === "interrupt") dispatchEvent(new Event("interrupt"));
  return input.kind === "line" ? input.text.trim() : undefined;
}

function colourDiff(detail: string): string {
  if (!detail.includes("\n\n@@ line ")) return detail;
  return detail.replace(/^-.*/gm, (line) => red(line)).replace(/^\+.*/gm, (line) => green(line));
}

/** Asks for approval. Enter and Ctrl-D refuse. */
export async function ask(request: ApprovalRequest, signal?: AbortSignal): Promise<Approval> {
  const { action, detail, scope, prefix } = request;
  remark(`\n${yellow("?")} ${bold(`The agent wants to ${oneLine(action)}:`)}`);
  remark(colourDiff(showControls(detail)).replace(/^/gm, "    "));
  remark(dim(`  "always" covers ${oneLine(scope, 200)}`));
  if (prefix) remark(dim(`  "prefix" covers ${oneLine(prefix)} with any arguments`));
  while (true) {
    const typed = await readAnswer(`  Allow? [o]nce, [a]lways, ${prefix ? "[p]refix, " : ""}[N]o: `, signal);
    const word = (typed || "no").toLowerCase().replace(/^y(es)?$/, "once");
    const answer = APPROVALS.find((approval) => word === approval || word === approval[0]);
    if (answer && (prefix || answer !== "prefix")) return answer;
  }
}

/** A number picks one of the options, and other text is the answer itself. */
export const askUser: Listener["askUser"] = async (question, options, signal) => {
  remark(`\n${yellow("?")} ${bold("The agent asks:")}`);
  const lines = [plain(question), ...options.map((option, index) => `${index + 1}. ${oneLine(option)}`)];
  remark(lines.join("\n").replace(/^/gm, "    "));
  const answer = await readAnswer("  Answer: ", signal);
  return answer === undefined || options.includes(answer) ? answer : options[Number(answer) - 1] ?? answer;
};
