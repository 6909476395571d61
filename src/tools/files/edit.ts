/** The work of `edit_file`: replaces text in a file's bytes, whatever their encoding and line ends. */
import { Buffer } from "node:buffer";
import { distance } from "fastest-levenshtein";
import { isPdf } from "../../support/documents.ts";
import { ENCODERS, encodingOf, isWestern } from "../../support/encoding.ts";
import { InputError } from "../../support/errors.ts";
import { LIMITS } from "../../support/limits.ts";

type Edit = { old_text: string; new_text: string; replace_all?: boolean };

interface Edited {
  before: string;
  after: string;
  bytes: Uint8Array;
  /** The line on which each replacement starts, counted before the edit. */
  lines: number[];
}

const LINE_END = /\r\n|\r|\n/g;
/** In Shift-JIS, GBK and the like, the bytes after the first of a character may look like ASCII. */
const NON_ASCII = /(?:\P{ASCII}(?:\d\P{ASCII}\d|[@-~])?){1,1000}/gu;
/** ISO-2022 writes other scripts in ASCII bytes, after one of these escapes. */
const ISO_2022_SHIFTS = ["\x1b$B", "\x1b$@", "\x1b$(", "\x1b$)"];
const LINES_NAMED = 10;
const LINES_COMPARED = 20_000;

/** A file's bytes with the edit made. All other bytes stay as they were, and new lines end like those around them. */
export function applyEdit(bytes: Uint8Array, shown: string, edit: Edit): Edited {
  const encoding = encodingOf(bytes);
  const before = new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes);
  if (before.includes("\0") || isPdf(bytes)) throw new InputError(`${shown} is not a text file.`);
  if (Buffer.compare(ENCODERS[encoding](before), bytes) !== 0) {
    throw new InputError(`${shown} has bytes that are not ${encoding}, which an edit would lose.`);
  }
  if (ISO_2022_SHIFTS.some((shift) => before.includes(shift))) {
    throw new InputError(`${shown} is saved as ISO-2022, so an edit could damage it. Convert it to UTF-8.`);
  }
  if (edit.old_text === edit.new_text) throw new InputError("old_text and new_text are the same.");

  // A model sees and writes every line end as \n, whatever the file has.
  const plain = before.replace(LINE_END, "\n");
  const written = edit.old_text.replace(LINE_END, "\n");
  // A model also cannot tell composed accents from decomposed ones, so both forms are tried.
  const forms = [written, written.normalize("NFC"), written.normalize("NFD")];
  const wanted = forms.find((form) => plain.includes(form));
  if (!wanted) throw new InputError(`old_text is not in ${shown}. ${noMatchAdvice(plain, written)}`);
  const pieces = plain.split(wanted);
  const lineCount = (text: string): number => text.split("\n").length - 1;
  const span = lineCount(wanted);
  let line = 1 - span;
  const lines = pieces.slice(0, -1).map((piece) => line += lineCount(piece) + span);
  if (!edit.replace_all && plain.indexOf(wanted) !== plain.lastIndexOf(wanted)) {
    const where = `${Math.max(2, lines.length)} times, at ${nameLines(lines)}`;
    const advice = "Add the text around the one that you mean, or set replace_all.";
    throw new InputError(`old_text is in ${shown} ${where}. Nothing was changed. ${advice}`);
  }

  // The original line endings are restored in the text between the matches.
  const ends = before.match(LINE_END) ?? [];
  const after = pieces.map((piece, index) => {
    let next = index === 0 ? 0 : lines[index - 1]! - 1 + span;
    const kept = piece.replaceAll("\n", () => ends[next++]!);
    if (index === lines.length) return kept;
    return kept + edit.new_text.replace(LINE_END, ends[next] ?? ends.at(-1) ?? "\n");
  }).join("");
  if (encoding === "windows-1252" && !keepsNonAscii(before, after) && isWestern(bytes) !== "yes") {
    throw new InputError(
      `${shown} is not UTF-8, and its bytes do not show which encoding it has, so this edit could damage it. ` +
        "Nothing was changed. Change only ASCII text, away from other characters, or convert the file to UTF-8.",
    );
  }
  try {
    return { before, after, lines, bytes: ENCODERS[encoding](after) };
  } catch {
    throw new InputError(`${shown} is saved as ${encoding}, which lacks a character of new_text.`);
  }
}

/** Whether the edit adds or changes no run of non-ASCII text. Such an edit is safe in any encoding. */
function keepsNonAscii(before: string, after: string): boolean {
  const [had, has] = [before, after].map((text) => Map.groupBy(text.match(NON_ASCII) ?? [], String));
  return has!.entries().every(([stretch, { length }]) => length <= (had!.get(stretch)?.length ?? 0));
}

export function nameLines(lines: number[]): string {
  const distinct = [...new Set(lines)];
  const more = distinct.length > LINES_NAMED ? " and more" : "";
  return `line${distinct.length > 1 ? "s" : ""} ${distinct.slice(0, LINES_NAMED).join(", ")}${more}`;
}

/** Shows the lines that were most likely meant, so that the next call can copy them. */
function noMatchAdvice(text: string, wanted: string): string {
  const trimmed = (line: string): string => line.trim().slice(0, LIMITS.matchCharacters);
  const [lines, wantedLines] = [text.split("\n", LINES_COMPARED), wanted.trim().split("\n")];
  const [anchor = ""] = wantedLines.toSorted((a, b) => trimmed(b).length - trimmed(a).length);
  const sought = trimmed(anchor);
  const distances = lines.map((line) => line.includes(sought) ? 0 : distance(trimmed(line), sought));
  const least = Math.min(...distances);
  if (least >= sought.length / 2) return "Read the file, and copy the text exactly.";
  const start = Math.max(0, distances.indexOf(least) - wantedLines.indexOf(anchor));
  const nearest = lines.slice(start, start + wantedLines.length).join("\n").slice(0, LIMITS.pageBytes / 8);
  return `Copy it exactly, spaces included. The nearest text is at line ${start + 1}:\n${nearest}`;
}
