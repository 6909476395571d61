import assert from "node:assert/strict";
import * as fc from "fast-check";
import { evaluate } from "../../skills/calculator/evaluate.ts";
import { format } from "../../skills/calculator/value.ts";
import { openSkill } from "./harness.js";

const calculate = (expression) => format(evaluate(expression));

function assertResults(table) {
  const results = Object.keys(table).map((expression) => [expression, calculate(expression)]);
  assert.deepEqual(Object.fromEntries(results), table);
}

Deno.test("calculate answers in the sandbox, and reports a fault as an error", async () => {
  await using skill = await openSkill("calculator");
  assert.equal(await skill.text("calculate", { expression: "(2**16 + sqrt(1764)) * 0.5" }), "32789");
  assert.match(await skill.error("calculate", { expression: "1/0" }), /Division by zero/);
});

Deno.test("calculate follows the usual precedence", () =>
  assertResults({
    "2 + 3 * 4": "14",
    "-2**2": "-4",
    "2^3^2": "512",
    "2^-2": "0.25",
    "2(3 + 4)": "14",
    "100 - 100 / 4": "75",
    "17 % 5": "2",
    "17%5": "2",
    "-7 mod 3": "2",
    "5!": "120",
    "1e3 + .5": "1000.5",
  }));

Deno.test("calculate is exact, without float noise", () =>
  assertResults({
    "0.1 + 0.2": "0.3",
    "0.1 + 0.2 - 0.3": "0",
    "1000000.1 - 1000000": "0.1",
    "1/3 * 3": "1",
    "2/3": "0.666666666666667",
    "0.3 mod 0.1": "0",
    "2^100": "1267650600228229401496703205376",
    "12345678901234567890 + 1": "12345678901234567891",
    "123456789 * 987654321": "121932631112635269",
    "round(1.005, 2)": "1.01",
    "round(-2.5)": "-3",
    "round(1234, -2)": "1200",
    "sqrt(2)^2": "2",
    "sqrt(2)^2 - 2": "0",
    "floor(sqrt(3)^2)": "3",
    "sin(pi)": "0",
    "log(1000, 10)": "3",
    "round(1000 * (1 + 0.05/365)^(365*30), 8)": "4481.22868852",
    "exp(50)": "5.18470552858707e+21",
  }));

Deno.test("calculate has the documented functions", () =>
  assertResults({
    "log(e) + ln(1) + log10(100) + log2(8)": "6",
    "sin(30 deg) + cos(60°) + tan(45 degrees)": "2",
    "degrees(asin(1))": "90",
    "min(3, 1, 2)": "1",
    "max(100,200)": "200",
    "mean(1, 2, 6) + median(4, 1, 3, 2) + sum(1, 2)": "8.5",
    "abs(-2) + ceil(-1.5) + floor(-1.5)": "-1",
    "gcd(12, 18) + lcm(4, 6)": "18",
    "combinations(52, 5)": "2598960",
    "permutations(5, 2)": "20",
    "(-8)^(1/3)": "-2",
  }));

Deno.test("calculate reads what people type", () =>
  assertResults({
    "15% of $80": "12",
    "80 + 15%": "92",
    "80 - 15% - 5": "63",
    "10% + 5 % + 1%": "0.16",
    "17 % -5": "-3",
    "200 * (1 + 5%)^2": "220.5",
    "80 * 15% + 5": "17",
    "3 × 4 ÷ 2 − 1 =": "5",
    "12 x 12": "144",
    "√16 + 3²": "13",
    "Math.SQRT(９)": "3",
    "round(2π, 2)": "6.28",
    "2½ * 2": "5",
  }));

Deno.test("calculate names the cause of a fault", () => {
  const faults = {
    "1 / (3 - 3)": /Division by zero/,
    "5 mod 0": /Division by zero/,
    "0^-1": /Division by zero/,
    "9^9^9": /Overflow/,
    "1000000000!": /Overflow/,
    "1e400": /Overflow/,
    "0.1^400": /Underflow/,
    "sqrt(-4)": /not negative, but got -4/,
    "(-4)^0.5": /not a real number/,
    "log(0)": /above 0/,
    "tan(90 deg)": /undefined/,
    "1,000 + 5": /1,000 is ambiguous/,
    "2,5 * 2": /2,5 is ambiguous/,
    "sqrt(1,764)": /1,764 is ambiguous/,
    "max(12,500, 950)": /12,500 is ambiguous/,
    "1.000.000 / 2": /1.000.000 is ambiguous/,
    "1 000 + 1": /1 000 is ambiguous/,
    "(1 + 2": /Cannot read "\(1 \+ 2"/,
    "5 apples": /Unknown name "apples"/,
    "sqrt(1, 2)": /sqrt takes 1 argument, but got 2/,
    " ": /empty/,
    ["1+".repeat(1000) + "1"]: /limited to 2000 characters/,
  };
  for (const [expression, message] of Object.entries(faults)) {
    assert.throws(() => calculate(expression), message, expression);
  }
});

Deno.test("calculate runs nothing but arithmetic", () => {
  for (
    const code of [
      "a = 1",
      "[1, 2]",
      "evaluate(1)",
      "constructor(1)",
      "pi.constructor",
      "true",
      "1 or 2",
      "1; 2",
    ]
  ) {
    assert.throws(() => calculate(code), /not supported|Unknown name|only arithmetic/, code);
  }
});

Deno.test("calculate agrees with BigInt on whole numbers of any length", () => {
  const whole = fc.bigInt({ min: -(10n ** 40n), max: 10n ** 40n });
  fc.assert(
    fc.property(
      whole,
      whole,
      whole,
      (a, b, c) => assert.equal(calculate(`${a} * ${b} - ${c}`), `${a * b - c}`),
    ),
    { seed: 1 },
  );
});
