/** A file of the router's cache. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { crc32 } from "node:zlib";
import manifest from "../../deno.json" with { type: "json" };
import { orNothing } from "../support/errors.ts";
import { statOrNothing, writeAtomically } from "../support/files.ts";

/** Raise the number when what is stored changes. The release is included because it may read skills differently. */
const VERSION = `5/${manifest.version}`;
const MAX_FILES = 24;
const CHECKSUM_BYTES = 4;

/**
 * It holds the data in V8's own format, which keeps maps and typed arrays, and then a checksum. Whatever a cache holds
 * can be made again, so a file that is missing, damaged, of another version or unwritable is not an error.
 */
export class CacheFile<Data> {
  #folder: string;
  #path: string;

  constructor(cacheFolder: string, kind: string, subject: string) {
    this.#folder = join(cacheFolder, "routing");
    const hash = createHash("sha256").update(subject).digest("hex").slice(0, 16);
    this.#path = join(this.#folder, `${hash}.${kind}`);
  }

  read(): Data | undefined {
    return orNothing(() => {
      const bytes = Buffer.from(Deno.readFileSync(this.#path).buffer);
      // The data comes first, because Deno 2.7 misreads typed arrays that it deserialises from an offset.
      const content = bytes.subarray(0, -CHECKSUM_BYTES);
      if (crc32(content) !== bytes.readUInt32LE(content.length)) return undefined;
      const { version, data } = deserialize(content);
      return version === VERSION ? data : undefined;
    });
  }

  write(data: Data): void {
    const content = serialize({ version: VERSION, data });
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeUInt32LE(crc32(content));
    try {
      Deno.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeAtomically(this.#path, [content, checksum], 0o600);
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
