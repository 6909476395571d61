import { meaningOf } from "./cell.ts";
import type { Convention, Readings } from "./column.ts";
import type { Table } from "./table.ts";

const WORDS = "(?:sub-?|grand )?totals?|totale|totaal|sum|summe|gesamt|gesamtergebnis|somme|suma";
const MENTIONS_TOTAL = new RegExp(`\\b(?:${WORDS})\\b`, "i");
const IS_TOTAL = new RegExp(`^(?:${WORDS}):?$`, "i");
const IS_STATISTIC = /^(?:average|avg|mean|median|min(?:imum)?|max(?:imum)?|count):?$/i;
const CONVENTIONS: Convention[] = ["first", "second"];

const labelOf = (cells: string[]): string => cells.find(Boolean)!;
/** Rounded cells need not add up exactly. */
const isClose = (value: number, expected: number): boolean =>
  Math.abs(value - expected) < Math.abs(expected) / 1000;

/** Tells rows of totals from rows of data, by checking them against the rows so far. */
export class Totals {
  /** The columns' sums at the last total, from which a subtotal counts. */
  private earlier: Record<Convention, number>[] = [];
  private rowsAtTotal = -1;

  constructor(private table: Table) {}

  /** A label alone does not decide, because Total is also a company and Average a rating. */
  judge(cells: string[]): "certain" | "doubtful" | "no" {
    const label = labelOf(cells);
    if (this.rowsAtTotal === this.table.rows && IS_STATISTIC.test(label)) return "certain";
    if (!MENTIONS_TOTAL.test(label) || cells.filter((cell) => meaningOf(cell) === "text").length > 1) {
      return "no";
    }
    const matches = this.compare(cells, ({ sums }, convention, at) => [
      sums[convention],
      sums[convention] - (this.earlier[at]?.[convention] ?? 0),
    ]);
    if (!matches.includes(true)) return IS_TOTAL.test(label) ? "doubtful" : "no";
    this.earlier = this.table.columns.map((column) => ({ ...column.number.sums }));
    this.rowsAtTotal = this.table.rows;
    return "certain";
  }

  /** Whether the table's last row may sum up the others: an average, or a total with no label that we know. */
  isDoubtfulEnd(cells: string[]): boolean {
    if (IS_STATISTIC.test(labelOf(cells))) return true;
    const matches = this.compare(cells, ({ sums }, convention) => [sums[convention] / 2]);
    const others = Math.max(...this.table.columns.map(({ number }) => number.count)) - 1;
    // A lone 1, 2, 3 is no evidence.
    return matches.length * (others - 1) >= 2 && !matches.includes(false);
  }

  /** For each number of the row, whether it is one of the values expected in its column. */
  private compare(
    cells: string[],
    expected: (numbers: Readings, convention: Convention, at: number) => number[],
  ): boolean[] {
    return this.table.columns.flatMap(({ number }, at) => {
      const meaning = meaningOf(cells[at] ?? "");
      if (typeof meaning === "string" || meaning.kind !== "number") return [];
      return CONVENTIONS.some((each) =>
        expected(number, each, at).some((sum) => isClose(meaning[each], sum))
      );
    });
  }
}
