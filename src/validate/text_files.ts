import { MAX_SKILL_BYTES } from "../skill/document.ts";
import { messageOf } from "../support/errors.ts";
import { formatBytes } from "../support/files.ts";

/** Not worth opening: media, archives, fonts, signatures and compiled code. */
const NOT_TEXT =
  /\.(png|jpe?g|gif|webp|ico|pdf|[ot]tf|woff2?|zip|t?gz|docx|xlsx|pptx|mp[34]|wav|mov|sig|pyc|wasm|so|dll|exe|bin|db|sqlite3?|parquet|onnx|safetensors)$/i;

const buffer = new Uint8Array(MAX_SKILL_BYTES + 1);
const utf8 = new TextDecoder();

export type Scanned = { text: string; size: number } | { skipped: string };

/** Reads a file to search it. Nothing for a binary one. Stray bytes are no reason to give up. */
export function readForScanning(path: string, isKnownText = false): Scanned | undefined {
  if (NOT_TEXT.test(path)) return undefined;
  let bytes = 0;
  try {
    using file = Deno.openSync(path);
    for (let count; bytes < buffer.length && (count = file.readSync(buffer.subarray(bytes)));) bytes += count;
  } catch (error) {
    return { skipped: `cannot be read (${messageOf(error).split(": ")[0]})` };
  }
  if (!isKnownText && buffer.subarray(0, Math.min(bytes, 64)).includes(0)) return undefined;
  if (bytes > MAX_SKILL_BYTES) return { skipped: `is over ${formatBytes(MAX_SKILL_BYTES)}` };
  return { text: utf8.decode(buffer.subarray(0, bytes)), size: bytes };
}
