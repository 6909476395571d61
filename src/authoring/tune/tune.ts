import { ModelError } from "../../model/model.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { counted } from "../../support/numbers.ts";
import { neighboursOf } from "../neighbours.ts";
import type { Writer } from "../writer.ts";
import { Bench, type BenchOptions, type Outcome, type Variant } from "./bench.ts";
import { propose } from "./propose.ts";
import { type Parts, type Query, split } from "./queries.ts";
import { whyInvalid } from "./validity.ts";
import {
  compare,
  type Comparison,
  FEWEST_HELD_OUT,
  type Score,
  scoreOf,
  type Tally,
  tallyOf,
} from "./verdict.ts";

const NEIGHBOURS_SHOWN = 3;
/** How far down a query's ranking the skill is looked for. */
const RANKING_DEPTH = 50;

const LOPSIDED = "It gains on one kind of query by losing the other.";

export interface TuneOptions extends BenchOptions {
  queries: Query[];
  writer: Writer;
  /** The most descriptions to try. */
  candidates: number;
  /** The most queries of other skills to try with each. */
  neighbourQueries: number;
  onCandidate?: (candidate: Candidate, number: number) => void;
}

export interface Candidate {
  description: string | null;
  /** `leads`: it was the best so far. */
  fate: "leads" | "unusable" | "repeated" | "invalid" | "no_better" | "takes_queries";
  reason?: string;
  /** On the part for choosing. It was chosen on these, so they flatter it. */
  choice?: Tally;
}

export interface Tuning {
  parts: Record<keyof Parts, number>;
  /** The original's, on the part for choosing. */
  choice: Tally;
  candidates: Candidate[];
  /** Why the search ended. */
  ending: "tried_all" | "no_failures" | "cost";
  /** The description that won the choice, and how it compares on the held-out part. */
  best?: Comparison & { description: string; neighbourQueries: number };
  /** On the held-out part. */
  original: Score;
  /** How many the datasets have. */
  neighbourQueries: number;
  trials: number;
}

/** Searches for a better description on two parts of the queries, and measures the winner once on the third. */
export async function tune(options: TuneOptions): Promise<Tuning> {
  const { skill, queries, writer, onCandidate } = options;
  const parts = split(queries);
  const theirs = queries.filter(({ label }) => label === "neighbour");
  requireEnough(parts, theirs, skill);
  using bench = new Bench(options);
  const original = bench.variant(skill.description);
  const choice = await bench.outcomes(original, parts.choose);
  if (tallyOf(choice).of === 0) {
    throw new ModelError(
      "bad_reply",
      "Every run was cut short before it showed a choice, so nothing can be concluded.",
    );
  }
  const requests = parts.propose.filter(({ label }) => label === "trigger").map(({ prompt }) => prompt);
  const neighbours = await neighboursOf(skill, requests, original.catalogue!, NEIGHBOURS_SHOWN);
  const guarded = Math.min(theirs.length, options.neighbourQueries);
  const candidates: Candidate[] = [];
  const taken: Outcome[] = [];
  let best = original;

  async function attempt(description?: string): Promise<Candidate> {
    if (description === undefined) return { description: null, fate: "unusable" };
    if ([original, ...candidates].some((earlier) => earlier.description === description)) {
      return { description, fate: "repeated" };
    }
    const variant = bench.variant(description);
    const reason = await whyInvalid(variant, original, neighbours);
    if (reason) return { description, fate: "invalid", reason };
    const outcomes = await bench.outcomes(variant, parts.choose);
    const { before, after, isLopsided } = compare(await bench.outcomes(best, parts.choose), outcomes);
    const tried = { description, choice: tallyOf(outcomes) };
    if (after.right <= before.right) return { ...tried, fate: "no_better" };
    if (isLopsided) return { ...tried, fate: "no_better", reason: LOPSIDED };
    const lost = await takenBy(variant, original, await mostAtRisk(theirs, variant, skill, guarded), bench);
    if (lost.length > 0) {
      taken.push(...lost.filter(({ query }) => !taken.some((earlier) => earlier.query === query)));
      const owners = [...new Set(lost.map(({ query }) => query.meantFor ?? "those that need no skill"))].join(
        ", ",
      );
      return {
        ...tried,
        fate: "takes_queries",
        reason: `It takes ${counted(lost.length, "request")} from ${owners}.`,
      };
    }
    best = variant;
    return { ...tried, fate: "leads" };
  }

  /** The report is what the money is for, so the search leaves enough for it. */
  function canAffordAnother(): boolean {
    const { budget, run: { repeat = 1 } } = options;
    const trials = parts.propose.length + parts.choose.length + guarded + 2 * parts.heldOut.length;
    return budget.left >= trials * repeat * budget.spent / bench.trials;
  }

  async function search(): Promise<Tuning["ending"]> {
    const hasFailures = (outcomes: Outcome[]): boolean => outcomes.some(({ right = 1 }) => right < 1);
    while (candidates.length < options.candidates) {
      // With none on the part for choosing, nothing could beat it.
      if (!hasFailures(await bench.outcomes(best, parts.choose))) return "no_failures";
      if (!canAffordAnother()) return "cost";
      const outcomes = await bench.outcomes(best, parts.propose);
      const rejected = candidates.flatMap(({ description, fate, reason = "" }) =>
        description && fate !== "leads" ? `${reason} ${JSON.stringify(description)}`.trim() : []
      );
      const brief = { skill, neighbours, current: best.description, outcomes, taken, rejected };
      const candidate = await attempt(await propose(writer, brief));
      onCandidate?.(candidate, candidates.length + 1);
      candidates.push(candidate);
    }
    return "tried_all";
  }

  const ending = await search();
  const before = await bench.outcomes(original, parts.heldOut);
  const comparison = best === original
    ? undefined
    : compare(before, await bench.outcomes(best, parts.heldOut));
  return {
    parts: { propose: parts.propose.length, choose: parts.choose.length, heldOut: parts.heldOut.length },
    choice: tallyOf(choice),
    candidates,
    ending,
    best: comparison && { ...comparison, description: best.description, neighbourQueries: guarded },
    original: scoreOf(before),
    neighbourQueries: theirs.length,
    trials: bench.trials,
  };
}

function requireEnough(parts: Parts, theirs: Query[], { name }: Skill): void {
  const count = (label: Query["label"]): number =>
    Object.values(parts).flat().filter((query) => query.label === label).length;
  const has = (part: Query[], label: Query["label"]): boolean => part.some((query) => query.label === label);
  // With nothing that must stay out, "use this for everything" would win.
  const isChecked = has(parts.choose, "near_miss") || theirs.length > 0;
  if (has(parts.choose, "trigger") && isChecked && parts.heldOut.length >= FEWEST_HELD_OUT) return;
  throw new InputError(
    `${name} has too few queries to tell a gain from noise: ${count("trigger")} that should load it and ${
      count("near_miss")
    } that should not. It takes 10, with 4 of each kind (or, for the second, a query of another skill), and 60 serve far better. "agent skills draft" writes them.`,
  );
}

/** The other skills' queries for which the router ranks this description highest. */
async function mostAtRisk(
  theirs: Query[],
  { catalogue }: Variant,
  skill: Skill,
  count: number,
): Promise<Query[]> {
  if (theirs.length <= count) return theirs;
  const risks = new Map<Query, number>();
  for (const query of theirs) {
    const matches = await catalogue!.router.search(query.prompt, RANKING_DEPTH);
    const own = matches.find((match) => match.skill.name === skill.name);
    risks.set(query, own ? own.score / matches[0]!.score : 0);
  }
  return theirs.toSorted((a, b) => risks.get(b)! - risks.get(a)!).slice(0, count);
}

/** The queries that the candidate draws to the skill and the original did not. Only these need the original's run. */
async function takenBy(
  candidate: Variant,
  original: Variant,
  theirs: Query[],
  bench: Bench,
): Promise<Outcome[]> {
  const doubtful = (await bench.outcomes(candidate, theirs)).filter(({ right }) => right !== 1);
  const before = await bench.outcomes(original, doubtful.map(({ query }) => query));
  // A run that cannot tell is no proof that the query is safe, unless the original's could not either.
  return doubtful.filter(({ right }, at) => {
    const earlier = before[at]!.right;
    return right === undefined ? (earlier ?? 0) > 0 : right < (earlier ?? 1);
  });
}
