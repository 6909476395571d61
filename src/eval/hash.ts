import { createHash } from "node:crypto";
import type { Case } from "./dataset/dataset.ts";

export function hashOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);
}

const fileHashes = new Map<string, string>();

/** Git may check a file out with either line end, so both give the same hash. Remembered for the run. */
export function hashOfFile(path: string): string {
  if (!fileHashes.has(path)) {
    const bytes = new TextDecoder("latin1").decode(Deno.readFileSync(path));
    fileHashes.set(path, hashOf(bytes.replaceAll("\r\n", "\n")));
  }
  return fileHashes.get(path)!;
}

/** Of what the agent meets in a case. The checks are no part of it. */
export function hashOfInputs({ turns, files, http, env }: Case): string {
  const contents = files.map((file) => [file.path, "text" in file ? file.text : hashOfFile(file.from)]);
  const mocks = http?.map((mock) => ({ ...mock, body: mock.body.replaceAll("\r\n", "\n") }));
  return hashOf([turns, contents, mocks, env]);
}
