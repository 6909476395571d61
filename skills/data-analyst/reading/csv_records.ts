// @ts-types="@types/papaparse"
import Papa from "papaparse";
import { type Cell, kindOf } from "./cell.ts";

export interface CsvRecord {
  line: number;
  cells: string[];
  /** A workbook knows which cells are numbers, so that its 1.234 is not ambiguous. */
  values?: Cell[];
}

const SEPARATORS = ["\t", ";", "|", ","];
const SEPARATOR_LINE = /^"?sep=(.)"?[,;\t]*\n/i;
const SAMPLE_LENGTH = 64 * 1024;
const LONGEST_ROW = 4 * 2 ** 20;

/** Turns text, given in pieces of any size, into records with trimmed cells. */
export class CsvSplitter {
  separator?: string;
  private pending = "";
  private line = 1;
  private endedInReturn = false;

  push(chunk: string): CsvRecord[] {
    if (chunk === "") return [];
    const text = this.endedInReturn && chunk.startsWith("\n") ? chunk.slice(1) : chunk;
    this.endedInReturn = chunk.endsWith("\r");
    // Fixed-width exports pad with NUL.
    this.pending += text.replace(/\r\n?/g, "\n").replaceAll("\0", "");
    if (this.pending.length < SAMPLE_LENGTH) return [];
    const records = this.split();
    if (this.pending.length > LONGEST_ROW) {
      throw new Error(
        `The row at line ${this.line} is over 4 MB. Look there for a quote (") that is never closed.`,
      );
    }
    return records;
  }

  finish(): CsvRecord[] {
    this.pending += "\n";
    const records = this.split();
    if (this.pending !== "") throw quoteError(this.line);
    return records;
  }

  private split(): CsvRecord[] {
    this.separator ??= this.takeSeparatorLine() ?? guessSeparator(this.pending.slice(0, SAMPLE_LENGTH));
    const hasQuotes = this.pending.includes('"');
    if (hasQuotes) this.pending = this.pending.replace(spacesBeforeQuote(this.separator), "$1");
    const { data, errors, meta } = parse(this.pending, this.separator);
    this.pending = this.pending.slice(meta.cursor);
    return data.map((cells, row) => {
      const line = this.line++;
      if (errors[0]?.row === row) throw quoteError(line);
      for (let index = 0; index < cells.length; index++) {
        const cell = cells[index]!;
        if (hasQuotes && cell.includes("\n")) this.line += cell.split("\n").length - 1;
        cells[index] = cell.trim();
      }
      return { line, cells };
    });
  }

  private takeSeparatorLine(): string | undefined {
    const match = SEPARATOR_LINE.exec(this.pending);
    if (!match) return undefined;
    this.pending = this.pending.slice(match[0].length);
    this.line++;
    return match[1];
  }
}

/** The parser would see no quoting in `a, "b, c"`. */
function spacesBeforeQuote(separator: string): RegExp {
  const escaped = RegExp.escape(separator);
  return new RegExp(`(${escaped}) +(?="[^"]|""(?:${escaped}|\n))`, "g");
}

/** Leaves out a last row that has no line end yet. */
function parse(text: string, delimiter: string): Papa.ParseResult<string[]> {
  return new Papa.Parser({ delimiter, newline: "\n" }).parse(text, 0, true);
}

function quoteError(line: number): Error {
  return new Error(
    `Line ${line} has a quote (") that does not close its cell. Put the whole cell in quotes and double those inside it.`,
  );
}

/** The separator that splits the most lines evenly. Papa's own guess is misled by titles and decimal commas. */
function guessSeparator(sample: string): string {
  const [top = "", ...rest] = sample.split("\n", 200).filter((line) => line.trim() !== "");
  const present = SEPARATORS.filter((separator) => top.includes(separator));
  if (present.length === 0 && rest.every((line) => kindOf(line.trim()) !== "text")) return ";";
  const scores = SEPARATORS.map((separator) => {
    const rows = parse(`${sample}\n`, separator).data.slice(0, 200).filter((row) =>
      row.join("").trim() !== ""
    );
    const widths = Map.groupBy(rows.filter((row) => row.length > 1), (row) => row.length);
    const even = Math.max(0, ...[...widths.values()].map((group) => group.length));
    return present.includes(separator) || even >= Math.min(rows.length / 2, 20) ? even : 0;
  });
  return SEPARATORS[scores.indexOf(Math.max(...scores))]!;
}
