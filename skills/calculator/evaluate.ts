// @ts-types="mathjs"
import {
  type ConstantNode,
  type FunctionNode,
  type MathNode,
  type OperatorNode,
  type ParenthesisNode,
  parse,
  type SymbolNode,
} from "mathjs/number";
import { add, divide, modulo, multiply, negate, power, subtract } from "./arithmetic.ts";
import { FUNCTIONS } from "./functions.ts";
import { normalise } from "./notation.ts";
import { fraction, fromDecimal, type Value } from "./value.ts";

const CONSTANTS = new Map(
  Object.entries({ pi: Math.PI, e: Math.E, tau: 2 * Math.PI, deg: Math.PI / 180, rad: 1 }),
);
const OPERATORS = new Map<string, (...values: Value[]) => Value>(Object.entries({
  add,
  subtract,
  multiply,
  divide,
  mod: modulo,
  pow: power,
  unaryMinus: negate,
  unaryPlus: (value: Value) => value,
  ctranspose: (value: Value) => divide(value, fraction(100n)),
  factorial: FUNCTIONS.get("factorial")!.apply,
}));
const LITERAL = /(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?/g;
/** The parser takes the % of 15% - 5 for a remainder, so a percent sign becomes its postfix operator, ctranspose. */
const PERCENT = /(?<! )%(?! ?[\w(.])| %(?! ?-?[\w(.])/g;
const EXAMPLE = "Give only arithmetic, as in (12.5 + 3) * sqrt(16).";

/** mathjs only parses. The tree is walked here, so that nothing but arithmetic can run. */
export function evaluate(expression: string): Value {
  const text = normalise(expression);
  const stray = /[^a-z\d .,()+\-*/^%!]|\b0[xbo]\w*|\/\//u.exec(text);
  if (stray) throw new Error(`${JSON.stringify(stray[0])} is not supported. ${EXAMPLE}`);
  // The parser would round long numbers, so it is given their places in a list.
  const literals: string[] = [];
  const prepared = text.replace(PERCENT, "'").replace(LITERAL, (literal) => `${literals.push(literal) - 1} `);
  const tree = parseOrExplain(text, prepared);

  function walk(node: MathNode): Value {
    switch (node.type) {
      case "ConstantNode":
        return fromDecimal(literals[(node as ConstantNode).value] ?? unknown(String(node)));
      case "SymbolNode":
        return CONSTANTS.get((node as SymbolNode).name) ?? unknown((node as SymbolNode).name);
      case "ParenthesisNode":
        return walk((node as ParenthesisNode).content);
      case "OperatorNode": {
        const { fn, op, args } = node as OperatorNode;
        const values = args.map(walk);
        // As on a pocket calculator, 80 + 15% adds 15% of 80.
        if (["add", "subtract"].includes(fn) && isPercentage(args[1]!) && !isPercentage(args[0]!)) {
          values[1] = multiply(values[0]!, values[1]!);
        }
        return (OPERATORS.get(fn) ?? unknown(op))(...values);
      }
      case "FunctionNode":
        return call(String((node as FunctionNode).fn), (node as FunctionNode).args.map(walk));
      default:
        throw new Error(EXAMPLE);
    }
  }
  return walk(tree);
}

function isPercentage(node: MathNode): boolean {
  const { fn, args } = node as OperatorNode;
  return fn === "ctranspose" || (["add", "subtract"].includes(fn) && args.every(isPercentage));
}

function parseOrExplain(text: string, prepared: string): MathNode {
  try {
    // The text as typed goes first, so that an error quotes its numbers.
    parse(text);
    return parse(prepared);
  } catch (error) {
    throw new Error(`Cannot read ${JSON.stringify(text)}: ${(error as Error).message}. ${EXAMPLE}`);
  }
}

function call(name: string, values: Value[]): Value {
  const { least, most, apply } = FUNCTIONS.get(name) ?? unknown(name);
  if (values.length >= least && values.length <= most) return apply(...values);
  const wanted = least === most ? least : most === Infinity ? `${least} or more` : `${least} or ${most}`;
  throw new Error(`${name} takes ${wanted} argument${most > 1 ? "s" : ""}, but got ${values.length}.`);
}

function unknown(name: string): never {
  if (FUNCTIONS.has(name)) throw new Error(`${name} needs brackets, as in ${name}(2).`);
  throw new Error(
    `Unknown name ${JSON.stringify(name)}. Leave out words, units and variables. ` +
      `The constants are pi and e, and the functions are ${[...FUNCTIONS.keys()].join(", ")}.`,
  );
}
