/** What a run's trials say about the skills: how well each was chosen, what they cost, and what was never used. */
import { COMMAND_RUNTIME, type RuntimeName, RUNTIMES } from "../../runtimes/table.ts";
import type { HeldResult, RunHeader } from "../log/result.ts";
import type { Disclosure } from "../trial/trace.ts";
import { mean } from "./statistics.ts";

/** How often a skill was loaded as expected, expected but not loaded, and loaded when it should not be. */
type Choices = Record<"right" | "missed" | "wrong", number>;

export interface Insights {
  skills: ({ skill: string; precision: number | null; recall: number | null } & Choices)[];
  /** Null stands for no skill. */
  confusions: { expected: string | null; loaded: string | null; count: number }[];
  /** The mean tokens of a trial at each level, and what loading every skill and reference would take. */
  disclosure: Disclosure & { everything: number } | null;
  coverage: {
    skills: number;
    references: number;
    unreached_skills: string[];
    /** As `skill/path`. Null with no model, since then nothing is read. */
    unread_references: string[] | null;
  };
}

export function insightsOf(header: RunHeader, all: HeldResult[]): Insights {
  // After an error the agent's work is incomplete, unless it was only the judge that failed.
  const trials = all.filter((trial) => trial.status !== "error" || trial.stage === "judge");
  const hasDisclosure = header.model !== null && !header.runtime && trials.length > 0;
  return {
    skills: skillScores(trials),
    confusions: confusions(trials),
    disclosure: hasDisclosure ? disclosureOf(header, trials) : null,
    coverage: coverageOf(header, trials),
  };
}

function skillScores(trials: HeldResult[]): Insights["skills"] {
  const outcomes = trials.flatMap(({ selection }) =>
    Object.entries(selection).flatMap(([outcome, skills]) => skills.map((skill) => ({ skill, outcome })))
  );
  const bySkill = Map.groupBy(outcomes, ({ skill }) => skill);
  const share = (part: number, rest: number) => part + rest === 0 ? null : part / (part + rest);
  return [...bySkill.keys()].sort().map((skill) => {
    const count = (wanted: string) => bySkill.get(skill)!.filter(({ outcome }) => outcome === wanted).length;
    const [right, missed, wrong] = [count("right"), count("missed"), count("wrong")];
    return { skill, right, missed, wrong, precision: share(right, wrong), recall: share(right, missed) };
  });
}

/** The most frequent come first. An extra skill that was loaded with the right one does not count. */
function confusions(trials: HeldResult[]): Insights["confusions"] {
  const pairs = trials.flatMap(({ selection: { right, missed, wrong } }) => {
    if (missed.length === 0 && (wrong.length === 0 || right.length > 0)) return [];
    const orNone = (skills: string[]): (string | null)[] => skills.length > 0 ? skills : [null];
    return orNone(missed).flatMap((expected) => orNone(wrong).map((loaded) => ({ expected, loaded })));
  });
  return [...Map.groupBy(pairs, (pair) => JSON.stringify(pair)).values()]
    .map((same) => ({ ...same[0]!, count: same.length }))
    .sort((a, b) => b.count - a.count);
}

function disclosureOf(header: RunHeader, trials: HeldResult[]): Insights["disclosure"] {
  const typical = (tokens: (trial: HeldResult) => number): number => Math.round(mean(trials.map(tokens)));
  const at = (level: keyof Disclosure): number => typical(({ disclosure }) => disclosure[level]);
  const everything = typical(({ dataset }) => header.everything[dataset] ?? 0);
  return { catalogue: at("catalogue"), instructions: at("instructions"), files: at("files"), everything };
}

function coverageOf({ skills, model, runtime }: RunHeader, trials: HeldResult[]): Insights["coverage"] {
  const reached = new Set(trials.flatMap((trial) => trial.skills_loaded));
  const read = new Set(trials.flatMap((one) => one.files_read).map(({ skill, file }) => `${skill}/${file}`));
  const references = skills.flatMap(({ name, references }) => references.map((file) => `${name}/${file}`));
  // A user's own command does not report which skills it used, and some other runtime may not either.
  const observes = RUNTIMES[runtime as RuntimeName]?.observes;
  const isSeen = observes?.includes("selection") ?? runtime !== COMMAND_RUNTIME;
  return {
    skills: skills.length,
    references: references.length,
    unreached_skills: skills.map(({ name }) => name).filter((name) => isSeen && !reached.has(name)),
    unread_references: model === null || !isSeen ? null : references.filter((file) => !read.has(file)),
  };
}
