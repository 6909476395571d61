import type { Listener } from "../../project/settings.ts";
import { oneLine, plain } from "../../support/terminal_text.ts";
import { type Answer, type Approval, type ApprovalRequest, inFull } from "../../tools/tool.ts";
import { formatDetail } from "../display/activity.ts";
import { remark, stderrStyle } from "../output.ts";

const { bold, dim, yellow } = stderrStyle;
const APPROVALS: Approval[] = ["once", "always", "prefix", "no"];

export function canAsk(): boolean {
  return Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
}

/** Undefined for Ctrl-D or Ctrl-C. Ctrl-C also interrupts the turn. */
async function readAnswer(prompt: string, signal?: AbortSignal): Promise<string | undefined> {
  const input = await (await import("./line_editor.ts")).readLine({ prompt, signal, isQuestion: true });
  if (input.kind === "interrupt") dispatchEvent(new Event("interrupt"));
  return input.kind === "line" ? input.text.trim() : undefined;
}

/** Asks for approval. Enter and Ctrl-D refuse. */
export async function ask(request: ApprovalRequest, signal?: AbortSignal): Promise<Answer> {
  const { action, detail, scope, prefix, isKept } = request;
  remark(`\n${yellow("?")} ${bold(`The agent wants to ${oneLine(action)}:`)}`);
  remark(formatDetail(detail));
  remark(dim(`  "always" covers ${oneLine(scope, 200)}`));
  if (prefix) remark(dim(`  "prefix" covers ${oneLine(prefix)} with any arguments`));
  if (!isKept) remark(dim('  "a keep" keeps it for this project. "n, REASON" tells the model why not.'));
  while (true) {
    const typed = await readAnswer(`  Allow? [o]nce, [a]lways, ${prefix ? "[p]refix, " : ""}[N]o: `, signal);
    const answer = parseAnswer(typed || "no");
    if (answer && (prefix || inFull(answer).approval !== "prefix")) return answer;
  }
}

/** More words after a yes may be a condition, so such an answer does not count. */
export function parseAnswer(typed: string): Answer | undefined {
  const [, first = "", rest = ""] = /^(\w+)[\s,.:;!-]*(.*)$/s.exec(typed) ?? [];
  const word = first.toLowerCase().replace(/^y(es)?$/, "once");
  const approval = APPROVALS.find((approval) => word === approval || word === approval[0]);
  if (!approval || rest === "") return approval;
  if (approval === "no") return { approval, reason: rest };
  return approval !== "once" && /^k(eep)?$/i.test(rest) ? { approval, keep: true } : undefined;
}

/** A number picks one of the options, and other text is the answer itself. */
export const askUser: Listener["askUser"] = async (question, options, signal) => {
  remark(`\n${yellow("?")} ${bold("The agent asks:")}`);
  const lines = [plain(question), ...options.map((option, index) => `${index + 1}. ${oneLine(option)}`)];
  remark(lines.join("\n").replace(/^/gm, "    "));
  const answer = await readAnswer("  Answer: ", signal);
  return answer === undefined || options.includes(answer) ? answer : options[Number(answer) - 1] ?? answer;
};
