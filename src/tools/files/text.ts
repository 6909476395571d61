/** Reads text files of any size, in pieces or in lines. `shown` is the path as the caller wrote it, for errors. */
import { isAscii } from "node:buffer";
import { isPdf } from "../../support/documents.ts";
import type { Encoding, Position, TextPiece } from "../../support/encoding.ts";
import { encodingOf, isWestern } from "../../support/encoding.ts";
import { InputError, orNothing } from "../../support/errors.ts";
import { readChunks } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { LineSplitter } from "../../support/lines.ts";

/** As in git, a file is binary if it has a zero byte within this many bytes. */
const SNIFFED_BYTES = 8000;

/** All files share one buffer to avoid garbage. That is safe because each chunk is decoded immediately. */
const BUFFER = new Uint8Array(2 ** 16);

/** Detects the encoding from a file's first chunk. Returns undefined for a binary file. */
export function encodingOfStart(start: Uint8Array): Encoding | undefined {
  if (isPdf(start)) return undefined;
  // The piece may end inside a character, so it is judged up to its last ASCII byte.
  const encoding = encodingOf(start.subarray(0, start.findLastIndex((byte) => byte < 0x80) + 1 || undefined));
  const isBinary = !encoding.startsWith("utf-16") && start.subarray(0, SNIFFED_BYTES).includes(0);
  return isBinary ? undefined : encoding;
}

/** Yields a file's lines in batches, without line endings. A binary file yields nothing. */
export function* readLines(path: string): Generator<string[]> {
  const splitter = new LineSplitter();
  let decoder: TextDecoder | undefined;
  let endedInReturn = false;
  for (const chunk of readChunks(path, BUFFER)) {
    if (!decoder) {
      const encoding = encodingOfStart(chunk);
      if (!encoding) return;
      decoder = new TextDecoder(encoding);
    }
    const text = decoder.decode(chunk, { stream: chunk.length === BUFFER.length });
    // A CRLF may be split between two pieces.
    let plain = text.slice(endedInReturn && text.startsWith("\n") ? 1 : 0).replace(/\r\n?/g, "\n");
    endedInReturn = text.endsWith("\r");
    // The rest of an endless line is dropped, which bounds the memory.
    if (splitter.rest.length >= LIMITS.sourceBytes) plain = plain.replace(/^[^\n]*/, "");
    yield splitter.push(plain);
  }
  if (splitter.rest !== "") yield [splitter.rest];
}

/** Up to `maxBytes` of a UTF-8 file, in whole characters, from an offset that a model chose. */
export function readUtf8Piece(path: string, shown: string, offset: number, maxBytes: number): TextPiece {
  const read = readAt(path, offset, maxBytes + 1);
  const end = read.length > maxBytes ? characterStart(read, maxBytes) : read.length;
  let start = 0;
  while (offset > 0 && start < 3 && continuesCharacter(read[start])) start++;
  const text = decoded(read.subarray(start, end), "utf-8", offset);
  if (text === undefined) throw refusal(shown, "is not UTF-8 text");
  return { text, next: end < read.length ? { offset: offset + end } : undefined };
}

/** Up to `maxBytes`, an even number, of a file in any encoding that we read, from where the last piece ended. */
export function readTextPiece(path: string, shown: string, from: Position, maxBytes: number): TextPiece {
  const { offset } = from;
  // Two more bytes show whether the cut would split a character.
  const read = readAt(path, offset, maxBytes + 2);
  if (offset === 0 && isPdf(read)) throw new InputError(`${shown} is a PDF, not a text file.`);
  const known = from.encoding ?? (offset === 0 ? utf16EncodingOf(read) : undefined);
  const bytes = read.length > maxBytes ? read.subarray(0, characterStart(read, maxBytes, known)) : read;
  const encoding = known?.startsWith("utf-16") || isAscii(bytes) ? known : encodingOf(bytes);
  const isLegacy = encoding === "windows-1252";
  // Zero bytes expose binary data that decodes as Windows-1252, and UTF-16 with no BOM that decodes as UTF-8.
  const sniffed = isLegacy ? bytes : bytes.subarray(0, offset === 0 && !known ? SNIFFED_BYTES : 0);
  if (sniffed.includes(0)) throw refusal(shown, "is not text");
  if (isLegacy && isWestern(bytes) === "no") throw refusal(shown, "is neither UTF-8 nor Windows-1252");
  const hasChanged = known && encoding !== known;
  if (hasChanged) throw refusal(shown, `starts as ${known.toUpperCase()} and goes on as other text`);
  const text = decoded(bytes, encoding, offset);
  if (text === undefined) throw refusal(shown, `is not valid ${encoding?.toUpperCase()}`);
  return { text, next: bytes.length < read.length ? { offset: offset + bytes.length, encoding } : undefined };
}

/** Undefined if the bytes are not valid. A byte order mark is dropped only at the start of the file. */
function decoded(bytes: Uint8Array, encoding: Encoding | undefined, offset: number): string | undefined {
  return orNothing(() => new TextDecoder(encoding, { fatal: true, ignoreBOM: offset > 0 }).decode(bytes));
}

function refusal(shown: string, fault: string): InputError {
  return new InputError(`${shown} ${fault}. If it is a text file, save it with the UTF-8 encoding.`);
}

function readAt(path: string, offset: number, maxBytes: number): Uint8Array {
  using file = Deno.openSync(path);
  // An open file that is inside the executable, as a bundled skill's is, cannot give its size.
  const buffer = new Uint8Array(Math.max(0, Math.min(maxBytes, Deno.statSync(path).size - offset)));
  file.seekSync(offset, Deno.SeekMode.Start);
  return buffer.subarray(0, file.readSync(buffer) ?? 0);
}

function utf16EncodingOf(start: Uint8Array): Encoding | undefined {
  const encoding = encodingOf(start.subarray(0, 2));
  return encoding.startsWith("utf-16") ? encoding : undefined;
}

function continuesCharacter(utf8Byte = 0): boolean {
  return (utf8Byte & 0xc0) === 0x80;
}

/** Where the character that holds the byte `at` starts. */
function characterStart(bytes: Uint8Array, at: number, encoding?: Encoding): number {
  if (encoding?.startsWith("utf-16")) {
    const isLowSurrogate = ((bytes[encoding === "utf-16le" ? at + 1 : at] ?? 0) & 0xfc) === 0xdc;
    return isLowSurrogate ? at - 2 : at;
  }
  let start = at;
  while (start > at - 3 && continuesCharacter(bytes[start])) start--;
  return start;
}
