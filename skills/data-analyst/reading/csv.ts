import { kindOf, quote } from "./cell.ts";
import { findHeader } from "./csv_header.ts";
import { type CsvRecord, CsvSplitter } from "./csv_records.ts";
import type { Table } from "./table.ts";
import { Totals } from "./totals.ts";

/** Characters parsed at once. The records of a small batch die young, which saves memory and time. */
const BATCH = 64 * 1024;
const HEADER_SEARCH = 100;
const LONGEST_FOOTER = 20;

export async function readCsv(chunks: AsyncIterable<string>, table: Table): Promise<void> {
  const splitter = new CsvSplitter();
  const rows = new CsvRows(table);
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += BATCH) rows.add(splitter.push(chunk.slice(at, at + BATCH)));
  }
  rows.add(splitter.finish());
  rows.finish();
  table.commaSeparated = splitter.separator === ",";
}

/** Passes the rows of data to the table, and tells it of the rest: titles, totals, repeated headers, footnotes. */
export class CsvRows {
  private opening: CsvRecord[] = [];
  private names?: string[];
  /** Lone texts, which are footnotes unless more data follows. */
  private held: CsvRecord[] = [];
  private last?: CsvRecord;
  private totals: Totals;
  private leftOut = new Tally();
  private doubtfulTotals = new Tally();
  private short = new Tally();

  constructor(private table: Table) {
    this.totals = new Totals(table);
  }

  add(records: CsvRecord[]): void {
    for (const record of records) {
      if (record.cells.every((cell) => cell === "")) continue;
      if (this.names) this.sort(record, this.names);
      else if (this.opening.push(record) === HEADER_SEARCH) this.start();
    }
  }

  finish(): void {
    if (!this.names && this.opening.length > 0) this.start();
    const { columns, notes, warnings } = this.table;
    if (this.last && this.totals.isDoubtfulEnd(this.last.cells)) this.doubtfulTotals.add(this.last);
    const footerStart = this.held.findIndex(({ line, cells }, index) =>
      cells.length === 1 || columns[0]!.type !== "text" || line > (this.last?.line ?? 0) + index + 1
    );
    this.held.forEach((record, index) => {
      if (footerStart === -1 || index < footerStart) this.keep(record);
      else this.leftOut.add(record);
    });
    notes.push(
      ...this.leftOut.say("was left out: it is a total, a footnote or a repeated header, not data."),
    );
    warnings.push(
      ...this.doubtfulTotals.say(
        "counts as data, but may be a total or an average. If it is, delete it.",
      ),
      ...this.short.say(
        "has fewer cells than the header. The last ones count as missing; check for a lost separator.",
      ),
    );
  }

  private start(): void {
    const { names, dataStart, notes } = findHeader(this.opening);
    this.names = names;
    for (const name of names) this.table.addColumn(name);
    this.table.notes.push(...notes);
    this.add(this.opening.slice(dataStart));
  }

  private sort(record: CsvRecord, names: string[]): void {
    const { cells } = record;
    if (cells[0] === "```") return;
    const isLoneText = names.length > 1 && cells.every((cell, at) => at === 0 || cell === "") &&
      kindOf(cells[0]!) === "text";
    if (isLoneText && this.held.length < LONGEST_FOOTER) return void this.held.push(record);
    if (this.held.length > 0) { for (const held of this.held.splice(0)) this.keep(held); }
    const isHeader = names.length > 1 && cells.every((cell, at) => cell === names[at]);
    const total = this.totals.judge(cells);
    if (isHeader || total === "certain") return this.leftOut.add(record);
    if (total === "doubtful") this.doubtfulTotals.add(record);
    if (this.startsAnotherTable(record)) {
      throw new Error(
        `Line ${record.line} (${
          quote(cells.join(" "))
        }) seems to start a second table. Save each table in its own file.`,
      );
    }
    this.keep(record);
  }

  /** After a gap, words stand in every column of numbers. */
  private startsAnotherTable({ line, cells }: CsvRecord): boolean {
    const { last, table } = this;
    if (!last || line === last.line + 1 || cells.length === 1) return false;
    // A cell that spans lines makes no gap.
    if (line === last.line + last.cells.join("").split("\n").length) return false;
    const underNumbers = cells.filter((cell, at) => cell !== "" && table.columns[at]?.type === "number");
    return underNumbers.length > 0 &&
      underNumbers.every((cell) => /^\p{L}/u.test(cell) && kindOf(cell) === "text");
  }

  private keep(record: CsvRecord): void {
    const { line, cells } = record;
    const names = this.names!;
    if (cells.length > names.length) {
      const extra = cells.slice(names.length).find((cell) => cell !== "");
      if (extra !== undefined) {
        throw new Error(
          `Line ${line} has ${cells.length} cells but the header has ${names.length}; ${
            quote(extra)
          } is left over. ` +
            "Put quotes around a value that contains the separator, or add the missing column name.",
        );
      }
    } else if (cells.length < names.length && names[cells.length] !== "") this.short.add(record);
    this.table.addRow(record.values ?? cells, line);
    this.last = record;
  }
}

/** Rows that share a fault, told in one sentence. */
class Tally {
  private first?: CsvRecord;
  private latest?: CsvRecord;
  private count = 0;

  add(record: CsvRecord): void {
    if (record !== this.latest) this.count++;
    this.first ??= record;
    this.latest = record;
  }

  say(predicate: string): string[] {
    if (!this.first) return [];
    const more = this.count > 1 ? ` The same goes for ${this.count - 1} more.` : "";
    return [`Line ${this.first.line} (${quote(this.first.cells.find(Boolean)!)}) ${predicate}${more}`];
  }
}
