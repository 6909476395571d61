import type { Approval, ApprovalRequest } from "../tools/tool.ts";
import { oneLine, remark, showControls, stderrStyle } from "./output.ts";

const ANSWERS: Record<string, Approval> = {
  o: "once",
  once: "once",
  y: "once",
  yes: "once",
  a: "always",
  always: "always",
  n: "no",
  no: "no",
  "": "no",
};

export function canAsk(): boolean {
  return Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
}

/** Enter and Ctrl-D refuse. Ctrl-C refuses and interrupts. */
export async function askOnTerminal(request: ApprovalRequest, signal?: AbortSignal): Promise<Approval> {
  const { readLine } = await import("./line_input.ts");
  const { bold, dim, yellow } = stderrStyle;
  remark(`\n${yellow("?")} ${bold(`The agent wants to ${oneLine(request.action)}:`)}`);
  remark(showControls(request.detail).replace(/^/gm, "    "));
  remark(dim(`  "always" covers ${oneLine(request.scope)}`));
  while (true) {
    const input = await readLine({ prompt: "  Allow? [o]nce, [a]lways, [N]o: ", signal });
    if (input.kind === "interrupt") dispatchEvent(new Event("interrupt"));
    if (input.kind !== "line") return "no";
    const word = input.text.trim().toLowerCase();
    if (Object.hasOwn(ANSWERS, word)) return ANSWERS[word]!;
  }
}
