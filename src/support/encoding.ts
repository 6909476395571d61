import { Buffer, isUtf8 } from "node:buffer";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { windows1252fromString } from "@exodus/bytes/single-byte.js";
import { utf16fromString } from "@exodus/bytes/utf16.js";

/** What editors and spreadsheets save text as. `TextDecoder` reads them all. */
export const ENCODERS = {
  "utf-8": (text: string): Uint8Array => Buffer.from(text),
  "utf-16le": (text: string): Uint8Array => utf16fromString(text, "uint8-le"),
  "utf-16be": (text: string): Uint8Array => utf16fromString(text, "uint8-be"),
  "windows-1252": windows1252fromString,
};

export type Encoding = keyof typeof ENCODERS;

/** `bytes` is a whole file, or its start up to the end of a line. */
export function encodingOf(bytes: Uint8Array): Encoding {
  return getBOMEncoding(bytes) ?? (isUtf8(bytes) ? "utf-8" : "windows-1252");
}

export interface Position {
  offset: number;
  /** Absent while all has been ASCII, which does not tell UTF-8 from Windows-1252. */
  encoding?: Encoding;
}

export interface TextPiece {
  text: string;
  /** Absent after the last piece. */
  next?: Position;
}
