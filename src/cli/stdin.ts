import { Buffer } from "node:buffer";
import { InputError } from "../support/errors.ts";
import { formatBytes } from "../support/files.ts";

/** About a million tokens, which is more than any model takes. */
const MAX_BYTES = 4 * 2 ** 20;

export async function readStdin(): Promise<string> {
  let text = "";
  for await (const piece of pieces()) text = withinLimit(text + piece);
  return text;
}

export async function* stdinLines(): AsyncGenerator<string> {
  let pending = "";
  for await (const piece of pieces()) {
    const lines = withinLimit(pending + piece).split(/\r?\n/);
    pending = lines.pop()!;
    yield* lines;
  }
  if (pending !== "") yield pending;
}

async function* pieces(): AsyncGenerator<string> {
  try {
    yield* Deno.stdin.readable.pipeThrough(new TextDecoderStream("utf-8", { fatal: true }));
  } catch (error) {
    throw error instanceof TypeError
      ? new InputError("Standard input is not UTF-8 text. Convert it to UTF-8.")
      : error;
  }
}

function withinLimit(text: string): string {
  if (Buffer.byteLength(text) <= MAX_BYTES) return text;
  throw new InputError(
    `Standard input is over the limit of ${
      formatBytes(MAX_BYTES)
    }. Save it as a file and name that in the prompt.`,
  );
}
