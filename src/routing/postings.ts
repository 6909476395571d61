/** An inverted index in flat arrays, which can be written to a cache and used again without parsing. */

/** For each term, the rows that hold it and how often. A row is a skill's place in the registry. */
export interface Postings {
  /** The hash of each term, from `keyOf`, in ascending order. */
  keys: Uint32Array;
  /** Where each term's entries start. It has one more item, for the end. */
  starts: Uint32Array;
  /** Each holds a row and a count: see `rowOf` and `countOf`. A term's entries are in order of row. */
  entries: Uint32Array;
  /** The number of terms in each row. */
  lengths: Uint32Array;
}

/** A count takes the low byte of an entry. Ranking barely tells larger counts apart. */
const MAX_COUNT = 0xff;

export const rowOf = (entry: number): number => entry >>> 8;
export const countOf = (entry: number): number => entry & MAX_COUNT;

/** The index holds each term's FNV-1a hash. Among 200,000 terms, a word is mistaken for another once in 20,000. */
export function keyOf(term: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < term.length; at++) hash = Math.imul(hash ^ term.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

export function entriesOf({ keys, starts, entries }: Postings, term: string): Uint32Array {
  const key = keyOf(term);
  const at = firstAtLeast(keys, key);
  return keys[at] === key ? entries.subarray(starts[at], starts[at + 1]) : new Uint32Array();
}

/** How often `row` holds the term of these entries. */
export function countIn(entries: Uint32Array, row: number): number {
  const entry = entries[firstAtLeast(entries, row << 8)];
  return entry !== undefined && rowOf(entry) === row ? countOf(entry) : 0;
}

function firstAtLeast(sorted: Uint32Array, value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! >= value) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Gives terms consecutive ids from 0, so that the ids can index plain arrays. */
export class TermIds extends Map<number, number> {
  idOf(key: number): number {
    // A signed number is stored in a map without being boxed.
    const id = this.get(key | 0);
    if (id !== undefined) return id;
    this.set(key | 0, this.size);
    return this.size - 1;
  }
}

export class PostingsBuilder {
  /** Pairs of a term's id and an entry. */
  #pairs = new Uint32Array(1024);
  #size = 0;
  /** For each id, how often the row that is being added holds it. */
  readonly #counts: number[] = [];
  /** Rows that are copied from an earlier index come out of order. */
  #isInOrder = true;
  readonly #lengths: Uint32Array;

  constructor(rows: number, private readonly termIds: TermIds) {
    this.#lengths = new Uint32Array(rows);
  }

  /** `ids` has an item for each term of the row's text, repeats included. */
  addRow(row: number, ids: number[]): void {
    const counts = this.#counts;
    while (counts.length < this.termIds.size) counts.push(0);
    this.#lengths[row] = ids.length;
    for (const id of ids) counts[id]!++;
    for (const id of ids) {
      if (counts[id]! > 0) this.#push(id, row << 8 | Math.min(counts[id]!, MAX_COUNT));
      counts[id] = 0;
    }
  }

  /** Copies rows from an earlier index. `newRows` gives the new place of each, or -1 to drop it. */
  keep({ keys, starts, entries, lengths }: Postings, newRows: Int32Array): void {
    newRows.forEach((row, oldRow) => {
      if (row >= 0) this.#lengths[row] = lengths[oldRow]!;
    });
    keys.forEach((key, at) => {
      let id: number | undefined;
      for (let next = starts[at]!; next < starts[at + 1]!; next++) {
        const row = newRows[rowOf(entries[next]!)]!;
        if (row >= 0) this.#push(id ??= this.termIds.idOf(key), row << 8 | countOf(entries[next]!));
      }
    });
    this.#isInOrder = false;
  }

  /** Groups the entries by term, with a counting sort. */
  build(): Postings {
    const [pairs, size] = [this.#pairs, this.#size];
    const keys = Uint32Array.from(this.termIds.keys()).sort();
    const holders = new Uint32Array(keys.length);
    for (let at = 0; at < size; at += 2) holders[pairs[at]!]!++;

    const starts = new Uint32Array(keys.length + 1);
    const nextFree = new Uint32Array(keys.length);
    keys.forEach((key, at) => {
      const id = this.termIds.idOf(key);
      nextFree[id] = starts[at]!;
      starts[at + 1] = starts[at]! + holders[id]!;
    });
    const entries = new Uint32Array(size / 2);
    for (let at = 0; at < size; at += 2) entries[nextFree[pairs[at]!]!++] = pairs[at + 1]!;
    if (!this.#isInOrder) keys.forEach((_, at) => entries.subarray(starts[at], starts[at + 1]).sort());
    return { keys, starts, entries, lengths: this.#lengths };
  }

  #push(id: number, entry: number): void {
    if (this.#size === this.#pairs.length) {
      const grown = new Uint32Array(this.#size * 2);
      grown.set(this.#pairs);
      this.#pairs = grown;
    }
    this.#pairs[this.#size++] = id;
    this.#pairs[this.#size++] = entry;
  }
}
