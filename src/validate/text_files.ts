import { MAX_SKILL_BYTES } from "../skill/document.ts";
import { messageOf } from "../support/errors.ts";
import { formatBytes } from "../support/files.ts";

/** Not worth opening: media, archives, fonts, signatures and compiled code. */
const NOT_TEXT =
  /\.(png|jpe?g|gif|webp|ico|pdf|[ot]tf|woff2?|zip|t?gz|docx|xlsx|pptx|mp[34]|wav|mov|sig|pyc|wasm|so|dll|exe|bin|db|sqlite3?|parquet|onnx|safetensors)$/i;

const buffer = new Uint8Array(MAX_SKILL_BYTES + 1);
const utf8 = new TextDecoder();

export type Scanned = { text: string; size: number } | { skipped: string };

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

/** Reads a file to search it. Nothing for a binary one. */
export function readForScanning(path: string, isKnownText = false): Scanned | undefined {
  if (NOT_TEXT.test(path)) return undefined;
  try {
    const bytes = readStart(path);
    return !isKnownText && bytes.subarray(0, 64).includes(0) ? undefined : textOfBytes(bytes);
  } catch (error) {
    return { skipped: cannotBeRead(error) };
  }
}
