import { kindOf, meaningOf, quote } from "./cell.ts";
import { findHeader } from "./csv_header.ts";
import { type CsvRecord, CsvSplitter } from "./csv_records.ts";
import type { Table } from "./table.ts";

/** Characters parsed at once. The records of a small batch die young, which saves memory and time. */
const BATCH = 64 * 1024;
const HEADER_SEARCH = 100;
const LONGEST_FOOTER = 20;
const TOTAL_WORDS = "(?:sub-?|grand )?totals?|totale|totaal|sum|summe|gesamt|gesamtergebnis|somme|suma";
const MENTIONS_TOTAL = new RegExp(`\\b(?:${TOTAL_WORDS})\\b`, "i");
const IS_TOTAL = new RegExp(`^(?:${TOTAL_WORDS}):?$`, "i");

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
class CsvRows {
  private opening: CsvRecord[] = [];
  private names?: string[];
  /** Lone texts, which are footnotes unless more data follows. */
  private held: CsvRecord[] = [];
  private lastLine = 0;
  /** The columns' sums at the last total row, so that subtotals can be checked. */
  private sumsAtTotal: { first: number; second: number }[] = [];
  private leftOut = new Tally();
  private falseTotals = new Tally();
  private short = new Tally();

  constructor(private table: Table) {}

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
    const footerStart = this.held.findIndex(({ line, cells }, index) =>
      cells.length === 1 || columns[0]!.type !== "text" || line > this.lastLine + index + 1
    );
    this.held.forEach((record, index) => {
      if (footerStart === -1 || index < footerStart) this.keep(record);
      else this.leftOut.add(record);
    });
    notes.push(
      ...this.leftOut.say("was left out: it is a total, a footnote or a repeated header, not data."),
    );
    warnings.push(
      ...this.falseTotals.say(
        "is not the sum of the rows above, so it counts as data. If it is a total, delete it.",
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
    if (isHeader || this.isTotal(record)) this.leftOut.add(record);
    else this.keep(record);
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
    this.table.addRow(cells, line);
    this.lastLine = line;
  }

  /** A label alone does not decide, because Total is also a company. Some figure must add up. */
  private isTotal(record: CsvRecord): boolean {
    const label = record.cells[0] || record.cells.find(Boolean)!;
    if (!MENTIONS_TOTAL.test(label)) return false;
    const meanings = record.cells.map(meaningOf);
    if (meanings.filter((meaning) => meaning === "text").length > 1) return false;
    const sums = this.table.columns.map((column) => ({ ...column.number.sums }));
    const addsUp = meanings.some((meaning, at) =>
      typeof meaning !== "string" && meaning.kind === "number" &&
      (["first", "second"] as const).some((convention) => {
        const sum = sums[at]?.[convention] ?? 0;
        const isClose = (total: number): boolean =>
          Math.abs(meaning[convention] - total) < Math.abs(total) / 1000;
        return isClose(sum) || isClose(sum - (this.sumsAtTotal[at]?.[convention] ?? 0));
      })
    );
    if (addsUp) this.sumsAtTotal = sums;
    else if (IS_TOTAL.test(label)) this.falseTotals.add(record);
    return addsUp;
  }
}

/** Rows that share a fault, told in one sentence. */
class Tally {
  private first?: CsvRecord;
  private count = 0;

  add(record: CsvRecord): void {
    this.first ??= record;
    this.count++;
  }

  say(predicate: string): string[] {
    if (!this.first) return [];
    const more = this.count > 1 ? ` The same goes for ${this.count - 1} more.` : "";
    return [`Line ${this.first.line} (${quote(this.first.cells.find(Boolean)!)}) ${predicate}${more}`];
  }
}
