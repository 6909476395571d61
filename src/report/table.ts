/** Lays out rows in columns for a terminal. */
import CliTable from "cli-table3";
import stringWidth from "string-width";

const BORDER_PARTS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid middle";
const NO_BORDERS = {
  chars: Object.fromEntries(BORDER_PARTS.split(" ").map((part) => [part, ""])),
  style: { head: [], border: [], "padding-left": 2, "padding-right": 0 },
};
/** The padding that each cell adds to its text. */
const PADDING = 2;

export interface Layout {
  /** The room for text in each column. Longer text wraps. By default, a column is as wide as its text. */
  widths?: number[];
  /** By default, text is aligned to the left. */
  aligns?: ("left" | "right")[];
  borders?: boolean;
}

/** The cells may be coloured, and must already be safe for a terminal. */
export function tableLines(rows: string[][], { widths, aligns = [], borders }: Layout = {}): string[] {
  if (rows.length === 0) return [];
  const table = new CliTable({
    ...borders ? { style: { head: [], border: [] } } : NO_BORDERS,
    ...widths && { colWidths: widths.map((width) => width + PADDING), wordWrap: true },
    colAligns: aligns,
  });
  for (const row of rows) {
    table.push(row.map((content, column) => ({
      content,
      // When it wraps between words, the library drops the end of a word that is wider than its column.
      wrapOnWordBoundary: !widths || widest([content], /\s/) <= widths[column]!,
    })));
  }
  return table.toString().split("\n").map((line) => line.slice(borders ? 0 : PADDING).trimEnd());
}

/** The width of the widest piece, once the texts are split at `separator`. */
export function widest(texts: string[], separator: RegExp): number {
  return texts.flatMap((text) => text.split(separator))
    .reduce((most, piece) => Math.max(most, stringWidth(piece)), 0);
}
