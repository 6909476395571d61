import { type Cell, quote } from "./cell.ts";
import { Column, type Example } from "./column.ts";
import { SeenRows } from "./seen_rows.ts";

const MAX_COLUMNS = 2000;
const MAX_ROWS = 20_000_000;
const MAX_CELLS = 60_000_000;
export const MAX_SAMPLE = 20;

export interface Conventions {
  decimal?: "point" | "comma";
  date_order?: "dmy" | "mdy";
}

export interface TableOptions extends Conventions {
  drop_duplicates?: boolean;
  /** Columns whose text is needed, to label groups. */
  labelled?: (string | undefined)[];
}

const fold = (name: string): string => name.normalize("NFKC").toLowerCase().replace(/[\s_"'`-]+/g, "");

/** A file's data, column by column, with what the user should know of how it was read. */
export class Table {
  columns: Column[] = [];
  rows = 0;
  duplicates = 0;
  firstDuplicate?: number;
  readonly sample: Cell[][] = [];
  /** What may make a figure wrong or misleading. */
  readonly warnings: string[] = [];
  /** What was done to read the file. */
  readonly notes: string[] = [];
  placeName: "line" | "record" = "line";
  commaSeparated = false;
  /** Which of several sheets was read. */
  sheet?: string;
  private unnamed = new Set<Column>();
  private seen = new SeenRows();

  constructor(readonly options: TableOptions) {}

  /** Returns the column's position. */
  addColumn(heading: string): number {
    if (this.columns.length === MAX_COLUMNS) throw new Error(`The limit is ${MAX_COLUMNS} columns.`);
    const base = heading.normalize().replace(/\s+/g, " ").trim() || `column_${this.columns.length + 1}`;
    const taken = new Set(this.columns.map((column) => column.name));
    let name = base;
    for (let copy = 2; taken.has(name); copy++) name = `${base}_${copy}`;
    if (name !== base) this.notes.push(`A repeated column name, ${quote(base)}, became ${quote(name)}.`);
    const column = new Column(
      name,
      this.options.labelled?.some((wanted) => fold(wanted ?? "") === fold(name)) ?? false,
    );
    if (heading === "") this.unnamed.add(column);
    return this.columns.push(column) - 1;
  }

  addRow(cells: Cell[], place: number): void {
    if (!this.seen.add(cells)) {
      this.duplicates++;
      this.firstDuplicate ??= place;
      if (this.options.drop_duplicates) return;
    }
    const { columns } = this;
    if (this.rows === MAX_ROWS || this.rows * columns.length > MAX_CELLS) {
      throw new Error("The limit is 20 million rows and 60 million cells. Split the file, or drop columns.");
    }
    if (this.rows < MAX_SAMPLE) this.sample.push(cells);
    for (let at = 0; at < columns.length; at++) columns[at]!.add(this.rows, cells[at] ?? "", place);
    this.rows++;
  }

  /** Drops the columns that stray separators made, and frees what only reading needs. */
  finish(): void {
    const kept = this.columns.map((column) => column.filled > 0 || !this.unnamed.has(column));
    this.columns = this.columns.filter((_, at) => kept[at]);
    this.sample.forEach((cells, row) => this.sample[row] = Array.from(cells).filter((_, at) => kept[at]));
    this.seen = new SeenRows();
  }

  /** Takes over what was learnt from the whole file, of which this table has some rows. */
  inherit(whole: Table): void {
    this.placeName = whole.placeName;
    this.commaSeparated = whole.commaSeparated;
    this.sheet = whole.sheet;
    this.warnings.push(...whole.warnings);
    this.notes.push(...whole.notes);
    for (const column of this.columns) {
      const source = whole.column(column.name);
      for (const kind of ["number", "date"] as const) Object.assign(column[kind].proven, source[kind].proven);
    }
  }

  lookUp(name: string): Column | undefined {
    return this.columns.find((column) => column.name === name) ??
      this.columns.find((column) => fold(column.name) === fold(name));
  }

  column(name: string): Column {
    const column = this.lookUp(name);
    if (!column) {
      throw new Error(
        `There is no column ${quote(name)}. The columns are ${listNames(this.columns)}. ${this.sheet ?? ""}`
          .trim(),
      );
    }
    return column;
  }

  /** As in `line 7 has "n/a"`. */
  cite({ place, cell }: Example): string {
    return `${this.placeName} ${place} has ${quote(cell)}`;
  }

  /** The last keys of every result. */
  remarks(): { sheet?: string; warnings?: string[]; notes?: string[] } {
    const brief = (sentences: string[]): string[] => {
      const unique = [...new Set(sentences)];
      return unique.length > 12 ? [...unique.slice(0, 12), `And ${unique.length - 12} more.`] : unique;
    };
    return {
      ...(this.sheet && { sheet: this.sheet }),
      ...(this.warnings.length > 0 && { warnings: brief(this.warnings) }),
      ...(this.notes.length > 0 && { notes: brief(this.notes) }),
    };
  }
}

export function listNames(columns: Column[]): string {
  const more = columns.length > 40 ? ` and ${columns.length - 40} more` : "";
  return columns.slice(0, 40).map((column) => quote(column.name)).join(", ") + more;
}
