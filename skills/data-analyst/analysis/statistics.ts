/** NaN stands for a missing value in every list here, and for a figure that the data cannot give. */

export interface Summary {
  count: number;
  sum: number;
  mean: number;
  median: number;
  std: number;
  min: number;
  q1: number;
  q3: number;
  max: number;
}

export function sortedPresent(values: Float64Array, space = new Float64Array(values.length)): Float64Array {
  space.set(values);
  // Typed arrays sort NaN last.
  const sorted = space.sort();
  return sorted.subarray(0, sorted.findLastIndex((value) => !Number.isNaN(value)) + 1);
}

/** Linear interpolation between ranks, as in NumPy and a spreadsheet's QUARTILE.INC. */
export function quantile(sorted: Float64Array, fraction: number): number {
  const rank = (sorted.length - 1) * fraction;
  const below = sorted[Math.floor(rank)] ?? NaN;
  return below + ((sorted[Math.ceil(rank)] ?? NaN) - below) * (rank % 1);
}

/** Neumaier's compensated sum, so that a million prices still add up to the cent. */
export function sumOf(values: Float64Array): number {
  let sum = 0;
  let lost = 0;
  for (let index = 0; index < values.length; index++) {
    const value = values[index]!;
    if (Number.isNaN(value)) continue;
    const next = sum + value;
    lost += Math.abs(sum) >= Math.abs(value) ? sum - next + value : value - next + sum;
    sum = next;
  }
  return sum + lost;
}

export function extent(values: Float64Array | number[]): [number, number] {
  let min = Infinity;
  let max = -Infinity;
  for (let index = 0; index < values.length; index++) {
    const value = values[index]!;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return [min, max];
}

export function summarise(sorted: Float64Array): Summary {
  const count = sorted.length;
  const sum = count > 0 ? sumOf(sorted) : NaN;
  const mean = sum / count;
  const [min, q1, median, q3, max] = [0, 0.25, 0.5, 0.75, 1].map((at) => quantile(sorted, at));
  let squares = 0;
  if (min !== max) { for (let index = 0; index < count; index++) squares += (sorted[index]! - mean) ** 2; }
  const std = count > 1 ? Math.sqrt(squares / (count - 1)) : NaN;
  return { count, sum, mean, median: median!, std, min: min!, q1: q1!, q3: q3!, max: max! };
}

/** Tukey's fences. `extremes` are the five outliers furthest beyond them. */
export function findOutliers(
  sorted: Float64Array,
  { q1, q3 }: Summary,
): { count: number; low: number; high: number; extremes: number[] } {
  const [low, high] = [q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1)];
  const below = sorted.subarray(0, sorted.findIndex((value) => value >= low));
  const above = sorted.subarray(sorted.findLastIndex((value) => value <= high) + 1);
  const distance = (value: number): number => Math.max(low - value, value - high);
  const extremes = [...below.subarray(0, 5), ...above.subarray(-5)].sort((a, b) => distance(b) - distance(a));
  return { count: below.length + above.length, low, high, extremes: extremes.slice(0, 5) };
}

/** Least squares and Pearson's r, over the rows that have both values. */
export function fitLine(xs: Float64Array, ys: Float64Array): { pairs: number; slope: number; r: number } {
  // Measuring from the first pair keeps the digits of large values such as dates, and keeps a constant exactly flat.
  const origin = xs.findIndex((x, row) => !Number.isNaN(x + ys[row]!));
  const [x0, y0] = [xs[origin] ?? NaN, ys[origin] ?? NaN];
  let pairs = 0, sumX = 0, sumY = 0, sumXX = 0, sumXY = 0, sumYY = 0;
  for (let row = 0; row < xs.length; row++) {
    const x = xs[row]! - x0;
    const y = ys[row]! - y0;
    if (Number.isNaN(x + y)) continue;
    pairs++;
    sumX += x;
    sumY += y;
    sumXX += x * x;
    sumXY += x * y;
    sumYY += y * y;
  }
  const xx = sumXX - sumX * sumX / pairs;
  const xy = sumXY - sumX * sumY / pairs;
  const yy = sumYY - sumY * sumY / pairs;
  return { pairs, slope: xy / xx, r: Math.max(-1, Math.min(1, xy / Math.sqrt(xx) / Math.sqrt(yy))) };
}

/** Six decimals, or six significant digits if that is more. `null` where there is no figure. */
export function rounded(value: number): number | null {
  if (!Number.isFinite(value)) return null;
  if (Number.isSafeInteger(value)) return value + 0;
  const wholeDigits = Math.max(0, Math.floor(Math.log10(Math.abs(value))) + 1);
  return Number(value.toPrecision(Math.min(15, wholeDigits + 6)));
}

export function roundAll<Key extends string>(figures: Record<Key, number>): Record<Key, number | null> {
  const entries = Object.entries<number>(figures).map(([key, value]) => [key, rounded(value)]);
  return Object.fromEntries(entries);
}
