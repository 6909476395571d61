import {
  checked,
  cleaned,
  format,
  fraction,
  isExact,
  magnitude,
  scaled,
  toFloat,
  type Value,
} from "./value.ts";

/** Beyond this many digits a power is worked out in floats. */
const MOST_POWER_DIGITS = 2000;

export function negate(value: Value): Value {
  return isExact(value) ? fraction(-value.top, value.bottom) : -value;
}

export function add(a: Value, b: Value): Value {
  if (isExact(a) && isExact(b)) return fraction(a.top * b.bottom + b.top * a.bottom, a.bottom * b.bottom);
  const [x, y] = [toFloat(a), toFloat(b)];
  const sum = checked(x + y);
  if (Math.abs(sum) >= Math.abs(x) / 10) return sum;
  // When the leading digits cancel, what lay beyond the fifteenth must not move up into view.
  const digits = 15 - Math.ceil(Math.log10(Math.abs(x / sum)));
  return digits >= 1 ? Number(sum.toPrecision(digits)) : 0;
}

export function subtract(a: Value, b: Value): Value {
  return add(a, negate(b));
}

export function multiply(a: Value, b: Value): Value {
  if (isExact(a) && isExact(b)) return fraction(a.top * b.top, a.bottom * b.bottom);
  const [x, y] = [toFloat(a), toFloat(b)];
  return checked(x * y, x !== 0 && y !== 0);
}

export function divide(a: Value, b: Value): Value {
  const [x, y] = [toFloat(a), toFloat(b)];
  if (y === 0) throw new Error("Division by zero has no result.");
  return isExact(a) && isExact(b) ? fraction(a.top * b.bottom, a.bottom * b.top) : checked(x / y, x !== 0);
}

/** Takes the sign of the divisor, as in spreadsheets. */
export function modulo(a: Value, b: Value): Value {
  const quotient = divide(a, b);
  if (!isExact(quotient) && Math.abs(quotient) >= 1e14) {
    throw new Error("The number is too large for an exact remainder.");
  }
  return subtract(a, multiply(b, floor(quotient)));
}

export function power(base: Value, exponent: Value): Value {
  const [x, y] = [toFloat(base), toFloat(exponent)];
  if (y < 0 && x === 0) return divide(1, 0);
  if (isExact(base) && isExact(exponent) && exponent.bottom === 1n) {
    const digits = String(magnitude(base.top) + base.bottom).length * Math.abs(y);
    const [top, bottom] = y < 0 ? [base.bottom, base.top] : [base.top, base.bottom];
    if (digits <= MOST_POWER_DIGITS) {
      return fraction(top ** magnitude(exponent.top), bottom ** magnitude(exponent.top));
    }
    // Compound interest: rounding 1 + rate to a float would cost digits with every period.
    if (Math.abs(x - 1) < 0.5) {
      return checked(Math.exp(y * Math.log1p(toFloat(subtract(base, fraction(1n))))), true);
    }
  }
  if (x >= 0 || Number.isInteger(y)) return checked(x ** y, x !== 0);
  if (isExact(exponent) && exponent.bottom % 2n === 1n) {
    return checked((exponent.top % 2n ? -1 : 1) * (-x) ** y);
  }
  throw new Error(`${format(base)} to the power ${format(exponent)} is not a real number.`);
}

export function floor(value: Value): Value {
  const clean = cleaned(value);
  if (!isExact(clean)) return Math.floor(clean);
  const whole = clean.top / clean.bottom - (clean.top % clean.bottom < 0n ? 1n : 0n);
  return isExact(value) || Math.abs(value) < 1e15 ? fraction(whole) : value;
}

/** Halves go away from zero. */
export function round(value: Value, places: Value = 0): Value {
  const digits = toFloat(places);
  if (!Number.isInteger(digits) || Math.abs(digits) > 20) {
    throw new Error("round takes a number and then up to 20 decimal places, as in round(1234.567, 2).");
  }
  if (toFloat(value) < 0) return negate(round(negate(value), places));
  const scale = scaled(1n, digits);
  return divide(floor(add(multiply(value, scale), fraction(1n, 2n))), scale);
}
