import { Buffer, isAscii } from "node:buffer";
import { isPdf } from "../../support/documents.ts";
import { type Encoding, encodingOf, type Position, type TextPiece } from "../../support/encoding.ts";
import { InputError } from "../../support/errors.ts";
import { readChunks } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";

/** Up to `maxBytes`, an even number, of a text file in whole characters. `shown` names it in errors. */
export function readTextPiece(path: string, shown: string, from: Position, maxBytes: number): TextPiece {
  const { offset } = from;
  // Two bytes more show whether the cut would split a character.
  const read = readAt(path, offset, maxBytes + 2);
  if (offset === 0 && isPdf(read)) throw new InputError(`${shown} is a PDF, not a text file.`);
  const known = from.encoding ?? (offset === 0 ? markedEncoding(read) : undefined);
  const bytes = read.length > maxBytes ? read.subarray(0, characterStart(read, maxBytes, known)) : read;
  const encoding = known?.startsWith("utf-16") || isAscii(bytes) ? known : encodingOf(bytes);
  const refusal = (fault: string): InputError =>
    new InputError(`${shown} ${fault}. If it is a text file, save it with the UTF-8 encoding.`);
  const isLegacy = encoding === "windows-1252";
  // Any bytes at all would pass for Windows-1252, and UTF-16 with no byte order mark for UTF-8.
  if (isLegacy && bytes.includes(0)) throw refusal("is not text");
  if (offset === 0 && !known && bytes.subarray(0, SNIFFED_BYTES).includes(0)) throw refusal("is not text");
  if (isLegacy && isOtherScript(bytes)) throw refusal("is neither UTF-8 nor Windows-1252");
  if (known && encoding !== known) {
    throw refusal(`starts as ${known.toUpperCase()} and goes on as other text`);
  }
  try {
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM: offset > 0 }).decode(bytes);
    return {
      text,
      next: bytes.length < read.length ? { offset: offset + bytes.length, encoding } : undefined,
    };
  } catch {
    throw refusal(`is not valid ${encoding?.toUpperCase()}`);
  }
}

/** Western text has its accents among ASCII letters. In Japanese or Russian, most other bytes stand together. */
function isOtherScript(bytes: Uint8Array): boolean {
  const runs = Buffer.from(bytes).toString("latin1").match(/[\x80-\xff]+/g) ?? [];
  // A row of signs, such as ©®±, is no word.
  const words = runs.filter((run) => new Set(run).size >= 3 && /[^\xa0-\xbf]/.test(run));
  return words.join("").length > runs.join("").length / 2;
}

function readAt(path: string, offset: number, maxBytes: number): Uint8Array {
  using file = Deno.openSync(path);
  const buffer = new Uint8Array(Math.max(0, Math.min(maxBytes, file.statSync().size - offset)));
  file.seekSync(offset, Deno.SeekMode.Start);
  return buffer.subarray(0, file.readSync(buffer) ?? 0);
}

function markedEncoding(start: Uint8Array): Encoding | undefined {
  const encoding = encodingOf(start.subarray(0, 2));
  return encoding.startsWith("utf-16") ? encoding : undefined;
}

function characterStart(bytes: Uint8Array, at: number, encoding?: Encoding): number {
  if (encoding?.startsWith("utf-16")) {
    const isLowSurrogate = ((bytes[encoding === "utf-16le" ? at + 1 : at] ?? 0) & 0xfc) === 0xdc;
    return isLowSurrogate ? at - 2 : at;
  }
  let start = at;
  while (start > at - 3 && (bytes[start]! & 0xc0) === 0x80) start--;
  return start;
}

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
