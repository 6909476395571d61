/** For each term, the rows that hold it and how often. Flat arrays, so a cached copy is usable as it is read. */
export interface Postings {
  /** Sorted, and joined with nothing between. */
  terms: string;
  /** Where each term starts in `terms` and in `entries`. Both have one more item, for the end. */
  termStarts: Uint32Array;
  entryStarts: Uint32Array;
  /** A row and a count in one number: see `rowOf` and `countOf`. A term's entries are in order of row. */
  entries: Uint32Array;
  /** The sum of each row's counts, in steps. */
  lengths: Uint32Array;
}

/** A count takes the low byte of an entry, in quarters. Ranking barely tells larger counts apart. */
const STEPS = 4;
const MOST_STEPS = 0xff;

export const rowOf = (entry: number): number => entry >>> 8;
export const countOf = (entry: number): number => (entry & MOST_STEPS) / STEPS;

export const termCount = ({ termStarts }: Postings): number => termStarts.length - 1;
export const lengthOf = ({ lengths }: Postings, row: number): number => lengths[row]! / STEPS;

export function termAt({ terms, termStarts }: Postings, at: number): string {
  return terms.slice(termStarts[at], termStarts[at + 1]);
}

export function entriesAt({ entries, entryStarts }: Postings, at: number): Uint32Array {
  return entries.subarray(entryStarts[at], entryStarts[at + 1]);
}

export function entriesOf(postings: Postings, term: string): Uint32Array {
  const terms = termCount(postings);
  const at = firstWhere(terms, (at) => termAt(postings, at) >= term);
  return at < terms && termAt(postings, at) === term ? entriesAt(postings, at) : new Uint32Array();
}

/** How often `row` holds the term of these entries. */
export function countIn(entries: Uint32Array, row: number): number {
  const entry = entries[firstWhere(entries.length, (at) => rowOf(entries[at]!) >= row)];
  return entry !== undefined && rowOf(entry) === row ? countOf(entry) : 0;
}

function firstWhere(length: number, holds: (at: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export class PostingsBuilder {
  #ids = new Map<string, number>();
  /** Pairs of a term's id and an entry. */
  #pairs = new Uint32Array(1024);
  #size = 0;
  #lengths: Uint32Array;

  constructor(rows: number) {
    this.#lengths = new Uint32Array(rows);
  }

  idOf(term: string): number {
    let id = this.#ids.get(term);
    if (id === undefined) this.#ids.set(term, id = this.#ids.size);
    return id;
  }

  /** At most once for each term and row. */
  add(id: number, row: number, count: number): void {
    if (this.#size === this.#pairs.length) {
      const grown = new Uint32Array(this.#size * 2);
      grown.set(this.#pairs);
      this.#pairs = grown;
    }
    const steps = Math.min(MOST_STEPS, Math.round(count * STEPS));
    this.#pairs[this.#size++] = id;
    this.#pairs[this.#size++] = row << 8 | steps;
    this.#lengths[row]! += steps;
  }

  /** Takes over the rows of `old` that `newRows` gives a place; -1 drops one. */
  keep(old: Postings, newRows: Int32Array): void {
    for (let at = 0; at < termCount(old); at++) {
      let id: number | undefined;
      for (let next = old.entryStarts[at]!; next < old.entryStarts[at + 1]!; next++) {
        const entry = old.entries[next]!;
        const row = newRows[rowOf(entry)]!;
        if (row >= 0) this.add(id ??= this.idOf(termAt(old, at)), row, countOf(entry));
      }
    }
  }

  build(): Postings {
    const [pairs, size] = [this.#pairs, this.#size];
    const terms = [...this.#ids.keys()].sort();
    const holders = new Uint32Array(terms.length);
    for (let at = 0; at < size; at += 2) holders[pairs[at]!]!++;

    const termStarts = new Uint32Array(terms.length + 1);
    const entryStarts = new Uint32Array(terms.length + 1);
    const nextFree = new Uint32Array(terms.length);
    terms.forEach((term, at) => {
      const id = this.idOf(term);
      nextFree[id] = entryStarts[at]!;
      termStarts[at + 1] = termStarts[at]! + term.length;
      entryStarts[at + 1] = entryStarts[at]! + holders[id]!;
    });
    const entries = new Uint32Array(size / 2);
    for (let at = 0; at < size; at += 2) entries[nextFree[pairs[at]!]!++] = pairs[at + 1]!;
    const postings = { terms: terms.join(""), termStarts, entryStarts, entries, lengths: this.#lengths };
    terms.forEach((_, at) => entriesAt(postings, at).sort());
    return postings;
  }
}
