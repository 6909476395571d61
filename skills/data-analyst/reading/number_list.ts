const BLOCK_SIZE = 4096;
/** Stands for NaN in a packed block. */
const UNSET = -32768;

/** Numbers set in ascending order of index, NaN where skipped. It grows by blocks, so it is never copied. */
export class NumberList {
  private closed: { start: number; block: Int16Array | Float64Array }[] = [];
  private open?: Float64Array;
  private start = 0;

  set(index: number, value: number): void {
    if (!this.open || index >= this.start + BLOCK_SIZE) {
      if (this.open) this.closed.push({ start: this.start, block: pack(this.open) });
      this.open = (this.open ?? new Float64Array(BLOCK_SIZE)).fill(NaN);
      this.start = index;
    }
    this.open[index - this.start] = value;
  }

  toArray(length: number): Float64Array {
    const array = new Float64Array(length).fill(NaN);
    for (const { start, block } of this.closed) {
      if (block instanceof Float64Array) array.set(block, start);
      else for (let at = 0; at < BLOCK_SIZE; at++) if (block[at] !== UNSET) array[start + at] = block[at]!;
    }
    if (this.open) array.set(this.open.subarray(0, length - this.start), this.start);
    return array;
  }
}

/** A copy. The files with the most cells hold short whole numbers, which fit a quarter of the space. */
function pack(block: Float64Array): Int16Array | Float64Array {
  const packed = new Int16Array(BLOCK_SIZE);
  for (let at = 0; at < BLOCK_SIZE; at++) {
    const value = block[at]!;
    if (Number.isNaN(value)) packed[at] = UNSET;
    else if (Number.isInteger(value) && Math.abs(value) < -UNSET) packed[at] = value;
    else return block.slice();
  }
  return packed;
}
