/** Searches for a better description on the `propose` and `choose` queries, and tests the winner on `heldOut`. */
import { Type } from "@sinclair/typebox";
import type { Budget } from "../../eval/run/limits.ts";
import { ModelError } from "../../model/model.ts";
import type { Skill } from "../../skill/skill.ts";
import { CLOSED } from "../../support/json_schema.ts";
import { counted } from "../../support/numbers.ts";
import { validate } from "../../validate/validate.ts";
import { neighboursOf } from "../skill.ts";
import { bullets, type Writer } from "../writer.ts";
import { type Parts, type Query, split } from "./queries.ts";
import type { DescriptionTester, SkillCopy } from "./tester.ts";
import { compare, requireEnough, scoreOf, tallyOf } from "./verdict.ts";
import type { Comparison, Outcome, Score, Tally } from "./verdict.ts";

const NEIGHBOURS_SHOWN = 3;
const MOST_EXAMPLES = 8;
const MOST_EXAMPLE_CHARACTERS = 300;
/** How far down a query's ranking the skill is looked for. */
const RANKING_DEPTH = 50;

const Proposal = Type.Object({ description: Type.String() }, CLOSED);

export interface SearchConfig {
  /** The most descriptions to try. The default is 5. */
  candidates?: number;
  /** The most queries of other skills to try with each. The default is 50. */
  neighbourQueries?: number;
  /** How many times each query is run. */
  repeat?: number;
  onCandidate?: (candidate: Candidate, number: number) => void;
}

interface SearchOptions extends SearchConfig {
  skill: Skill;
  queries: Query[];
  writer: Writer;
  tester: DescriptionTester;
  budget: Budget;
}

export interface Candidate {
  description: string | null;
  /** `leads` means that it was the best so far. */
  fate: "leads" | "unusable" | "repeated" | "invalid" | "no_better" | "takes_queries";
  reason?: string;
  /** Its score on the `choose` queries. The winner's is biased upwards, since it was picked for that score. */
  choice?: Tally;
}

export interface Tuning {
  parts: Record<keyof Parts, number>;
  /** The original's score on the `choose` queries. */
  choice: Tally;
  candidates: Candidate[];
  ending: "tried_all" | "no_failures" | "cost";
  /** The description that won the choice, and how it compares on the held-out part. */
  best?: Comparison & { description: string; neighbourQueries: number };
  /** The original's score on the held-out part. */
  original: Score;
  /** How many queries the datasets have for other skills. */
  neighbourQueries: number;
  trials: number;
}

export async function search(options: SearchOptions): Promise<Tuning> {
  const { skill, queries, writer, tester, budget, repeat = 1 } = options;
  const { candidates: mostCandidates = 5, neighbourQueries = 50 } = options;
  requireEnough(queries, skill.name);
  const parts = split(queries);
  const theirs = queries.filter(({ label }) => label === "neighbour");
  const theirsTried = Math.min(theirs.length, neighbourQueries);
  const original = tester.copyWith(skill.description);
  const choice = tallyOf(await tester.test(original, parts.choose));
  if (choice.of === 0) {
    const cause = "Every run was cut short before it showed a choice";
    throw new ModelError("bad_reply", `${cause}, so nothing can be concluded.`);
  }
  const requests = parts.propose.filter(({ label }) => label === "trigger").map(({ prompt }) => prompt);
  const neighbours = await neighboursOf(skill, requests, original.catalogue!, NEIGHBOURS_SHOWN);
  const candidates: Candidate[] = [];
  /** The queries of other skills that a candidate has drawn to this one. */
  const taken = new Set<Query>();
  let best = original;

  async function attempt(description?: string): Promise<Candidate> {
    if (description === undefined) return { description: null, fate: "unusable" };
    if ([original, ...candidates].some((earlier) => earlier.description === description)) {
      return { description, fate: "repeated" };
    }
    const copy = tester.copyWith(description);
    const reason = await whyInvalid(copy, original, neighbours);
    if (reason) return { description, fate: "invalid", reason };

    const outcomes = await tester.test(copy, parts.choose);
    const { before, after, isLopsided } = compare(await tester.test(best, parts.choose), outcomes);
    const tried = { description, choice: tallyOf(outcomes) };
    if (after.right <= before.right) return { ...tried, fate: "no_better" };
    if (isLopsided) {
      return { ...tried, fate: "no_better", reason: "It gains on one kind of query by losing the other." };
    }

    const lost = await takenBy(copy, original, await mostAtRisk(theirs, copy, skill, theirsTried), tester);
    if (lost.length === 0) {
      best = copy;
      return { ...tried, fate: "leads" };
    }
    for (const { query } of lost.filter(hasFailed)) taken.add(query);
    const owners = [...new Set(lost.map(({ query }) => query.meantFor ?? "those that need no skill"))];
    const loss = `It takes ${counted(lost.length, "request")} from ${owners.join(", ")}.`;
    return { ...tried, fate: "takes_queries", reason: loss };
  }

  async function whyEnd(): Promise<Tuning["ending"] | undefined> {
    if (candidates.length >= mostCandidates) return "tried_all";
    // No candidate can beat a description that gets every `choose` query right.
    if (!(await tester.test(best, parts.choose)).some(hasFailed)) return "no_failures";
    // There is no verdict without the held-out runs, so the search leaves enough money for them.
    const trials = parts.propose.length + parts.choose.length + theirsTried + 2 * parts.heldOut.length;
    return budget.left >= trials * repeat * budget.spent / tester.trials ? undefined : "cost";
  }

  let ending = await whyEnd();
  while (!ending) {
    const outcomes = await tester.test(best, parts.propose);
    const failed = [...outcomes.filter(hasFailed).map(({ query }) => query), ...taken];
    const candidate = await attempt(await propose(writer, skill, { neighbours, best, failed, candidates }));
    candidates.push(candidate);
    options.onCandidate?.(candidate, candidates.length);
    ending = await whyEnd();
  }

  const before = await tester.test(original, parts.heldOut);
  const comparison = best === original ? undefined : compare(before, await tester.test(best, parts.heldOut));
  return {
    parts: { propose: parts.propose.length, choose: parts.choose.length, heldOut: parts.heldOut.length },
    choice,
    candidates,
    ending,
    best: comparison && { ...comparison, description: best.description, neighbourQueries: theirsTried },
    original: scoreOf(before),
    neighbourQueries: theirs.length,
    trials: tester.trials,
  };
}

function hasFailed({ right = 1 }: Outcome): boolean {
  return right < 1;
}

/** Asks for the next description. The model must never see the `choose` or `heldOut` queries. */
async function propose(
  writer: Writer,
  skill: Skill,
  known: { neighbours: Skill[]; best: SkillCopy; failed: Query[]; candidates: Candidate[] },
): Promise<string | undefined> {
  const prompts = (isTrigger: boolean): string[] =>
    known.failed.filter(({ label }) => (label === "trigger") === isTrigger).map(({ prompt }) => prompt);
  const neighbours = known.neighbours.map(({ name, description }) => `${name}: ${description}`);
  const rejected = known.candidates.flatMap(({ description, fate, reason = "" }) =>
    description && fate !== "leads" ? `${reason} ${JSON.stringify(description)}`.trim() : []
  );
  const current = JSON.stringify(known.best.description);
  const reply = await writer.ask(
    Proposal,
    section("Other skills, whose work this one must leave to them:", neighbours),
    `<skill name=${JSON.stringify(skill.name)}>\n${await writer.excerptOf(skill)}\n</skill>`,
    `An assistant chooses this skill by its description alone, which is now: ${current}`,
    section("It should have been chosen for these requests, and was not:", prompts(true)),
    section("It was chosen for these requests, and should not have been:", prompts(false)),
    section("These descriptions were tried, and did not work:", rejected),
    `Write a better description of this skill, in its language, in two sentences of under 70 words together. ` +
      `The first starts with a verb and names the concrete things that the skill does. The second starts with ` +
      `"Use when" and names the kinds of request, in the words that users would use. Promise only what the ` +
      `skill does. Reply as {"description": "…"}.`,
  );
  return reply?.description.replace(/\s+/g, " ").trim() || undefined;
}

function section(heading: string, lines: string[]): string {
  const shown = lines.slice(-MOST_EXAMPLES).map((line) =>
    line.slice(0, MOST_EXAMPLE_CHARACTERS).toWellFormed()
  );
  return shown.length > 0 ? `${heading}\n${bullets(shown)}` : "";
}

/** The first thing that `validate` finds with the candidate and not with the original, if there is one. */
async function whyInvalid(
  copy: SkillCopy,
  original: SkillCopy,
  neighbours: Skill[],
): Promise<string | undefined> {
  if (!copy.catalogue) return "The front matter does not read back with it.";
  // Of all the targets, an upload is the strictest about descriptions.
  const check = (tried: SkillCopy) =>
    validate([...neighbours, tried].map(({ file }) => file), { targets: ["claude-api"] });
  const before = (await check(original)).findings.map(({ rule }) => rule);
  for (const { rule, message } of (await check(copy)).findings) {
    if (!before.includes(rule)) return message;
    before.splice(before.indexOf(rule), 1);
  }
}

/** The other skills' queries for which the router ranks this description highest. */
async function mostAtRisk(theirs: Query[], copy: SkillCopy, skill: Skill, count: number): Promise<Query[]> {
  if (theirs.length <= count) return theirs;
  const risks = new Map<Query, number>();
  for (const query of theirs) {
    const matches = await copy.catalogue!.router.search(query.prompt, RANKING_DEPTH);
    const own = matches.find((match) => match.skill.name === skill.name);
    risks.set(query, own ? own.score / matches[0]!.score : 0);
  }
  return theirs.toSorted((a, b) => risks.get(b)! - risks.get(a)!).slice(0, count);
}

/** The queries that the candidate does worse on than the original, which runs only where the candidate failed. */
async function takenBy(
  candidate: SkillCopy,
  original: SkillCopy,
  theirs: Query[],
  tester: DescriptionTester,
): Promise<Outcome[]> {
  const doubtful = (await tester.test(candidate, theirs)).filter(({ right }) => right !== 1);
  const before = await tester.test(original, doubtful.map(({ query }) => query));
  // A run that showed no choice does not prove the query safe, unless the original never got it right either.
  return doubtful.filter(({ right }, at) => {
    const earlier = before[at]!.right;
    return right === undefined ? (earlier ?? 0) > 0 : right < (earlier ?? 1);
  });
}
