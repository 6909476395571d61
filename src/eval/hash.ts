import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import type { Case } from "./dataset/dataset.ts";

const MAX_HASHED_BYTES = 20 * 2 ** 20;
const fileHashes = new Map<string, string>();

export function hashOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);
}

function contentOf(path: string): string | number | null {
  try {
    const { size } = Deno.statSync(path);
    if (size > MAX_HASHED_BYTES) return size;
    // Git may check a file out with either line end.
    return Buffer.from(Deno.readFileSync(path)).toString("latin1").replaceAll("\r\n", "\n");
  } catch {
    return null; // The agent cannot read it either.
  }
}

/** Remembered for the run. A very large file counts by its size. */
export function hashOfFile(path: string): string {
  if (!fileHashes.has(path)) fileHashes.set(path, hashOf(contentOf(path)));
  return fileHashes.get(path)!;
}

/** Of what the agent meets in a case. The checks are no part of it. */
export function hashOfInputs({ turns, files, http, env }: Case): string {
  const contents = files.map((file) => [file.path, "text" in file ? file.text : hashOfFile(file.from)]);
  const mocks = http?.map((mock) => ({ ...mock, body: mock.body.replaceAll("\r\n", "\n") }));
  return hashOf([turns, contents, mocks, env]);
}
