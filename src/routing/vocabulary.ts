/** Turns texts into term ids, fast enough for the ten million words of a large catalogue. */
import { keyOf, TermIds } from "./postings.ts";
import { trigramsOf, wordsOf } from "./words.ts";

/** Hash table slots for each skill's own words. The table adds 100 times this many for words that skills share. */
const SLOTS_PER_SKILL = 50;

/** For each byte of UTF-8, whether it can be part of a word. "+" and "#" are there for C++ and C#. */
const IN_WORD = Uint8Array.from(
  { length: 256 },
  (_, byte) => +/[A-Za-z\d+#\x80-\xff]/.test(String.fromCharCode(byte)),
);

const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

/**
 * Splits a text into chunks at ASCII spaces and punctuation, and caches the result of `wordsOf` for each chunk.
 * A `Map` keyed by strings took most of a cold start, so the cache is a hash table in one typed array, keyed by two
 * hashes that are computed during the scan.
 */
export class Vocabulary {
  readonly termIds = new TermIds();
  /**
   * Each slot has four numbers: a chunk's two hashes, its number of stems, and a value. With one stem, the value is
   * that stem's id. With more, it is the offset of their ids in `#lists`.
   */
  readonly #slots: Int32Array;
  readonly #lists: number[] = [];
  /** By a term's id, its text and the ids of its trigrams. */
  readonly #terms: string[] = [];
  readonly #trigrams = new Map<number, number[]>();

  constructor(skills: number) {
    this.#slots = new Int32Array(4 * SLOTS_PER_SKILL * (skills + 100));
  }

  stemsIn(text: string): number[] {
    // Bytes are quicker to step through than the many kinds of string that V8 has.
    const bytes = encoder.encode(text);
    const slots = this.#slots;
    const found: number[] = [];
    for (let at = 0; at < bytes.length; at++) {
      const start = at;
      let hash = 0;
      let check = 0;
      for (; at < bytes.length && IN_WORD[bytes[at]!]; at++) {
        hash = Math.imul(hash ^ bytes[at]!, 0x01000193);
        check = Math.imul(check, 131) + bytes[at]! | 0;
      }
      if (at === start) continue;
      const slot = 4 * ((hash >>> 2) % (slots.length >> 2));
      // On a collision the old chunk is evicted, and is computed again when it next occurs.
      if (slots[slot] !== hash || slots[slot + 1] !== check) {
        slots[slot] = hash;
        slots[slot + 1] = check;
        this.#fill(slot, decoder.decode(bytes.subarray(start, at)));
      }
      const count = slots[slot + 2]!;
      if (count === 1) found.push(slots[slot + 3]!);
      else for (let next = 0; next < count; next++) found.push(this.#lists[slots[slot + 3]! + next]!);
    }
    return found;
  }

  trigramsIn(text: string): number[] {
    const found: number[] = [];
    for (const stem of this.stemsIn(text)) {
      let ids = this.#trigrams.get(stem);
      if (!ids) {
        ids = trigramsOf(this.#terms[stem]!).map((term) => this.#idOf(term));
        this.#trigrams.set(stem, ids);
      }
      for (const id of ids) found.push(id);
    }
    return found;
  }

  #fill(slot: number, chunk: string): void {
    const ids = wordsOf(chunk).map(({ term }) => this.#idOf(term));
    this.#slots[slot + 2] = ids.length;
    this.#slots[slot + 3] = ids.length === 1 ? ids[0]! : this.#lists.length;
    if (ids.length > 1) { for (const id of ids) this.#lists.push(id); }
  }

  #idOf(term: string): number {
    const id = this.termIds.idOf(keyOf(term));
    this.#terms[id] = term;
    return id;
  }
}
