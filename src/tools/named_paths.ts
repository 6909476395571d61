/** Finds the files and folders that a prompt speaks of, in any language. */
import { resolve } from "node:path";
import { statOrNothing } from "../support/files.ts";

export type NamedPath = { path: string; isFile: boolean };

/** Each costs a look at the disk. In a long prompt the task is at one end, and pasted material in the middle. */
const WORDS_AT_EACH_END = 200;
/** A relative path, a name with an extension, or a slash between words too long for "km/h" and "and/or". */
const PATH =
  /^(\.{0,2}|~)\/[\p{L}.]|\\\p{L}|[\p{L}\p{N}_]([\p{L}\w]\.[a-z]|\.[a-z][a-z\d])[a-z\d]{0,7}\b|\p{L}{3}\/(?!\p{L}{1,2}$)/u;

/** The words that look like a path, or are the name of something in the folder. */
export function namedPaths(prompt: string, folder: string): NamedPath[] {
  const words = prompt.split(/[\s"'`()]+/).filter((word) => /\p{L}/u.test(word) && !word.includes("://"));
  const ends = new Set([...words.slice(0, WORDS_AT_EACH_END), ...words.slice(-WORDS_AT_EACH_END)]);
  return [...ends].flatMap((word) => {
    const path = word.replace(/[.,;:?!]{1,3}$/, "");
    const info = statOrNothing(resolve(folder, path));
    return info || PATH.test(path) ? { path, isFile: info?.isFile === true } : [];
  });
}
