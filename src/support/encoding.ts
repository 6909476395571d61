/** Tells which encoding a text file has. */
import { Buffer, isUtf8 } from "node:buffer";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { windows1252fromString } from "@exodus/bytes/single-byte.js";
import { utf16fromString } from "@exodus/bytes/utf16.js";

/** The encodings that editors and spreadsheets use. `TextDecoder` can decode them all. */
export const ENCODERS = {
  "utf-8": (text: string): Uint8Array => Buffer.from(text),
  "utf-16le": (text: string): Uint8Array => utf16fromString(text, "uint8-le"),
  "utf-16be": (text: string): Uint8Array => utf16fromString(text, "uint8-be"),
  "windows-1252": windows1252fromString,
};

export type Encoding = keyof typeof ENCODERS;

/** An accented letter inside a word of ASCII letters, as in Müller or Größe. */
const ACCENT_IN_WORD = /(?<![\x80-\xff])[\xc0-\xff](?=[a-z])|(?<=[a-z])[\xd0-\xff][\xc0-\xff](?=[a-z])/g;
/** A word in another alphabet, or UTF-8 in a file that has a stray byte elsewhere. */
const FOREIGN_BYTES = /[\x80-\xff]{3}|[\xc2\xc3][\x80-\xbf]/;

/** `bytes` is a whole file, or a prefix of one that ends on a character boundary. */
export function encodingOf(bytes: Uint8Array): Encoding {
  return getBOMEncoding(bytes) ?? (isUtf8(bytes) ? "utf-8" : "windows-1252");
}

export function decodeAny(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

/**
 * Any bytes can be read as Windows-1252, so this judges whether they were saved in it. It says "no" for what is plainly
 * another script, such as Japanese or Russian, and "maybe" for bytes that would also be valid in another encoding.
 */
export function isWestern(bytes: Uint8Array): "yes" | "maybe" | "no" {
  const text = Buffer.from(bytes).toString("latin1");
  if (!/[\x80-\xff]/.test(text.replace(ACCENT_IN_WORD, ""))) return "yes";
  // In Western text, accents sit between ASCII letters. In other scripts, non-ASCII bytes come in long runs.
  const runs = text.match(/[\x80-\xff]+/g)!;
  // A run of symbols, such as ©®±, does not count as a word.
  const words = runs.filter((run) => new Set(run).size >= 3 && /[^\xa0-\xbf]/.test(run));
  if (words.join("").length > runs.join("").length / 2) return "no";
  // What is valid in GBK, Big5 or an EUC encoding is valid in GB18030 too.
  const isValidIn = (name: string): boolean => !new TextDecoder(name).decode(bytes).includes("\ufffd");
  return FOREIGN_BYTES.test(text) || ["shift_jis", "gb18030"].some(isValidIn) ? "maybe" : "yes";
}

/** Where to resume in a file that is read in chunks. */
export interface Position {
  offset: number;
  /** It is unknown while the text has been ASCII, which fits both UTF-8 and Windows-1252. */
  encoding?: Encoding;
}

export interface TextPiece {
  text: string;
  /** Absent after the last piece. */
  next?: Position;
}
