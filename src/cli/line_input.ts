import process from "node:process";
import { createInterface } from "node:readline";

export type Input = { kind: "line"; text: string } | { kind: "interrupt"; typed: boolean } | { kind: "end" };

export interface LineOptions {
  prompt: string;
  /** Newest first. */
  history?: string[];
  complete?: (typed: string) => string[];
  signal?: AbortSignal;
}

/** Lines that follow one another this fast were pasted, and make one input. */
const PASTE_GAP_MS = 15;

/** Reads a line with editing. Raw mode ends with the read, so Ctrl-C sends SIGINT at all other times. */
export function readLine({ prompt, history = [], complete, signal }: LineOptions): Promise<Input> {
  if (signal?.aborted) return Promise.resolve({ kind: "end" });
  const { promise, resolve } = Promise.withResolvers<Input>();
  const editor = createInterface({
    input: process.stdin,
    output: process.stderr,
    prompt,
    history: [...history],
    historySize: history.length + 1,
    completer: complete && ((typed: string): [string[], string] => {
      const names = complete(typed);
      // With nothing to complete, a tab is text: pasted code and tables need theirs.
      return [names.length > 0 ? names : [`${typed}\t`], typed];
    }),
    signal,
  });
  const lines: string[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;
  const finish = (input: Input): void => {
    resolve(input);
    editor.close();
  };
  editor.on("line", (line) => {
    // A backslash at the end continues the input on the next line.
    const continued = line.endsWith("\\");
    lines.push(continued ? line.slice(0, -1) : line);
    editor.setPrompt("");
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (!continued && editor.line === "") finish({ kind: "line", text: lines.join("\n") });
    }, PASTE_GAP_MS);
  });
  editor.on("SIGINT", () => {
    process.stderr.write("\n");
    finish({ kind: "interrupt", typed: editor.line !== "" || lines.length > 0 });
  });
  editor.on("close", () => {
    clearTimeout(timer);
    resolve(lines.length > 0 ? { kind: "line", text: lines.join("\n") } : { kind: "end" });
  });
  editor.prompt();
  return promise;
}
