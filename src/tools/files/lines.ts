import { isPdf } from "../../support/documents.ts";
import { type Encoding, encodingOf } from "../../support/encoding.ts";
import { readChunks } from "../../support/files.ts";
import { LIMITS } from "../limits.ts";

/** As in git, a zero byte among these makes a file binary. */
export const SNIFFED_BYTES = 8000;

/** Shared, as a piece is decoded at once. A new one for each of 100,000 files would cost 200 MB of garbage. */
const buffer = new Uint8Array(2 ** 16);

/** Judged by the file's first piece. Undefined if it is not text. */
function encodingOfStart(start: Uint8Array): Encoding | undefined {
  if (isPdf(start)) return undefined;
  const encoding = encodingOf(start.subarray(0, start.findLastIndex((byte) => byte < 0x80) + 1 || undefined));
  return encoding.startsWith("utf-16") || !start.subarray(0, SNIFFED_BYTES).includes(0)
    ? encoding
    : undefined;
}

export function encodingOfFile(path: string): Encoding | undefined {
  const [start = new Uint8Array()] = readChunks(path);
  return encodingOfStart(start);
}

/** The lines of a text file of any size, some at a time, without their ends. A binary file has none. */
export function* readLines(path: string): Generator<string[]> {
  let decoder: TextDecoder | undefined;
  let [partial, endedInReturn] = ["", false];
  for (const chunk of readChunks(path, buffer)) {
    if (!decoder) {
      const encoding = encodingOfStart(chunk);
      if (!encoding) return;
      decoder = new TextDecoder(encoding);
    }
    const text = decoder.decode(chunk, { stream: chunk.length === buffer.length });
    const lines = text.slice(endedInReturn && text.startsWith("\n") ? 1 : 0).replace(/\r\n?/g, "\n").split(
      "\n",
    );
    endedInReturn = text.endsWith("\r");
    // The rest of an endless line is dropped, which bounds the memory.
    lines[0] = partial.length < LIMITS.sourceBytes ? partial + lines[0] : partial;
    partial = lines.pop()!;
    yield lines;
  }
  if (partial !== "") yield [partial];
}
