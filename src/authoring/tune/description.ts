/** How a skill's description is tuned: what the writer is shown, and what turns a description down. */
import { basename } from "node:path";
import { Type } from "@sinclair/typebox";
import { mean } from "../../eval/summary/statistics.ts";
import { textOf } from "../../skill/document.ts";
import { findField } from "../../skill/front_matter.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import { CLOSED } from "../../support/json_schema.ts";
import { counted } from "../../support/numbers.ts";
import { quote } from "../../validate/edits.ts";
import { neighboursOf, readSkillText } from "../skill.ts";
import type { Result, SkillTester } from "../tester.ts";
import { bullets, type Writer } from "../writer.ts";
import { type Query, split } from "./queries.ts";
import { type Candidate, hasFailed, type Method, newFinding, type Version } from "./search.ts";
import type { Outcome } from "./verdict.ts";

const NEIGHBOURS_SHOWN = 3;
const MOST_EXAMPLES = 8;
const MOST_EXAMPLE_CHARACTERS = 300;
/** How far down a query's ranking the skill is looked for. */
const RANKING_DEPTH = 50;

const Proposal = Type.Object({ description: Type.String() }, CLOSED);

/** The text of SKILL.md now, and with another description. Nothing else changes. */
export function withDescription(skill: Skill, description: string): { before: string; after: string } {
  const { document, head, body } = readSkillText(skill);
  if (textOf(document, "description") !== skill.description) {
    const file = displayPath(skill.file);
    throw new InputError(`The description in ${file} was edited meanwhile. Run this again.`);
  }
  const before = head + body;
  if (description === skill.description) return { before, after: before };
  const { valueStart, valueEnd } = findField(document.fields!, "description")!;
  const start = valueStart + Number(document.hasByteOrderMark);
  // The range of a YAML block includes its last line break, which has to stay.
  const end = start + document.text.slice(valueStart, valueEnd).trimEnd().length;
  return { before, after: before.slice(0, start) + quote(description) + before.slice(end) };
}

export async function descriptionMethod(
  skill: Skill,
  queries: Query[],
  tester: SkillTester,
  writer: Writer,
  { repeat, neighbourQueries }: { repeat?: number; neighbourQueries: number },
): Promise<Method> {
  const splits = split(queries);
  const theirs = queries.filter(({ label }) => label === "neighbour");
  const original = versionWith(skill.description);
  const requests = splits.propose.filter(({ label }) => label === "trigger").map(({ prompt }) => prompt);
  const neighbours = await neighboursOf(skill, requests, original.catalogue!, NEIGHBOURS_SHOWN);
  /** The queries of other skills that a candidate has drawn to this one. */
  const taken = new Set<Query>();

  function versionWith(text: string): Version {
    return { ...tester.copyWith({ [basename(skill.file)]: withDescription(skill, text).after }), text };
  }

  async function test(version: Version, queries: Query[]): Promise<Outcome[]> {
    const results = await tester.run(version, queries, { repeat, selectionOnly: true });
    return queries.map((query, at) => outcomeOf(query, results[at]!, skill.name));
  }

  /** The queries that the candidate does worse on than the original, which runs only where the candidate failed. */
  async function takenBy(version: Version): Promise<Outcome[]> {
    const atRisk = await mostAtRisk(theirs, version, skill, neighbourQueries);
    const doubtful = (await test(version, atRisk)).filter(({ right }) => right !== 1);
    const before = await test(original, doubtful.map(({ query }) => query));
    // A run that showed no choice does not prove the query safe, unless the original never got it right either.
    return doubtful.filter(({ right }, at) => {
      const earlier = before[at]!.right;
      return right === undefined ? (earlier ?? 0) > 0 : right < (earlier ?? 1);
    });
  }

  return {
    splits,
    original,
    extraRuns: Math.min(theirs.length, neighbourQueries),
    versionWith,
    test,
    async propose(best, candidates) {
      const failed = [
        ...(await test(best, splits.propose)).filter(hasFailed).map(({ query }) => query),
        ...taken,
      ];
      const text = await askForDescription(writer, skill, { neighbours, best, failed, candidates });
      return text === undefined ? { description: null, fate: "unusable" } : { description: text, text };
    },
    async whyInvalid(version) {
      const loaded = version.catalogue?.registry.find(skill.name)?.description;
      if (loaded !== version.text) return "The front matter does not read back with it.";
      // Of all the targets, an upload is the strictest about descriptions.
      return await newFinding(
        [original, version],
        { targets: ["claude-api"] },
        neighbours.map(({ file }) => file),
      );
    },
    async findHarm(version) {
      const lost = await takenBy(version);
      if (lost.length === 0) return undefined;
      for (const { query } of lost.filter(hasFailed)) taken.add(query);
      const owners = [...new Set(lost.map(({ query }) => query.meantFor ?? "those that need no skill"))];
      const reason = `It takes ${counted(lost.length, "request")} from ${owners.join(", ")}.`;
      return { fate: "takes_queries", reason };
    },
  };
}

/** Scores each run 1 or 0. A run that was cut short or skipped before the skill loaded is left out. */
function outcomeOf(query: Query, results: Result[], skill: string): Outcome {
  const shouldLoad = query.label === "trigger";
  const scores = results.flatMap(({ status, stage, skills_loaded }) => {
    const hasLoaded = skills_loaded.includes(skill);
    if (!hasLoaded && (status === "skipped" || stage === "limit_reached")) return [];
    return hasLoaded === shouldLoad ? 1 : 0;
  });
  return { query, right: scores.length > 0 ? mean(scores) : undefined };
}

async function askForDescription(
  writer: Writer,
  skill: Skill,
  known: { neighbours: Skill[]; best: Version; failed: Query[]; candidates: Candidate[] },
): Promise<string | undefined> {
  const prompts = (isTrigger: boolean): string[] =>
    known.failed.filter(({ label }) => (label === "trigger") === isTrigger).map(({ prompt }) => prompt);
  const neighbours = known.neighbours.map(({ name, description }) => `${name}: ${description}`);
  const rejected = known.candidates.flatMap(({ description, fate, reason = "" }) =>
    description && fate !== "leads" ? `${reason} ${JSON.stringify(description)}`.trim() : []
  );
  const current = JSON.stringify(known.best.text);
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

/** The other skills' queries for which the router ranks this description highest. */
async function mostAtRisk(theirs: Query[], copy: Version, skill: Skill, count: number): Promise<Query[]> {
  if (theirs.length <= count) return theirs;
  const risks = new Map<Query, number>();
  for (const query of theirs) {
    const matches = await copy.catalogue!.router.search(query.prompt, RANKING_DEPTH);
    const own = matches.find((match) => match.skill.name === skill.name);
    risks.set(query, own ? own.score / matches[0]!.score : 0);
  }
  return theirs.toSorted((a, b) => risks.get(b)! - risks.get(a)!).slice(0, count);
}
