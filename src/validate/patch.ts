/** Writes planned fixes as a patch for `git apply` or `patch -p1`. */
import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from "diff";
import { isInside } from "../support/files.ts";
import { redact } from "../support/masker.ts";
import { upwardsFrom } from "../support/paths.ts";
import { plain } from "../support/terminal_text.ts";
import type { FileFix } from "./fix.ts";
import { relativePosixPath } from "./paths.ts";

export interface Patch {
  text: string;
  /** Where to apply it. This is the working folder unless a file lies outside that. */
  folder: string;
  /** The files that are left out because their part would show a credential or a control character. */
  leftOut: string[];
}

/** Less context is tried in order to avoid an unsafe line. `git apply` refuses a patch with no context at all. */
const CONTEXTS = [3, 2, 1];
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END|$)/g;

/** The lines that may not be shown. Masking them would break the patch. */
function unsafeLines(text: string): string[] {
  const safe = redact(text.replace(PRIVATE_KEY, (key) => key.replace(/[^\n]/g, "*"))).split("\n");
  const hasControls = (line: string): boolean => plain(line) !== line.replaceAll("\r", "");
  return text.split("\n").filter((line, at) => line !== safe[at] || hasControls(line));
}

function diffOf({ before, after }: FileFix, path: string): string | undefined {
  const unsafe = new Set([before, after].flatMap(unsafeLines));
  for (const context of CONTEXTS) {
    // `patch` ends a file name at the first space, unless a tab and a label follow the name.
    const label = path.includes(" ") ? "SKILL.md" : undefined;
    const diff = structuredPatch(`a/${path}`, `b/${path}`, before, after, label, label, { context });
    const isSafe = !diff.hunks.some(({ lines }) => lines.some((line) => unsafe.has(line.slice(1))));
    if (isSafe) return formatPatch(diff, FILE_HEADERS_ONLY);
  }
}

export function patchOf(fixes: FileFix[], workingFolder: string): Patch {
  // `git apply` rejects paths that go through a symlink or contain `..`.
  const files = fixes.map(({ file }) => Deno.realPathSync(file));
  const holdsAll = (folder: string): boolean => files.every((file) => isInside(folder, file));
  const folder = upwardsFrom(workingFolder).find(holdsAll) ?? workingFolder;
  const paths = files.map((file) => relativePosixPath(folder, file));
  const diffs = fixes.map((fix, index) => diffOf(fix, paths[index]!));
  return { text: diffs.join(""), folder, leftOut: paths.filter((_, index) => !diffs[index]) };
}
