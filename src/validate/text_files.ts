import { isUtf8 } from "node:buffer";
import { MAX_SKILL_BYTES } from "../skill/document.ts";
import { encodingOf } from "../support/encoding.ts";
import { messageOf } from "../support/errors.ts";
import { formatBytes } from "../support/files.ts";

/** Media, archives, fonts and model weights are compressed or hold no words, so a search would find nothing. */
const NOT_SEARCHED =
  /\.(png|jpe?g|gif|webp|ico|[ot]tf|woff2?|zip|t?gz|docx|xlsx|pptx|mp[34]|wav|mov|parquet|onnx|safetensors)$/i;
/** These are not text, but a credential can stand in them as it was typed. */
const NOT_TEXT = /\.(pdf|sig|pyc|wasm|so|dll|exe|bin|db|sqlite3?)$/i;

const buffer = new Uint8Array(MAX_SKILL_BYTES + 1);
const utf8 = new TextDecoder();

export type Scanned = { text: string; size: number; isUtf16?: boolean } | { skipped: string };

/** By default, one byte more than is ever searched. The bytes last only until the next read. */
export function readStart(path: string, most = buffer.length): Uint8Array {
  const file = Deno.openSync(path);
  try {
    let bytes = 0;
    for (let count; bytes < most && (count = file.readSync(buffer.subarray(bytes, most)));) bytes += count;
    return buffer.subarray(0, bytes);
  } finally {
    file.close();
  }
}

/** Stray bytes are no reason to give up. */
export function textOfBytes(bytes: Uint8Array): Scanned {
  if (bytes.length > MAX_SKILL_BYTES) return { skipped: `is over ${formatBytes(MAX_SKILL_BYTES)}` };
  return { text: utf8.decode(bytes), size: bytes.length };
}

export function cannotBeRead(error: unknown): string {
  return `cannot be read (${messageOf(error).split(": ")[0]})`;
}

/** A zero byte far down in valid UTF-8 does not make a file binary, or it could hide the text from the checks. */
function isBinary(bytes: Uint8Array): boolean {
  return bytes.subarray(0, 64).includes(0) || (bytes.includes(0) && !isUtf8(bytes));
}

export function isSearched(path: string): boolean {
  return !NOT_SEARCHED.test(path);
}

/** Reads a file to search it. Nothing for a binary one. */
export function readForScanning(path: string, isKnownText = false): Scanned | undefined {
  if (!isSearched(path) || NOT_TEXT.test(path)) return undefined;
  try {
    const bytes = readStart(path);
    const encoding = encodingOf(bytes.subarray(0, 2));
    if (!isKnownText && encoding.startsWith("utf-16") && bytes.length <= MAX_SKILL_BYTES) {
      const text = new TextDecoder(encoding).decode(bytes);
      return { text, size: text.length, isUtf16: true };
    }
    return !isKnownText && isBinary(bytes) ? undefined : textOfBytes(bytes);
  } catch (error) {
    return { skipped: cannotBeRead(error) };
  }
}
