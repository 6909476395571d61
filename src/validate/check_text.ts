import { FILE_GROUPS } from "./rules/files.ts";
import { Signs } from "./signs.ts";
import { decodeLeniently } from "./text_files.ts";

/** How many bytes around a sign decide whether it is a problem. */
const [BEFORE, AFTER] = [16, 256];
/** With this many signs, searching the whole text is no slower. */
const MOST_SIGNS = 200;

export const TEXT_CHECKS = FILE_GROUPS.flatMap((group) => group.checkText ?? []);
const SIGNS = new Signs(FILE_GROUPS.flatMap((group) => group.signs ?? []));

/** False only if no text check would find anything in the file. */
export function needsTextChecks(bytes: Uint8Array): boolean {
  const signs = SIGNS.findIn(bytes, MOST_SIGNS);
  return signs.length >= MOST_SIGNS || signs.some((at) => {
    const excerpt = decodeLeniently(bytes.subarray(Math.max(0, at - BEFORE), at + AFTER));
    return TEXT_CHECKS.some((check) => [...check(excerpt)].length > 0);
  });
}
