import { Buffer } from "node:buffer";
import { stripVTControlCharacters } from "node:util";

export interface Line {
  path: string;
  /** In the new file. NaN if the hunk's header gives none. */
  number: number;
  text: string;
}

/** A merge has one more @, and one more column of signs, for each further parent. */
const HUNK = /^@(@+) (?:-\d+(?:,(\d+))? )+\+(\d+)(?:,(\d+))? @@/;
const ESCAPES: Record<string, string> = { t: "\t", n: "\n" };

/** The lines that a unified diff adds, or `undefined` if it is none. `path` names hunks that name no file. */
export function addedLines(diff: string, path: string): Line[] | undefined {
  const lines = diff.split(/\r*\n/).map(stripVTControlCharacters);
  let added: Line[] | undefined;
  let hunk: { signs: number; number: number; oldLeft: number; newLeft: number } | undefined;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at]!;
    // A hunk that ends by replacing "-- a" with "++ b" looks like a header.
    const isLastPair = hunk?.oldLeft === 1 && hunk.newLeft === 1;
    if (!isLastPair && isFileHeader(lines, at)) {
      path = newName(line, lines[++at]!);
      added ??= [];
    } else if (HUNK.test(line) || (added && line.startsWith("@@"))) {
      const [, signs = "@", oldLeft = 1, number, newLeft = 1] = HUNK.exec(line) ?? [];
      hunk = { signs: signs.length, number: Number(number), oldLeft: +oldLeft, newLeft: +newLeft };
      added ??= [];
    } else if (hunk && !line.startsWith("\\")) {
      // Counts alone end no hunk, since those of a pasted diff are often wrong.
      const signs = line.slice(0, hunk.signs);
      if (line.startsWith("diff ") || (/[^-+ ]/.test(signs) && hunk.newLeft <= 0)) {
        hunk = undefined;
        continue;
      }
      if (signs.includes("+")) added!.push({ path, number: hunk.number, text: line.slice(hunk.signs) });
      else hunk.oldLeft--;
      if (!signs.includes("-")) {
        hunk.number++;
        hunk.newLeft--;
      }
    }
  }
  return added;
}

function isFileHeader(lines: string[], at: number): boolean {
  return ["--- ", "+++ ", "@@"].every((start, offset) => lines[at + offset]?.startsWith(start));
}

/** Git marks the two sides as a/ and b/, or with other letters, but a real folder is the same on both. */
function newName(oldHeader: string, newHeader: string): string {
  const [before, after] = [nameIn(oldHeader), nameIn(newHeader)];
  return /^[abciow]\//.test(after) && !before.startsWith(after.slice(0, 2)) ? after.slice(2) : after;
}

/** A tab parts the name from a date. Git quotes an unusual name, with its bytes in octal. */
function nameIn(header: string): string {
  const name = header.slice(4).split("\t")[0]!.trim();
  if (!/^".*"$/.test(name)) return name;
  const bytes = Buffer.from(name.slice(1, -1)).toString("latin1").replace(
    /\\(?:([0-7]{3})|(.))/g,
    (_, octal, letter) => octal ? String.fromCharCode(parseInt(octal, 8)) : ESCAPES[letter] ?? letter,
  );
  return Buffer.from(bytes, "latin1").toString();
}
