/** Reads from the terminal, with node:readline as the editor. */
import process from "node:process";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { plain } from "../../support/terminal_text.ts";
import { canRedraw, showTransient, write } from "../output.ts";
import { Pastes } from "./pastes.ts";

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

/** A question waits until no key has come for this long. It waits longer if the user is typing. */
const QUIET_MS = { idle: 200, typing: 1000 };
const CTRL_C = "\x03";
const BACKSPACE = "\x7f";

/** What was typed ahead of a question. The next ordinary prompt starts with it. */
let draft = "";

/** Raw mode ends with the read, so Ctrl-C and Ctrl-Z send their signals at all other times. */
export async function readLine(options: LineOptions): Promise<Input> {
  showTransient([]);
  setRaw(true);
  process.stdin.setEncoding("utf8").resume();
  try {
    if (options.isQuestion && !await setAsideTypedKeys()) return { kind: "interrupt", text: "" };
    return options.signal?.aborted ? { kind: "end" } : await edit(options);
  } finally {
    process.stdin.pause();
    setRaw(false);
  }
}

function setRaw(isOn: boolean): void {
  // This asks the terminal to mark where a paste starts and ends.
  if (canRedraw(Deno.stderr)) write(`\x1b[?2004${isOn ? "h" : "l"}`, Deno.stderr);
  process.stdin.setRawMode(isOn);
}

/** Waits for a pause in the typing. The result is false if the user pressed Ctrl-C. */
function setAsideTypedKeys(): Promise<boolean> {
  const { promise, resolve } = Promise.withResolvers<boolean>();
  let timer = setTimeout(() => resolve(true), QUIET_MS.idle);
  function onKeys(keys: string): void {
    clearTimeout(timer);
    if (keys.includes(CTRL_C)) return resolve(false);
    draft += keys;
    timer = setTimeout(() => resolve(true), QUIET_MS.typing);
  }
  process.stdin.on("data", onKeys);
  return promise.finally(() => process.stdin.off("data", onKeys));
}

function edit({ prompt, history = [], complete, isQuestion, signal }: LineOptions): Promise<Input> {
  const { promise, resolve } = Promise.withResolvers<Input>();
  const pastes = new Pastes();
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
    write("\n", Deno.stderr);
  });
  editor.on("SIGTSTP", () => {
    setRaw(false);
    // The whole group is stopped, as the terminal would do, since the shell may be waiting for npm's launcher.
    process.kill(0, "SIGTSTP");
    setRaw(true);
    editor.prompt(true);
  });
  editor.on("close", () => resolve({ kind: "end" }));

  function onKeys(keys: string): void {
    // One Backspace deletes a whole placeholder.
    const times = keys === BACKSPACE
      ? pastes.placeholderAtEnd(editor.line.slice(0, editor.cursor)).length
      : 0;
    input.write(times > 0 ? BACKSPACE.repeat(times) : pastes.foldIn(keys));
  }
  // The terminal has wrapped the line anew, and readline would still go by the rows that it had before.
  const onResize = () => Object.assign(editor, { prevRows: editor.getCursorPos().rows });
  process.stderr.prependListener("resize", onResize);
  const onEnd = (): void => editor.close();
  process.stdin.on("data", onKeys).on("end", onEnd);
  editor.prompt();
  if (!isQuestion) {
    editor.write(pastes.fold(plain(draft.replace(/\r\n?/g, "\n")).trim()));
    draft = "";
  }
  return promise.finally(() => {
    process.stdin.off("data", onKeys).off("end", onEnd);
    process.stderr.off("resize", onResize);
    editor.close();
  });
}
