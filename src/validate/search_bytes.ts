/** Finds credentials in a file that is not read as text, since it is large or holds zero bytes. */
import { Buffer } from "node:buffer";
import { readChunks } from "../support/files.ts";
import { MOST_KEPT } from "./findings.ts";
import { countLineBreaks } from "./positions.ts";
import type { Problem } from "./rule.ts";
import { credentials } from "./rules/credentials.ts";

/** Longer than any credential with the words before it, so that one which spans two pieces is seen whole. */
const MARGIN = 2048;
const buffer = new Uint8Array(2 ** 15);

/** Gives one problem for each line that has any. Its memory does not depend on the file's size. */
export function credentialsInBytes(file: string): Problem[] {
  const found = new Map<number, Problem>();
  // Credentials are ASCII, which UTF-16 and UTF-32 pad with zero bytes. In other files, a zero ends a word.
  for (const padding of [undefined, /\0/g]) {
    for (const [line, problem] of search(file, padding)) {
      found.set(line, { ...problem, at: { file, line, column: 1 }, about: file });
      if (found.size >= MOST_KEPT) break;
    }
  }
  return [...found.values()];
}

function* search(file: string, padding?: RegExp): Generator<[line: number, problem: Problem]> {
  let [text, from, line] = ["", 0, 1];
  function* upTo(end: number): Generator<[number, Problem]> {
    for (const problem of credentials.checkText!(text)) {
      const at = problem.at as number;
      if (at >= from && at < end) yield [line + countLineBreaks(text.slice(0, at)), problem];
    }
  }
  for (const chunk of readChunks(file, buffer)) {
    const piece = Buffer.from(chunk.buffer, 0, chunk.length).toString("latin1");
    text += padding ? piece.replace(padding, "") : piece;
    if (text.length < 3 * MARGIN) continue;
    yield* upTo(text.length - MARGIN);
    line += countLineBreaks(text.slice(0, -2 * MARGIN));
    [text, from] = [text.slice(-2 * MARGIN), MARGIN];
  }
  yield* upTo(text.length);
}
