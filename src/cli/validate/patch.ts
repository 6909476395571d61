import { structuredPatch } from "diff";
import { isInside } from "../../support/files.ts";
import { redact } from "../../support/masker.ts";
import { oneLine, plain } from "../../support/terminal_text.ts";
import type { FileFix } from "../../validate/fix_files.ts";
import { routeBetween } from "../../validate/paths.ts";
import { upwardsFrom } from "../../validate/units.ts";
import { remark, warn, write } from "../output.ts";

/** Lines of context, as they are tried. With none, `git apply` would refuse the patch. */
const CONTEXTS = [3, 2, 1];
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END|$)/g;

/** Masking such a line would break the patch. */
function unfitLines(text: string): string[] {
  const safe = redact(text.replace(PRIVATE_KEY, (key) => key.replace(/[^\n]/g, "*"))).split("\n");
  return text.split("\n").filter((line, at) =>
    line !== safe[at] || plain(line) !== line.replaceAll("\r", "")
  );
}

/** As git writes a name: in quotes if it holds anything odd, and otherwise ended by a tab if it holds a space. */
function header(name: string): string {
  if (plain(name) === name && !/["\\\n\t]/.test(name)) return name.includes(" ") ? `${name}\t` : name;
  const bytes = [...new TextEncoder().encode(name)].map((byte) =>
    /[\w ./-]/.test(String.fromCharCode(byte))
      ? String.fromCharCode(byte)
      : `\\${byte.toString(8).padStart(3, "0")}`
  );
  return `"${bytes.join("")}"`;
}

function patchOf({ before, after }: FileFix, path: string): string | undefined {
  const unfit = new Set([before, after].flatMap(unfitLines));
  for (const context of CONTEXTS) {
    const { hunks } = structuredPatch("", "", before, after, "", "", { context });
    if (hunks.some(({ lines }) => lines.some((line) => unfit.has(line.slice(1))))) continue;
    const body = hunks.flatMap((
      { oldStart, oldLines, newStart, newLines, lines },
    ) => [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`, ...lines]);
    return [`--- ${header(`a/${path}`)}`, `+++ ${header(`b/${path}`)}`, ...body, ""].join("\n");
  }
}

/** Prints what `--fix` would change, for `git apply` or `patch -p1`. */
export function printPatch(fixes: FileFix[], workingFolder: string): void {
  // git follows no symlink, and no path that leads upwards.
  const files = fixes.map(({ file }) => Deno.realPathSync(file));
  const top = upwardsFrom(workingFolder).find((folder) => files.every((file) => isInside(folder, file))) ??
    workingFolder;
  if (top !== workingFolder) remark(`Apply the patch in ${oneLine(top)}.`);
  fixes.forEach((fix, at) => {
    const path = routeBetween(top, files[at]!);
    const patch = patchOf(fix, path);
    if (patch) write(Deno.stdout.isTerminal() ? plain(patch) : patch);
    else {warn(
        `${
          oneLine(path)
        } is not in the patch, which would show a credential or a control character. --fix alone mends it.`,
      );}
  });
}
