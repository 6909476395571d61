/** Writes a skill's files as a zip whose bytes depend only on their names, contents and executable bits. */
import { Buffer } from "node:buffer";
import { Zip, ZipDeflate } from "fflate";
import { ARCHIVE_LIMITS } from "../../skill/unpack.ts";
import { readChunks } from "../../support/files.ts";
import { type Contents, tooLarge } from "./contents.ts";

const UNIX = 3;
const [PLAIN_FILE, EXECUTABLE_FILE] = [0o100644, 0o100755];
/**
 * The flags "best compression" and "the sizes follow the data", shifted as fflate takes them. By itself, fflate sets
 * the second in only one of an entry's two headers, and strict readers refuse that.
 */
const FLAGS = 0b1010 >> 1;
/** A zip holds local time, so this is stored alike in every time zone. */
const MTIME = new Date(1980, 0, 1, 12);

/** The archive is made piece by piece, so it is never in memory whole. `name` is the folder that holds its files. */
export function* zipOf({ files }: Contents, name: string, folder: string): Generator<Uint8Array> {
  const [buffer, ready]: [Uint8Array, Uint8Array[]] = [new Uint8Array(2 ** 16), []];
  let size = 0;
  const zip = new Zip((error, piece) => {
    if (error) throw error;
    ready.push(piece);
    size += piece.length;
  });
  for (const { path, source, isExecutable } of files) {
    const attrs = (isExecutable ? EXECUTABLE_FILE : PLAIN_FILE) * 2 ** 16;
    const entry = new ZipDeflate(`${name}/${path}`, { level: 9 });
    zip.add(Object.assign(entry, { mtime: MTIME, attrs, os: UNIX, flag: FLAGS }));
    for (const chunk of readChunks(source, buffer)) {
      entry.push(chunk);
      yield* ready.splice(0);
    }
    entry.push(new Uint8Array(), true);
  }
  zip.end();
  // Files that do not compress make an archive that is larger than they are.
  if (size > ARCHIVE_LIMITS.bytes) throw tooLarge(folder);
  yield* ready;
}

function startInHex(file: string): string {
  const [start = new Uint8Array()] = readChunks(file);
  return Buffer.from(start.subarray(0, 14)).toString("hex");
}

export const isZip = (file: string): boolean => startInHex(file).startsWith("504b");

/** Whether `zipOf` made this file: after a zip's signature and three fields, its first entry has `MTIME`. */
export const wasPacked = (file: string): boolean => /^504b0304.{12}00602100$/.test(startInHex(file));
