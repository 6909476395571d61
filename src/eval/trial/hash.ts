import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Case } from "../dataset/dataset.ts";

const MAX_HASHED_BYTES = 20 * 2 ** 20;

export function hashOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);
}

/** A very large file counts by its size. */
function hashOfFile(path: string): string {
  try {
    const { size } = Deno.statSync(path);
    if (size > MAX_HASHED_BYTES) return hashOf(size);
    // Git may check a file out with either line end.
    return hashOf(readFileSync(path, "latin1").replaceAll("\r\n", "\n"));
  } catch {
    return hashOf(null); // The agent cannot read it either.
  }
}

export type FileHasher = (path: string) => string;

/** Keeps to what it first saw, so that an edit during a run leaves what the run records stale. */
export function fileHasher(): FileHasher {
  const known = new Map<string, string>();
  return (path) => known.get(path) ?? known.set(path, hashOfFile(path)).get(path)!;
}

/** Of what the agent meets in a case. The checks are no part of it. */
export function hashOfInputs(testCase: Case, hashOfFile: FileHasher): string {
  const { turns, asWritten = turns, files, http, env, setup } = testCase;
  const contents = files.flatMap((file) =>
    "text" in file ? [[file.path, file.text]] : "from" in file ? [[file.path, hashOfFile(file.from)]] : []
  );
  const mocks = http?.map((mock) => ({ ...mock, body: mock.body.replaceAll("\r\n", "\n") }));
  return hashOf([asWritten, contents, mocks, env, ...setup ?? []]);
}
