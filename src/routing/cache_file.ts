/** A file of the router's cache. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import manifest from "../../deno.json" with { type: "json" };
import { statOrNothing, writeAtomically } from "../support/files.ts";

interface CacheContent<Data> {
  /** Stored as JSON. */
  data: Data;
  /** Stored as they are, and read back without a copy. */
  arrays: Uint32Array[];
}

interface Header<Data> {
  version: string;
  data: Data;
  lengths: number[];
}

/** Raise the number when what is stored changes. The release is included because it may read skills differently. */
const VERSION = `4/${manifest.version}`;
const MAX_FILES = 24;
const CHECKSUM_BYTES = 4;
const HEADER_START = CHECKSUM_BYTES + 4;

/**
 * It holds a checksum, the header's length, the header and then the arrays. Whatever a cache holds can be made
 * again, so a file that is missing, damaged, of another version or unwritable is not an error.
 */
export class CacheFile<Data> {
  #folder: string;
  #path: string;

  constructor(cacheFolder: string, kind: string, subject: string) {
    this.#folder = join(cacheFolder, "routing");
    const hash = createHash("sha256").update(subject).digest("hex").slice(0, 16);
    this.#path = join(this.#folder, `${hash}.${kind}`);
  }

  read(): CacheContent<Data> | undefined {
    try {
      const { buffer, byteOffset, length } = Deno.readFileSync(this.#path);
      const bytes = Buffer.from(buffer, byteOffset, length);
      if (crc32(bytes.subarray(CHECKSUM_BYTES)) !== bytes.readUInt32LE(0)) return undefined;
      let end = HEADER_START + bytes.readUInt32LE(CHECKSUM_BYTES);
      const { version, data, lengths }: Header<Data> = JSON.parse(bytes.toString("utf8", HEADER_START, end));
      if (version !== VERSION) return undefined;
      const arrays = lengths.map((items) => {
        const array = new Uint32Array(buffer, byteOffset + end, items);
        end += array.byteLength;
        return array;
      });
      return { data, arrays };
    } catch {
      return undefined;
    }
  }

  write({ data, arrays }: CacheContent<Data>): void {
    const header: Header<Data> = { version: VERSION, data, lengths: arrays.map(({ length }) => length) };
    const json = Buffer.from(JSON.stringify(header));
    // Arrays must start at a multiple of their item size.
    const padding = Buffer.alloc(-json.length & 3, " ");
    const bytes = Buffer.concat([
      Buffer.alloc(HEADER_START),
      json,
      padding,
      ...arrays.map(({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength)),
    ]);
    bytes.writeUInt32LE(json.length + padding.length, CHECKSUM_BYTES);
    bytes.writeUInt32LE(crc32(bytes.subarray(CHECKSUM_BYTES)), 0);
    try {
      Deno.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeAtomically(this.#path, bytes, 0o600);
      this.#removeOldest();
    } catch {
      // The next start does the work again.
    }
  }

  #removeOldest(): void {
    const files = [...Deno.readDirSync(this.#folder)]
      .map(({ name }) => join(this.#folder, name))
      .map((path) => ({ path, written: Number(statOrNothing(path)?.mtime ?? 0) }))
      .sort((a, b) => b.written - a.written);
    for (const { path } of files.slice(MAX_FILES)) Deno.removeSync(path);
  }
}
