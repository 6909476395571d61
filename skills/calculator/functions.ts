import { add, divide, floor, modulo, multiply, negate, power, round, subtract } from "./arithmetic.ts";
import {
  checked,
  cleaned,
  format,
  fraction,
  greatestDivisor,
  isExact,
  toFloat,
  type Value,
} from "./value.ts";

export interface MathFunction {
  least: number;
  most: number;
  apply(...values: Value[]): Value;
}

const taking = (least: number, most: number, apply: MathFunction["apply"]): MathFunction => ({
  least,
  most,
  apply,
});
const unary = (apply: (value: Value) => Value): MathFunction => taking(1, 1, apply);
const ofMany = (apply: (values: Value[]) => Value): MathFunction =>
  taking(1, Infinity, (...values) => apply(values));

/** A function of floats, which is defined where `allows` says. */
function real(apply: (x: number) => number, needs = "", allows = (_: number): boolean => true): MathFunction {
  return unary((value) => {
    const x = toFloat(value);
    if (!allows(x)) throw new Error(`${needs}, but got ${format(value)}.`);
    return checked(apply(x));
  });
}

const logarithm = (apply: (x: number) => number): MathFunction =>
  real(apply, "A logarithm needs a number above 0", (x) => x > 0);
const arc = (apply: (x: number) => number): MathFunction =>
  real(apply, "asin and acos need a number from -1 to 1", (x) => Math.abs(x) <= 1);

/** No float is exactly pi, so sin(pi) would otherwise be 1.2e-16. */
function snapped(apply: (angle: number) => number): (angle: number) => number {
  return (angle) => Math.abs(apply(angle)) < Math.min(1e-9, Math.abs(angle) * 1e-15) ? 0 : apply(angle);
}

function whole(value: Value, least = 0n): bigint {
  const clean = cleaned(value);
  if (isExact(clean) && clean.bottom === 1n && clean.top >= least && (isExact(value) || value < 1e15)) {
    return clean.top;
  }
  throw new Error(`Expected a whole number from ${least} up, but got ${format(value)}.`);
}

/** The product of `factor(1)` to `factor(count)`. Overflow ends it long before a huge count would. */
function product(count: bigint, factor: (step: bigint) => Value): Value {
  let result = fraction(1n);
  for (let step = 1n; step <= count; step++) result = multiply(result, factor(step));
  return result;
}

function combinations(from: Value, chosen: Value): Value {
  const [n, k] = [whole(from), whole(chosen)];
  return k > n ? fraction(0n) : product(k < n - k ? k : n - k, (step) => fraction(n + 1n - step, step));
}

function permutations(from: Value, chosen: Value): Value {
  const [n, k] = [whole(from), whole(chosen)];
  return k > n ? fraction(0n) : product(k, (step) => fraction(n + 1n - step));
}

const ascending = (values: Value[]): Value[] => values.toSorted((a, b) => toFloat(subtract(a, b)));
const mean = (values: Value[]): Value => divide(values.reduce(add), fraction(BigInt(values.length)));
const gcd = (a: Value, b: Value): Value => fraction(greatestDivisor(whole(a, 1n), whole(b, 1n)));
const ln = logarithm(Math.log);

export const FUNCTIONS = new Map<string, MathFunction>(Object.entries({
  sqrt: real(Math.sqrt, "A square root needs a number that is not negative", (x) => x >= 0),
  cbrt: real(Math.cbrt),
  pow: taking(2, 2, power),
  exp: real(Math.exp),
  ln,
  log: taking(
    1,
    2,
    (value, base?: Value) => base === undefined ? ln.apply(value) : divide(ln.apply(value), ln.apply(base)),
  ),
  log10: logarithm(Math.log10),
  log2: logarithm(Math.log2),
  sin: real(snapped(Math.sin)),
  cos: real(snapped(Math.cos)),
  tan: real(snapped(Math.tan), "tan is undefined at right angles", (angle) => snapped(Math.cos)(angle) !== 0),
  asin: arc(Math.asin),
  acos: arc(Math.acos),
  atan: real(Math.atan),
  atan2: taking(2, 2, (y, x) => Math.atan2(toFloat(y), toFloat(x))),
  sinh: real(Math.sinh),
  cosh: real(Math.cosh),
  tanh: real(Math.tanh),
  radians: real((angle) => angle * Math.PI / 180),
  degrees: real((angle) => angle * 180 / Math.PI),
  abs: unary((value) => toFloat(value) < 0 ? negate(value) : value),
  round: taking(1, 2, round),
  floor: unary(floor),
  ceil: unary((value) => negate(floor(negate(value)))),
  mod: taking(2, 2, modulo),
  min: ofMany((values) => ascending(values)[0]!),
  max: ofMany((values) => ascending(values).at(-1)!),
  sum: ofMany((values) => values.reduce(add)),
  mean: ofMany(mean),
  median: ofMany((values) =>
    mean(ascending(values).slice((values.length - 1) >> 1, (values.length >> 1) + 1))
  ),
  gcd: ofMany((values) => values.reduce(gcd)),
  lcm: ofMany((values) => values.reduce((a, b) => multiply(a, divide(b, gcd(a, b))))),
  factorial: unary((value) => permutations(value, value)),
  combinations: taking(2, 2, combinations),
  permutations: taking(2, 2, permutations),
}));
