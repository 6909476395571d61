/** In lowest terms, with a positive denominator. */
export interface Fraction {
  top: bigint;
  bottom: bigint;
}

/** A fraction while the result is exact, and a float once a root, logarithm or angle has made it approximate. */
export type Value = Fraction | number;

const LARGEST_PART = 10n ** 308n;
const MOST_EXACT_DECIMALS = 20;
/** A float's last digit or two is noise. */
const RELIABLE_DIGITS = 15;

export const isExact = (value: Value): value is Fraction => typeof value !== "number";
export const magnitude = (whole: bigint): bigint => whole < 0n ? -whole : whole;

export function greatestDivisor(a: bigint, b: bigint): bigint {
  while (b !== 0n) [a, b] = [b, a % b];
  return magnitude(a);
}

export function fraction(top: bigint, bottom = 1n): Value {
  const divisor = greatestDivisor(top, bottom) * (bottom < 0n ? -1n : 1n);
  const exact = { top: top / divisor, bottom: bottom / divisor };
  return magnitude(exact.top) > LARGEST_PART || exact.bottom > LARGEST_PART
    ? checked(toFloat(exact), true)
    : exact;
}

/** `isNonZero`: the true result is not 0, so a 0 has underflowed. */
export function checked(float: number, isNonZero = false): number {
  if (Number.isNaN(float)) throw new Error("The result is not a real number.");
  if (!Number.isFinite(float)) throw new Error("Overflow: a value is too large. The limit is about 1.8e308.");
  if (isNonZero && float === 0) {
    throw new Error("Underflow: a value is too small. The limit is about 5e-324.");
  }
  return float;
}

export function fromDecimal(text: string): Value {
  const [digits = "", exponent = "0"] = text.toLowerCase().split("e");
  if (checked(Number(text), /[1-9]/.test(digits)) === 0) return fraction(0n);
  const [whole, decimals = ""] = digits.split(".");
  return scaled(BigInt(whole + decimals), Number(exponent) - decimals.length);
}

/** `whole` times a power of ten. */
export function scaled(whole: bigint, exponent: number): Value {
  const power = 10n ** BigInt(Math.abs(exponent));
  return exponent < 0 ? fraction(whole, power) : fraction(whole * power);
}

export function toFloat(value: Value): number {
  if (!isExact(value)) return value;
  // Either part alone may be beyond a float, so the division is done in decimal.
  const shift = String(value.bottom).length + 25;
  return Number(`${value.top * 10n ** BigInt(shift) / value.bottom}e-${shift}`);
}

/** Without a float's noise, so that floor(sqrt(3)^2) is 3. */
export function cleaned(value: Value): Value {
  return isExact(value) ? value : fromDecimal(value.toPrecision(RELIABLE_DIGITS));
}

export function format(value: Value): string {
  if (isExact(value) && 10n ** BigInt(MOST_EXACT_DECIMALS) % value.bottom === 0n) {
    const { top, bottom } = value;
    const decimals = String(magnitude(top) % bottom * 10n ** BigInt(MOST_EXACT_DECIMALS) / bottom)
      .padStart(MOST_EXACT_DECIMALS, "0");
    return `${top < 0n ? "-" : ""}${magnitude(top) / bottom}${`.${decimals}`.replace(/\.?0*$/, "")}`;
  }
  const shown = Number(toFloat(value).toPrecision(RELIABLE_DIGITS));
  // Written out, the zeros of a large approximate number would pass for exact digits.
  return Math.abs(shown) >= 10 ** RELIABLE_DIGITS ? shown.toExponential() : String(shown);
}
