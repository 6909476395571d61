/** Lays out text for a terminal. `cli-table3` is not used, because its time grows with the square of the rows. */
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";

export interface Layout {
  /** The width of each column, at which its text wraps. By default, a column is as wide as its text. */
  widths?: number[];
  isRight?(column: number): boolean;
  borders?: boolean;
}

/** Breaks text between words, and inside a word only if that is wider than a line. */
export function wrap(text: string, width: number): string[] {
  return wrapAnsi(text, width, { hard: true }).split("\n");
}

/** The width of the widest piece, once the texts are split at `separator`. */
export function widest(texts: string[], separator = /\n/): number {
  return texts.flatMap((text) => text.split(separator))
    .reduce((most, piece) => Math.max(most, stringWidth(piece)), 0);
}

/** The cells may be coloured, and must already be safe for a terminal. */
export function tableLines(rows: string[][], layout: Layout = {}): string[] {
  const widths = layout.widths ?? (rows[0] ?? []).map((_, at) => widest(rows.map((row) => row[at] ?? "")));

  function linesOf(row: string[]): string[] {
    const cells = row.map((cell, column) => layout.widths ? wrap(cell, widths[column]!) : cell.split("\n"));
    return Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, line) => {
      const padded = widths.map((width, column) => {
        const text = cells[column]?.[line] ?? "";
        const padding = " ".repeat(Math.max(0, width - stringWidth(text)));
        return layout.isRight?.(column) ? padding + text : text + padding;
      });
      return layout.borders ? `│ ${padded.join(" │ ")} │` : padded.join("  ").trimEnd();
    });
  }

  if (!layout.borders) return rows.flatMap(linesOf);
  const rule = ([left, middle, right]: string): string =>
    left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  return [...rows.flatMap((row, index) => [rule(index === 0 ? "┌┬┐" : "├┼┤"), ...linesOf(row)]), rule("└┴┘")];
}
