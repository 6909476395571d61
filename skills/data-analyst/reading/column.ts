import { type Cell, type Meaning, meaningOf } from "./cell.ts";
import { NumberList } from "./number_list.ts";
import type { Reading } from "./reading.ts";

export const MAX_DISTINCT = 1000;
export const MAX_LABELS = 200_000;
const MAX_REMEMBERED = 4000;

export type Convention = "first" | "second";

/** A cell to show in a message. `place` is its line, or its record in JSON. */
export interface Example {
  place: number;
  cell: Cell;
}

/** The numbers, or the dates, of a column. Both readings are kept until the whole file has been seen. */
export class Readings {
  count = 0;
  readonly sums = { first: 0, second: 0 };
  /** Conventions that some cell could only be read under. */
  readonly proven = { first: false, second: false };
  readonly units = new Map<string, Example>();
  ambiguous?: Example;
  example?: Example;
  private lastUnit?: string;
  private values = new NumberList();
  private alternatives = new NumberList();

  add(row: number, { first, second, unit }: Reading, cell: Cell, place: number): void {
    if (this.count++ === 0) this.example = { place, cell };
    if (Number.isNaN(first)) {
      this.proven.second = true;
      first = second;
    } else if (Number.isNaN(second)) {
      this.proven.first = true;
      second = first;
    } else if (first !== second) {
      this.ambiguous ??= { place, cell };
      this.alternatives.set(row, second);
    }
    this.values.set(row, first);
    this.sums.first += first;
    this.sums.second += second;
    if (unit !== this.lastUnit && !this.units.has(unit)) this.units.set(unit, { place, cell });
    this.lastUnit = unit;
  }

  toArray(rows: number, convention: Convention): Float64Array {
    const values = this.values.toArray(rows);
    if (convention === "second" && this.ambiguous) {
      this.alternatives.toArray(rows).forEach((value, row) => {
        if (!Number.isNaN(value)) values[row] = value;
      });
    }
    return values;
  }
}

/** What is kept of a column while the file streams by. Its text is kept only if it is to label groups. */
export class Column {
  readonly number = new Readings();
  readonly date = new Readings();
  textCount = 0;
  firstText?: Example;
  /** Spellings of "no value", other than an empty cell. */
  readonly markers = new Set<string>();
  /** The first different texts. */
  readonly texts = new Set<Cell>();
  readonly labels?: { codes: Map<string, number>; ofRow: NumberList };
  private remembered = new Map<Cell, Meaning>();

  constructor(readonly name: string, keepLabels: boolean) {
    if (keepLabels) this.labels = { codes: new Map(), ofRow: new NumberList() };
  }

  get filled(): number {
    return this.number.count + this.date.count + this.textCount;
  }

  get type(): "number" | "date" | "text" | "empty" {
    if (this.filled === 0) return "empty";
    if (this.number.count > this.filled / 2) return "number";
    return this.date.count > this.filled / 2 ? "date" : "text";
  }

  add(row: number, cell: Cell, place: number): void {
    if (cell === "") return;
    if (this.labels) this.addLabel(row, String(cell).normalize());
    const meaning = this.recall(cell);
    if (meaning === "missing") this.markers.add(String(cell));
    else if (meaning === "text") {
      this.textCount++;
      this.firstText ??= { place, cell };
    } else (meaning.kind === "number" ? this.number : this.date).add(row, meaning, cell, place);
  }

  /** Categories and days repeat, and a look-up costs less than reading one again. Numbers read faster. */
  private recall(cell: Cell): Meaning {
    const isRemembering = this.remembered.size < MAX_REMEMBERED;
    const known = isRemembering && this.number.count * 2 < this.filled && this.remembered.get(cell);
    if (known) return known;
    const meaning = meaningOf(cell);
    if (meaning === "text" && this.texts.size <= MAX_DISTINCT) this.texts.add(String(cell).normalize());
    if (isRemembering && (typeof meaning === "string" || meaning.kind === "date")) {
      this.remembered.set(cell, meaning);
    }
    return meaning;
  }

  private addLabel(row: number, label: string): void {
    const { codes, ofRow } = this.labels!;
    if (codes.size > MAX_LABELS) return;
    let code = codes.get(label);
    if (code === undefined) codes.set(label, code = codes.size);
    ofRow.set(row, code);
  }
}
