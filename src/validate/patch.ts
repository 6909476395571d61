/** Writes planned fixes as a patch for `git apply` or `patch -p1`. */
import { structuredPatch } from "diff";
import { isInside } from "../support/files.ts";
import { redact } from "../support/masker.ts";
import { upwardsFrom } from "../support/paths.ts";
import { plain } from "../support/terminal_text.ts";
import type { FileFix } from "./fix.ts";
import { routeBetween } from "./paths.ts";

export interface Patch {
  text: string;
  /** Where to apply it. This is the working folder unless a file lies outside that. */
  folder: string;
  /** The files that are left out because their part would show a credential or a control character. */
  leftOut: string[];
}

/** Fewer lines of context are tried to avoid an unsafe one. With none, `git apply` would refuse the patch. */
const CONTEXTS = [3, 2, 1];
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END|$)/g;

/** The lines that may not be shown. Masking them would break the patch. */
function unsafeLines(text: string): string[] {
  const safe = redact(text.replace(PRIVATE_KEY, (key) => key.replace(/[^\n]/g, "*"))).split("\n");
  return text.split("\n").filter((line, at) =>
    line !== safe[at] || plain(line) !== line.replaceAll("\r", "")
  );
}

/** Writes a name as git does: in quotes if it has unusual characters, or else with a tab after it if it has a space. */
function header(name: string): string {
  if (plain(name) === name && !/["\\\n\t]/.test(name)) return name.includes(" ") ? `${name}\t` : name;
  const bytes = [...new TextEncoder().encode(name)].map((byte) =>
    /[\w ./-]/.test(String.fromCharCode(byte))
      ? String.fromCharCode(byte)
      : `\\${byte.toString(8).padStart(3, "0")}`
  );
  return `"${bytes.join("")}"`;
}

function diffOf({ before, after }: FileFix, path: string): string | undefined {
  const unsafe = new Set([before, after].flatMap(unsafeLines));
  for (const context of CONTEXTS) {
    const { hunks } = structuredPatch("", "", before, after, "", "", { context });
    if (hunks.some(({ lines }) => lines.some((line) => unsafe.has(line.slice(1))))) continue;
    const body = hunks.flatMap((hunk) => [
      `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
      ...hunk.lines,
    ]);
    return [`--- ${header(`a/${path}`)}`, `+++ ${header(`b/${path}`)}`, ...body, ""].join("\n");
  }
}

export function patchOf(fixes: FileFix[], workingFolder: string): Patch {
  // git follows no symlink, and no path that leads upwards.
  const files = fixes.map(({ file }) => Deno.realPathSync(file));
  const holdsAll = (folder: string): boolean => files.every((file) => isInside(folder, file));
  const folder = upwardsFrom(workingFolder).find(holdsAll) ?? workingFolder;
  const paths = files.map((file) => routeBetween(folder, file));
  const diffs = fixes.map((fix, index) => diffOf(fix, paths[index]!));
  return { text: diffs.join(""), folder, leftOut: paths.filter((_, index) => !diffs[index]) };
}
