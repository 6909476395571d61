import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Case } from "../dataset/dataset.ts";

const MAX_HASHED_BYTES = 20 * 2 ** 20;

export function hashOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);
}

/** A very large file is hashed by its size alone. */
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

/** Caches the first hash of each file, so that an edit during a run makes its recording stale. */
export function fileHasher(): FileHasher {
  const known = new Map<string, string>();
  return (path) => known.getOrInsertComputed(path, hashOfFile);
}

/** The parts of a case beside its prompts that shape what the model is told. It is empty if the case has none. */
export function beyondPrompts({ history, answers, user }: Case): unknown[] {
  return Object.entries({ history, answers, user }).filter(([, value]) => value !== undefined);
}

/** Hashes what a case gives the agent, which leaves out its checks. */
export function hashOfInputs(testCase: Case, hashOfFile: FileHasher): string {
  const { turns, asWritten = turns, files, http, env, setup } = testCase;
  const contents = files.flatMap((file) =>
    "text" in file ? [[file.path, file.text]] : "from" in file ? [[file.path, hashOfFile(file.from)]] : []
  );
  const mocks = http?.map((mock) => ({ ...mock, body: mock.body.replaceAll("\r\n", "\n") }));
  return hashOf([asWritten, contents, mocks, env, ...setup ?? [], ...beyondPrompts(testCase)]);
}
