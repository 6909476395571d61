/**
 * Searches bytes for many short strings at once. Nearly every file holds none of what the text rules look for,
 * and this shows it in a quarter of the time that decoding it and matching their patterns would take.
 */
export class Signs {
  #triples = new Set<number>();
  /** Marks both pairs of bytes in each sign. One of them lies at an even offset, so only those are tried. */
  #pairs = new Uint8Array(2 ** 16);

  /** Only the first three bytes of each sign count, so they should be rare ones. */
  constructor(signs: string[]) {
    for (const sign of signs) {
      const bytes = new TextEncoder().encode(sign);
      this.#triples.add(tripleAt(bytes, 0));
      for (const at of [0, 1]) this.#pairs[bytes[at]! | bytes[at + 1]! << 8] = 1;
    }
  }

  /** The offsets of the first `most` signs, or a few more. */
  findIn(bytes: Uint8Array, most: number): number[] {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const found: number[] = [];
    for (let at = 0; at < bytes.length && found.length < most; at += 4) {
      at = skipUnmarked(view, at, this.#pairs);
      for (let start = at - 1; start < at + 3; start++) {
        if (this.#triples.has(tripleAt(bytes, start))) found.push(start);
      }
    }
    return found;
  }
}

function skipUnmarked(view: DataView, at: number, pairs: Uint8Array): number {
  for (const last = view.byteLength - 4; at <= last; at += 4) {
    const word = view.getInt32(at, true);
    if (pairs[word & 0xffff]! | pairs[word >>> 16]!) break;
  }
  return at;
}

function tripleAt(bytes: Uint8Array, at: number): number {
  return at < 0 || at + 3 > bytes.length ? 0 : bytes[at]! | bytes[at + 1]! << 8 | bytes[at + 2]! << 16;
}
