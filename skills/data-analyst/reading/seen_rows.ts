import type { Cell } from "./cell.ts";

/** Recognises repeated rows by a 64-bit hash, because a `Set` of their text would outgrow the file. */
export class SeenRows {
  /** Open addressing. A slot is two halves of a hash, and the second half is never 0. */
  private slots = new Int32Array(2048);
  private count = 0;

  /** Whether the row is new. Empty cells do not count, so rows may differ in length. */
  add(cells: Cell[]): boolean {
    let low = 0x811c9dc5 | 0;
    let high = 0x2545f491;
    for (let column = 0; column < cells.length; column++) {
      const text = String(cells[column] ?? "");
      if (text === "") continue;
      for (let index = 0; index <= text.length; index++) {
        const code = index < text.length ? text.charCodeAt(index) : 0x10000 + column;
        low = Math.imul(low ^ code, 0x9e3779b1);
        low ^= low >>> 15;
        high = Math.imul(high ^ code, 0x85ebca6b);
        high ^= high >>> 13;
      }
    }
    if (!insert(this.slots, low, high || 1)) return false;
    if (++this.count > this.slots.length * 0.375) this.grow();
    return true;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(old.length * 2);
    for (let at = 0; at < old.length; at += 2) {
      if (old[at + 1] !== 0) insert(this.slots, old[at]!, old[at + 1]!);
    }
  }
}

function insert(slots: Int32Array, low: number, high: number): boolean {
  const mask = slots.length - 1;
  let at = (low << 1) & mask;
  for (; slots[at + 1] !== 0; at = (at + 2) & mask) {
    if (slots[at] === low && slots[at + 1] === high) return false;
  }
  slots[at] = low;
  slots[at + 1] = high;
  return true;
}
