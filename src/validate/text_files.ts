/** Reads a skill's files as text for the rules, whatever they turn out to hold. */
import { isUtf8 } from "node:buffer";
import { MAX_SKILL_BYTES } from "../skill/document.ts";
import { encodingOf } from "../support/encoding.ts";
import { messageOf } from "../support/errors.ts";
import { formatBytes, statOrNothing } from "../support/files.ts";
import { withLineFeeds } from "./positions.ts";

/** Media, archives, fonts and model weights are compressed or hold no words, so a search would find nothing. */
const NOT_SEARCHED =
  /\.(png|jpe?g|gif|webp|ico|[ot]tf|woff2?|zip|t?gz|docx|xlsx|pptx|mp[34]|wav|mov|parquet|onnx|safetensors)$/i;
/** These files are not text, but a credential can be stored in them as it was typed. */
const NOT_TEXT = /\.(pdf|sig|pyc|wasm|so|dll|exe|bin|db|sqlite3?)$/i;

/** It is one byte larger than the limit, so that a file over the limit can be told from one that just fits. */
const buffer = new Uint8Array(MAX_SKILL_BYTES + 1);
const utf8 = new TextDecoder();

/** A file's text, or why it was not read. The reason completes "The file …". A binary file has neither. */
export type Scanned = { text?: string; size?: number; isUtf16?: boolean; skipped?: string };

/** Reads the first bytes of a file into a shared buffer, so they are valid only until the next call. */
export function readFirstBytes(path: string, most = buffer.length): Uint8Array {
  using file = Deno.openSync(path);
  let bytes = 0;
  while (bytes < most) {
    const count = file.readSync(buffer.subarray(bytes, most));
    if (!count) break;
    bytes += count;
  }
  return buffer.subarray(0, bytes);
}

/** Invalid bytes are replaced, so that the rest of the file is still checked. */
export function textOfBytes(bytes: Uint8Array): Scanned {
  if (bytes.length > MAX_SKILL_BYTES) return { skipped: `is over ${formatBytes(MAX_SKILL_BYTES)}` };
  return { text: utf8.decode(bytes), size: bytes.length };
}

export function cannotBeRead(error: unknown): string {
  return `cannot be read (${messageOf(error).split(": ")[0]})`;
}

/** A late zero byte in valid UTF-8 does not count, because adding one would hide a text file from the checks. */
function isBinary(bytes: Uint8Array): boolean {
  return bytes.subarray(0, 64).includes(0) || (!isUtf8(bytes) && bytes.includes(0));
}

export const isSearched = (path: string): boolean => !NOT_SEARCHED.test(path);

export function readForScanning(path: string, isKnownText = false): Scanned {
  if (!isSearched(path) || NOT_TEXT.test(path)) return {};
  try {
    const bytes = readFirstBytes(path);
    const encoding = encodingOf(bytes.subarray(0, 2));
    if (!isKnownText && encoding.startsWith("utf-16") && bytes.length <= MAX_SKILL_BYTES) {
      const text = new TextDecoder(encoding).decode(bytes);
      return { text, size: text.length, isUtf16: true };
    }
    return !isKnownText && isBinary(bytes) ? {} : textOfBytes(bytes);
  } catch (error) {
    return { skipped: cannotBeRead(error) };
  }
}

/** A file's text, or "" if it has none. A pipe or a device is not opened, since reading it would block. */
export function textOrEmpty(file: string): string {
  return statOrNothing(file)?.isFile ? readForScanning(file).text ?? "" : "";
}

/** A file's lines, numbered as in the positions of findings. */
export function sourceLines(file: string): string[] {
  // Zero bytes between its letters would keep a credential from being masked.
  return withLineFeeds(textOrEmpty(file).replaceAll("\0", "")).split("\n");
}
