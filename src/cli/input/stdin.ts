import { Buffer } from "node:buffer";
import { setTimeout as delay } from "node:timers/promises";
import { InputError } from "../../support/errors.ts";
import { formatBytes } from "../../support/files.ts";
import { LineSplitter } from "../../support/lines.ts";
import { warn } from "../output.ts";

/** About a million tokens, which is more than any model takes. */
const MAX_BYTES = 4 * 2 ** 20;
const SILENCE_SECONDS = 3;

/** Unless `waits` is set, this gives up after a timeout, because callers often leave stdin open and unused. */
export async function readStdin(waits: boolean): Promise<string> {
  if (!waits && Deno.stdin.isTerminal()) return "";
  const source = pieces();
  const first = source.next();
  if (!waits && !await Promise.race([first, delay(SILENCE_SECONDS * 1000, false, { ref: false })])) {
    const remedy = "Add - to wait for it, or </dev/null to start at once.";
    warn(`Nothing came on stdin in ${SILENCE_SECONDS} s, so it is not part of the prompt. ${remedy}`);
    return "";
  }
  let text: string = (await first).value ?? "";
  for await (const piece of source) text = withinLimit(text + piece);
  return text;
}

export async function* stdinLines(): AsyncGenerator<string> {
  const splitter = new LineSplitter();
  for await (const piece of pieces()) {
    withinLimit(splitter.rest + piece);
    for (const line of splitter.push(piece)) yield line.replace(/\r$/, "");
  }
  if (splitter.rest !== "") yield splitter.rest;
}

async function* pieces(): AsyncGenerator<string> {
  try {
    yield* Deno.stdin.readable.pipeThrough(new TextDecoderStream("utf-8", { fatal: true }));
  } catch (error) {
    // Under nohup, stdin is not readable.
    if ((error as { code?: string }).code === "EBADF") return;
    if (error instanceof Deno.errors.IsADirectory) throw new InputError("Standard input is a folder.");
    if (!(error instanceof TypeError)) throw error;
    throw new InputError("Standard input is not UTF-8 text. Convert it to UTF-8.");
  }
}

function withinLimit(text: string): string {
  if (Buffer.byteLength(text) <= MAX_BYTES) return text;
  const remedy = "Save it as a file and name that in the prompt.";
  throw new InputError(`Standard input is over the limit of ${formatBytes(MAX_BYTES)}. ${remedy}`);
}
