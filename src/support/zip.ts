/** Reads and writes zip archives. An archive that is read may be hostile. */
import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";
import * as zip from "@zip.js/zip.js/lib/zip-core-native.js";
import { InputError, messageOf } from "./errors.ts";
import { formatBytes, readChunks, readStart, writeAtomically } from "./files.ts";

export interface ZipLimits {
  entries: number;
  /** The size of all entries together, once unpacked. */
  bytes: number;
}

export interface ZipEntry {
  /** Relative, with forward slashes and no `.` or `..` in it. */
  path: string;
  kind: "file" | "executable" | "folder" | "link";
  /** For a symlink, this is its target path. */
  bytes: Uint8Array;
}

type Archive = { entries: ZipEntry[]; comment: string };
type Reader = zip.ZipReader<unknown>;

const MAX_PATH_LENGTH = 1024;
const MAX_DEPTH = 64;
const LEADS_OUT = /^(\/|[a-z]:)|(^|\/)\.\.(\/|$)/i;
/** Windows reads these as a stream, a device or another name. */
const ODD_ON_WINDOWS = /:|[. ](\/|$)|(^|\/)(con|prn|aux|nul|com\d|lpt\d)(\.|\/|$)/i;

// Chunks are small because each can inflate a thousandfold before a false declared size is detected.
zip.configure({ chunkSize: 2 ** 14, useWebWorkers: false });

/** Starting the compressor for a file takes half a millisecond, and below this size saves next to nothing. */
const COMPRESSED_FROM_BYTES = 512;
/** Opening a stream for a file costs more than reading a small one whole. */
const STREAMED_FROM_BYTES = 2 ** 20;
const WRITE_OPTIONS = {
  level: 9,
  // The runtime's own compressor may give other bytes on another platform.
  useCompressionStream: false,
  // Zip stores local time, so a local date gives the same bytes in every time zone.
  lastModDate: new Date(1980, 0, 1, 12),
  extendedTimestamp: false,
  zip64: false,
};

const CAUSES: Record<string, string> = {
  [zip.ERR_ENCRYPTED]: "It is encrypted. Make it again with no password.",
  [zip.ERR_UNSUPPORTED_COMPRESSION]: "It uses a rare compression method. Make it again with Deflate.",
  [zip.ERR_SPLIT_ZIP_FILE]: "It is one part of a split archive. Make it again in one piece.",
};

/** The message of an `InputError` calls the archive "it", so the caller must name the file. */
export async function readZip(bytes: Uint8Array, limits: ZipLimits): Promise<Archive> {
  // An ambiguous archive is refused, because another tool could unpack files that were never checked.
  const reader = openReader(bytes, { strictness: "strict", checkCrc32: true });
  try {
    const entries: ZipEntry[] = [];
    for (const [path, entry] of await list(reader, bytes.length, limits)) {
      entries.push({ path, kind: kindOf(entry), bytes: await inflate(entry) });
    }
    return { entries, comment: new TextDecoder().decode(reader.comment) };
  } catch (error) {
    throw error instanceof InputError ? error : new InputError(causeOf(error), { cause: error });
  }
}

/** Unpacks only the files whose names fit `wanted`, into memory. It is for documents, so no name is used as a path. */
export async function readZipFiles(
  bytes: Uint8Array,
  wanted: RegExp,
  maxBytes: number,
): Promise<Map<string, Uint8Array>> {
  const files = new Map<string, Uint8Array>();
  let size = 0;
  for await (const entry of openReader(bytes, { strictness: "tolerant" }).getEntriesGenerator()) {
    if (entry.directory || !wanted.test(entry.filename)) continue;
    size += entry.uncompressedSize;
    if (size > maxBytes) throw new Error(`it unpacks to over ${formatBytes(maxBytes)}`);
    files.set(entry.filename, await inflate(entry));
  }
  return files;
}

function openReader(bytes: Uint8Array, options: zip.ZipReaderConstructorOptions): Reader {
  return new zip.ZipReader(new zip.Uint8ArrayReader(bytes), { filenameValidation: "tolerant", ...options });
}

function causeOf(error: unknown): string {
  const message = messageOf(error);
  if (message === zip.ERR_AMBIGUOUS_ARCHIVE) {
    return `Other tools may unpack it differently (${(error as { reason?: string }).reason}). Make it again.`;
  }
  return CAUSES[message] ?? `It is damaged, or not a zip archive (${message}). Download or make it again.`;
}

function kindOf({ filename, directory, symlink, executable }: zip.Entry): ZipEntry["kind"] {
  if (directory || filename.endsWith("\\")) return "folder";
  if (symlink) return "link";
  return executable ? "executable" : "file";
}

/** Lists the entries, and makes every check that needs no decompression. */
async function list(reader: Reader, length: number, limits: ZipLimits): Promise<[string, zip.Entry][]> {
  const listed: [string, zip.Entry][] = [];
  const names = new Names();
  let [count, stored, inflated] = [0, 0, 0];
  for await (const entry of reader.getEntriesGenerator()) {
    if (++count > limits.entries) {
      throw new InputError(`It holds over ${limits.entries.toLocaleString("en-US")} files and folders.`);
    }
    inflated += entry.uncompressedSize;
    if (inflated > limits.bytes) throw new InputError(`It unpacks to over ${formatBytes(limits.bytes)}.`);
    if ((stored += entry.compressedSize) > length) throw new Error("Its entries overlap");
    if (entry.encrypted) throw new Error(zip.ERR_ENCRYPTED);
    const path = pathOf(entry.filename);
    const isFolder = kindOf(entry) === "folder";
    if (isFolder && entry.uncompressedSize > 0) throw new Error(`The folder ${path} has content`);
    if (isFolder && path === "") continue;
    // Folders that are only implied count too.
    count += names.add(path, isFolder);
    listed.push([path, entry]);
  }
  return listed;
}

/** Throws as `readZip` would for an archive with these files. */
export function checkPaths(files: string[]): void {
  const names = new Names();
  for (const file of files) names.add(pathOf(file), false);
}

function pathOf(name: string): string {
  // Some Windows tools write backslashes.
  const slashed = name.replaceAll("\\", "/");
  const refusal = (why: string) => new InputError(`Its entry ${JSON.stringify(name.slice(0, 200))} ${why}`);
  const leadsOut = LEADS_OUT.test(slashed) && slashed !== "/";
  if (leadsOut) throw refusal("leads out of the archive. Do not unpack it with another tool.");
  const parts = slashed.split("/").filter((part) => part !== "" && part !== ".");
  const path = parts.join("/");
  const isTooLong = path.length > MAX_PATH_LENGTH || parts.length > MAX_DEPTH;
  if (isTooLong) throw refusal(`has over ${MAX_PATH_LENGTH} characters or ${MAX_DEPTH} levels.`);
  const isOdd = path.includes("\0") || (Deno.build.os === "windows" && ODD_ON_WINDOWS.test(path));
  if (isOdd) throw refusal("has a name that no file can have here. Rename it.");
  return path;
}

/** The paths so far, as a file system that ignores letter case and Unicode forms would see them. */
class Names {
  #known = new Map<string, { path: string; isFolder: boolean }>([["", { path: ".", isFolder: true }]]);

  /** Throws if the path would replace another, or lie below a file or a link. Gives the number of new parents. */
  add(path: string, isFolder: boolean): number {
    const key = path.normalize().toUpperCase().toLowerCase();
    const known = this.#known.get(key);
    if (known?.isFolder && isFolder && known.path === path) return 0;
    if (known) {
      const clash = known.path === path ? `"${path}" twice` : `both "${known.path}" and "${path}"`;
      throw new InputError(`It holds ${clash}, and one would replace the other. Rename or remove one.`);
    }
    const before = this.#known.set(key, { path, isFolder }).size;
    if (path.includes("/")) this.add(path.slice(0, path.lastIndexOf("/")), true);
    return this.#known.size - before;
  }
}

/** The limit was checked against the declared size, so an entry gets no more room than it declared. */
async function inflate(entry: zip.Entry): Promise<Uint8Array> {
  const bytes = new Uint8Array(entry.uncompressedSize);
  let length = 0;
  const write = (chunk: Uint8Array): void => {
    if (length + chunk.length > bytes.length) throw new Error(zip.ERR_INVALID_UNCOMPRESSED_SIZE);
    bytes.set(chunk, length);
    length += chunk.length;
  };
  if (!entry.directory) await entry.getData(new WritableStream({ write }));
  return bytes;
}

/**
 * Writes an archive whose bytes depend on nothing but the paths, the contents and which files are executable. It goes
 * through a temporary file, so it is never in memory whole. If it exceeds `maxBytes`, this returns false and
 * leaves `output` alone.
 */
export async function writeZip(
  output: string,
  files: { path: string; source: string; isExecutable: boolean }[],
  maxBytes: number,
): Promise<boolean> {
  const temporary = Deno.makeTempFileSync({ prefix: "agent-zip-" });
  try {
    // Synchronous appends are faster than a file stream, which sends every small header to another thread.
    const write = (chunk: Uint8Array): void => Deno.writeFileSync(temporary, chunk, { append: true });
    const writer = new zip.ZipWriter(new WritableStream({ write }), WRITE_OPTIONS);
    for (const { path, source, isExecutable } of files) {
      const bytes = Deno.statSync(source).size > STREAMED_FROM_BYTES ? undefined : Deno.readFileSync(source);
      const content = bytes ? new zip.Uint8ArrayReader(bytes) : Deno.openSync(source).readable;
      const method = bytes && bytes.length < COMPRESSED_FROM_BYTES ? uncompressed(bytes) : {};
      await writer.add(path, content, { ...method, unixMode: isExecutable ? 0o100755 : 0o100644 });
    }
    await writer.close();
    if (Deno.statSync(temporary).size > maxBytes) return false;
    writeAtomically(output, readChunks(temporary));
    return true;
  } finally {
    Deno.removeSync(temporary);
  }
}

/** The size and checksum go into the entry's header, where a tool that reads a zip as a stream needs them. */
function uncompressed(bytes: Uint8Array): zip.ZipWriterAddDataOptions {
  const known = { uncompressedSize: bytes.length, crc32: crc32(bytes) };
  return { ...known, passThrough: true, compressionMethod: 0, dataDescriptor: false };
}

export function isZip(file: string): boolean {
  return startInHex(file).startsWith("504b");
}

/** Whether `writeZip` made this file: after a zip's signature and three fields, its first entry has our fixed date. */
export function wasPacked(file: string): boolean {
  return /^504b0304.{12}00602100$/.test(startInHex(file));
}

function startInHex(file: string): string {
  return Buffer.from(readStart(file).subarray(0, 14)).toString("hex");
}
