import { Buffer } from "node:buffer";
import { formatBytes } from "../../support/files.ts";
import { LIMITS } from "../limits.ts";

const CUT_ADVICE = "To get them, have the program print less, or write to a file and use read_file.";

/** Reads a program's output to its end, or until `giveUp`, keeping only the start and the end of a long one. */
export async function collectOutput(
  stream: ReadableStream<Uint8Array>,
  maxBytes: number = LIMITS.pageBytes,
  giveUp?: AbortSignal,
): Promise<string> {
  const tailBytes = maxBytes / 4;
  let [head, tail, size] = [Buffer.alloc(0), Buffer.alloc(0), 0];
  const reader = stream.getReader();
  giveUp?.addEventListener("abort", () => reader.cancel().catch(() => {}));
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const room = maxBytes - tailBytes - head.length;
    if (room > 0) head = Buffer.concat([head, read.value.subarray(0, room)]);
    tail = Buffer.concat([tail, read.value.subarray(room).subarray(-tailBytes)]).subarray(-tailBytes);
    size += read.value.length;
  }
  if (size <= maxBytes) return Buffer.concat([head, tail]).toString();
  return `${head}\n[Cut: ${formatBytes(size - maxBytes)} are left out here. ${CUT_ADVICE}]\n${tail}`;
}
