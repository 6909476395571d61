import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Case, CaseFile } from "../dataset/dataset.ts";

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

/** Those of these parts that a case has. A case with none of them keeps the hash that an earlier release gave it. */
function present(parts: object): unknown[] {
  return Object.entries(parts).filter(([, value]) => value !== undefined);
}

/**
 * Hashes what a case tells the model, apart from the results of tools. The names of mocked programs count too, or a
 * replay would start the real one after its mock was removed.
 */
export function hashOfPrompts({ turns, history, answers, user, mcp, commands }: Case): string {
  const programs = commands && [...new Set(commands.map(({ program }) => program))].sort();
  const tools = mcp?.filter(({ once }) => !once).map((mock) => ({ ...mock, result: undefined }));
  return hashOf([...turns, ...present({ history, answers, user, tools, programs })]);
}

/** Hashes what a case gives the agent and the commands of its checks, which leaves out the checks themselves. */
export function hashOfInputs(testCase: Case, hashOfFile: FileHasher): string {
  const { turns, asWritten = turns, files, http, env, setup, history, answers, user, commands, mcp } =
    testCase;
  const contentsOf = (files: CaseFile[]): string[][] =>
    files.flatMap((file) =>
      "text" in file ? [[file.path, file.text]] : "from" in file ? [[file.path, hashOfFile(file.from)]] : []
    );
  const mocks = http?.map((mock) => ({ ...mock, body: mock.body.replaceAll("\r\n", "\n") }));
  const hidden = testCase.hiddenFiles && contentsOf(testCase.hiddenFiles);
  const others = present({ history, answers, user, commands, mcp, hidden });
  return hashOf([asWritten, contentsOf(files), mocks, env, ...setup ?? [], ...others]);
}
