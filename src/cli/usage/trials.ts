/** What the commands that run cases share. */
import { InvalidArgumentError, Option } from "commander";
import type { Price } from "../../eval/solver.ts";
import { OWN_RUNTIME, RUNTIME_NAMES } from "../../runtimes/table.ts";
import type { EvalFlags } from "../eval/flags.ts";
import { positiveInteger } from "./shared.ts";

/** Parses a count. */
export function upTo(most: number): (value: string) => number {
  return (value) => {
    if (positiveInteger(value) > most) throw new InvalidArgumentError(`The most is ${most}.`);
    return Number(value);
  };
}

export const repeats = upTo(1_000);

export function runtime(value: string, earlier: EvalFlags["runtime"] = []): EvalFlags["runtime"] {
  const [name, ...model] = value.split(":");
  const known = ([OWN_RUNTIME, ...RUNTIME_NAMES] as const).find((known) => known === name);
  if (known) return [...earlier, { runtime: known, model: model.join(":") || undefined }];
  throw new InvalidArgumentError(
    `The runtimes are ${[OWN_RUNTIME, ...RUNTIME_NAMES].join(", ")}. For another, use --runtime-command.`,
  );
}

function price(value: string, earlier?: Price): Price {
  if (earlier) {
    throw new InvalidArgumentError("A run takes one price. Run each model with its own, then use --compare.");
  }
  const [input = NaN, output = NaN] = /^([\d.]+),([\d.]+)$/.exec(value)?.slice(1).map(Number) ?? [];
  if (input >= 0 && output >= 0) return { input, output };
  throw new InvalidArgumentError("Give the dollars for a million input and output tokens, such as 0.25,2.");
}

export function priceOption(): Option {
  return new Option("--price <in,out>", "dollars for a million tokens, if the provider reports no cost")
    .argParser(price);
}

export function includeSkillsOption(): Option {
  return new Option("--include-skills <source...>", "offer these skills beside the project's")
    .choices(["home", "bundled"]);
}
