import { canAsk } from "../approval.ts";
import { remark, stderrStyle } from "../output.ts";
import { stdinLines } from "../stdin.ts";

const MAX_HISTORY = 500;

/** What the user types, or the lines of a piped stdin. `history` is newest first. */
export async function* chatInputs(history: string[], completions: () => string[]): AsyncGenerator<string> {
  if (!canAsk()) return yield* stdinLines();
  const { readLine } = await import("../line_input.ts");
  while (true) {
    remark();
    const input = await readLine({
      prompt: stderrStyle.bold("> "),
      history: [...new Set(history)].filter((line) => !line.includes("\n")).slice(0, MAX_HISTORY),
      complete: (typed) =>
        typed.startsWith("/") ? completions().filter((name) => name.startsWith(typed)) : [],
    });
    if (input.kind === "end") return remark();
    if (input.kind === "line") {
      if (input.text.trim() !== "") history.unshift(input.text);
      yield input.text;
    } else if (!input.typed) remark(stderrStyle.dim("Type quit, or press Ctrl-D, to leave."));
  }
}
