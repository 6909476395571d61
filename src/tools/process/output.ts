import { Buffer } from "node:buffer";
import { formatBytes } from "../../support/files.ts";
import { LIMITS } from "../limits.ts";

const CUT_ADVICE = "To get them, have the program print less, or write to a file and use read_file.";

/** Reads what a program prints as it comes, keeping only the start and the end of a long stretch. */
export class Output {
  readonly ended: Promise<void>;
  readonly #reader: ReadableStreamDefaultReader<Uint8Array>;
  #head = Buffer.alloc(0);
  #tail = Buffer.alloc(0);
  #size = 0;

  constructor(stream: ReadableStream<Uint8Array>, private readonly maxBytes: number = LIMITS.pageBytes) {
    this.#reader = stream.getReader();
    this.ended = this.#read();
  }

  /** What came since the last call. */
  take(): string {
    const [head, tail, over] = [this.#head, this.#tail, this.#size - this.maxBytes];
    [this.#head, this.#tail, this.#size] = [Buffer.alloc(0), Buffer.alloc(0), 0];
    if (over <= 0) return Buffer.concat([head, tail]).toString();
    return `${head}\n[Cut: ${formatBytes(over)} are left out here. ${CUT_ADVICE}]\n${tail}`;
  }

  async cancel(): Promise<void> {
    await this.#reader.cancel().catch(() => {});
  }

  async #read(): Promise<void> {
    const tailBytes = this.maxBytes / 4;
    for (let read = await this.#reader.read(); !read.done; read = await this.#reader.read()) {
      const room = this.maxBytes - tailBytes - this.#head.length;
      if (room > 0) this.#head = Buffer.concat([this.#head, read.value.subarray(0, room)]);
      this.#tail = Buffer.concat([this.#tail, read.value.subarray(room).subarray(-tailBytes)]).subarray(
        -tailBytes,
      );
      this.#size += read.value.length;
    }
  }
}
