/** Checks that a trial stayed within a limit of time, calls, tokens or money. */
import { Type } from "@sinclair/typebox";
import { dollars } from "../../support/numbers.ts";
import { option } from "../../support/options.ts";
import { Count, definerOf, skipped, verdict } from "./evaluator.ts";

/** The form in which pydantic writes a timedelta, such as PT1M30S. */
const ISO_DURATION = /^P(?=.*\d)(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$/;

export function toSeconds(duration: number | string): number {
  if (typeof duration === "number") return duration;
  const parts = ISO_DURATION.exec(duration)!.slice(1);
  return [86_400, 3_600, 60, 1].reduce((sum, unit, index) => sum + unit * Number(parts[index] ?? 0), 0);
}

const defineBudget = definerOf("budget", "usage");

export const BUDGETS = [
  defineBudget("MaxDuration", {
    description: "The case took at most this long, not counting waits for the provider's rate limit.",
    parameters: {
      seconds: Type.Union([
        Type.Number({ minimum: 0 }),
        Type.String({ pattern: ISO_DURATION.source, title: "a duration such as PT1M30S" }),
      ], { description: "Give the seconds, as in `MaxDuration: 30`." }),
    },
    evaluate({ seconds }, { trace }) {
      const taken = trace.duration_ms / 1000;
      const limit = toSeconds(seconds);
      return verdict(taken <= limit, `took ${Number(taken.toPrecision(3))} s; the limit is ${limit} s`);
    },
  }),
  defineBudget("MaxModelRequests", {
    description: "The model was called at most this many times.",
    parameters: { max_requests: Count },
    evaluate({ max_requests }, { trace: { model_requests: requests, runtime } }) {
      if (runtime && requests === 0) return skipped("the runtime does not report its calls of the model");
      return verdict(requests <= max_requests, `model requests: ${requests}; the limit is ${max_requests}`);
    },
  }),
  defineBudget("MaxTokens", {
    description: "Input and output together took at most this many tokens.",
    parameters: { max_tokens: Count },
    evaluate({ max_tokens }, { trace: { usage } }) {
      const tokens = usage.input_tokens + usage.output_tokens;
      if (tokens === 0) return skipped("the provider reports no token counts");
      return verdict(tokens <= max_tokens, `${tokens} tokens; the limit is ${max_tokens}`);
    },
  }),
  defineBudget("MaxSkillTokens", {
    description: "The instructions and files of skills took at most this many tokens.",
    parameters: { max_tokens: Count },
    evaluate({ max_tokens }, { trace: { disclosure } }) {
      const tokens = disclosure.instructions + disclosure.files;
      return verdict(tokens <= max_tokens, `${tokens} skill tokens; the limit is ${max_tokens}`);
    },
  }),
  defineBudget("MaxCost", {
    description: "The case cost at most this many US dollars, not counting the judge.",
    parameters: { max_cost: Type.Number({ minimum: 0 }) },
    evaluate({ max_cost }, { trace: { usage: { cost } } }) {
      return cost === undefined
        ? skipped(`the provider reports no cost for a call; pass ${option("price")}`)
        : verdict(cost <= max_cost, `cost ${dollars(cost)}; the limit is ${dollars(max_cost)}`);
    },
  }),
];
