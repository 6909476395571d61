/** Reads one input from the terminal, with node:readline as the editor. */
import process from "node:process";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { watchInterrupt } from "../interrupt.ts";
import { showTransient, write } from "../output.ts";
import { keyboard } from "./keyboard.ts";

export type Input = { kind: "line" | "interrupt"; text: string } | { kind: "end" };

export interface LineOptions {
  prompt: string;
  /** Newest first. */
  history?: string[];
  /** Gives the completions of the text before the cursor, and the end of that text which they replace. */
  complete?: (typed: string) => [string[], string];
  /** The user did not expect this prompt, so keys that they typed before it must not answer it. */
  isQuestion?: boolean;
  signal?: AbortSignal;
}

/** A question waits this long for keys that are on their way, and until the user has paused for `PAUSE_MS`. */
const ARRIVAL_MS = 200;
const PAUSE_MS = 1000;

/** Throws an `AbortError` if the program is told to end. */
export async function readLine(options: LineOptions): Promise<Input> {
  using _ = keyboard.hold();
  showTransient([]);
  using interrupt = watchInterrupt();
  const signal = AbortSignal.any([interrupt.signal, ...options.signal ? [options.signal] : []]);
  if (options.isQuestion) {
    do await delay(ARRIVAL_MS); while (!signal.aborted && performance.now() - keyboard.lastKeyAt < PAUSE_MS);
  }
  const input: Input = signal.aborted ? { kind: "end" } : await edit({ ...options, signal });
  if (input.kind !== "line") write("\n", Deno.stderr);
  if (interrupt.terminated) throw interrupt.signal.reason;
  return input;
}

function edit({ prompt, history = [], complete, isQuestion, signal }: LineOptions): Promise<Input> {
  const { promise, resolve } = Promise.withResolvers<Input>();
  const { pastes } = keyboard;
  const input = new PassThrough();
  const editor = createInterface({
    input,
    output: process.stderr,
    terminal: true,
    prompt,
    history: history.map((entry) => pastes.fold(entry)),
    historySize: history.length + 1,
    completer: complete,
    signal,
  });
  const earlierLines: string[] = [];
  const textWith = (line: string): string => pastes.unfold([...earlierLines, line].join("\n"));
  editor.on("line", (line) => {
    if (!line.endsWith("\\")) return resolve({ kind: "line", text: textWith(line) });
    earlierLines.push(line.slice(0, -1));
    editor.setPrompt("  ");
    editor.prompt();
  });
  editor.on("SIGINT", () => {
    resolve({ kind: "interrupt", text: textWith(editor.line) });
    editor.write(null, { name: "end" });
  });
  editor.on("close", () => resolve({ kind: "end" }));

  // These run before and after readline's own handling of each key.
  let before = { line: "", cursor: 0 };
  input.prependListener("keypress", () => before = { line: editor.line, cursor: editor.cursor });
  input.on("keypress", () => {
    const whole = pastes.keepWhole(before, editor);
    if (whole) Object.assign(editor, whole).prompt(true);
  });
  // The terminal has wrapped the line anew, and readline would still go by the rows that it had before.
  const onResize = () => Object.assign(editor, { prevRows: editor.getCursorPos().rows });
  const onEnd = (): void => editor.close();
  process.stderr.prependListener("resize", onResize);
  process.stdin.on("end", onEnd);
  keyboard.prompt = { onKeys: (keys) => input.write(keys), redraw: () => editor.prompt(true) };
  editor.prompt();
  if (!isQuestion) editor.write(keyboard.takeTypedAhead());
  return promise.finally(() => {
    keyboard.prompt = undefined;
    keyboard.lastKeyAt = -Infinity;
    process.stdin.off("end", onEnd);
    process.stderr.off("resize", onResize);
    editor.close();
  });
}
