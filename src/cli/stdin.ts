import { Buffer } from "node:buffer";
import { InputError } from "../support/errors.ts";
import { formatBytes } from "../support/files.ts";
import { LineSplitter } from "../support/lines.ts";
import { warn } from "./output.ts";

/** About a million tokens, which is more than any model takes. */
const MAX_BYTES = 4 * 2 ** 20;
const SILENCE_SECONDS = 3;

export async function readStdin(source: AsyncIterable<string> = pieces(), text = ""): Promise<string> {
  for await (const piece of source) text = withinLimit(text + piece);
  return text;
}

/** Programs that start the agent often leave its stdin open and never write to it, so silence counts as no text. */
export async function readStdinIfPiped(): Promise<string> {
  if (Deno.stdin.isTerminal()) return "";
  const source = pieces();
  const silence = Promise.withResolvers<undefined>();
  const timer = setTimeout(() => silence.resolve(undefined), SILENCE_SECONDS * 1000);
  const first = await Promise.race([source.next(), silence.promise]).finally(() => clearTimeout(timer));
  if (first) return await readStdin(source, first.value);
  warn(
    `Nothing came on stdin in ${SILENCE_SECONDS} s, so it is not part of the prompt. ` +
      "Add - to wait for it, or </dev/null to start at once.",
  );
  return "";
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
    // In place of a terminal, nohup gives a stdin that cannot be read.
    if ((error as { code?: string }).code === "EBADF") return;
    if (error instanceof Deno.errors.IsADirectory) throw new InputError("Standard input is a folder.");
    throw error instanceof TypeError
      ? new InputError("Standard input is not UTF-8 text. Convert it to UTF-8.")
      : error;
  }
}

function withinLimit(text: string): string {
  if (Buffer.byteLength(text) <= MAX_BYTES) return text;
  const limit = formatBytes(MAX_BYTES);
  throw new InputError(
    `Standard input is over the limit of ${limit}. Save it as a file and name that in the prompt.`,
  );
}
