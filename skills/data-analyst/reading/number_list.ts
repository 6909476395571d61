const BLOCK_BITS = 12;
const BLOCK_SIZE = 1 << BLOCK_BITS;

/** A sparse list of numbers, NaN where unset. It grows by blocks, so it is never copied while it fills. */
export class NumberList {
  private blocks: (Float32Array | Float64Array | undefined)[] = [];

  set(index: number, value: number): void {
    const at = index >> BLOCK_BITS;
    let block = this.blocks[at] ??= new Float32Array(BLOCK_SIZE).fill(NaN);
    // Files with the most cells hold short whole numbers, which fit half the space exactly.
    if (Math.fround(value) !== value && block instanceof Float32Array) {
      block = this.blocks[at] = new Float64Array(block);
    }
    block[index & (BLOCK_SIZE - 1)] = value;
  }

  toArray(length: number): Float64Array {
    const array = new Float64Array(length).fill(NaN);
    this.blocks.forEach((block, at) => {
      if (block) array.set(block.subarray(0, length - at * BLOCK_SIZE), at * BLOCK_SIZE);
    });
    return array;
  }
}
