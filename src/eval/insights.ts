import { COMMAND_RUNTIME } from "../runtimes/table.ts";
import type { HeldResult, RunHeader } from "./result.ts";
import { mean } from "./statistics.ts";
import type { Disclosure } from "./trace.ts";

export interface SkillScore {
  skill: string;
  /** Trials in which it was loaded as expected, expected but not loaded, and loaded against the checks. */
  right: number;
  missed: number;
  wrong: number;
  precision: number | null;
  recall: number | null;
}

/** Null stands for no skill. */
export interface Confusion {
  expected: string | null;
  loaded: string | null;
  count: number;
}

export interface Coverage {
  skills: number;
  references: number;
  unreached_skills: string[];
  /** As `skill/path`. Null with no model, since then nothing is read. */
  unread_references: string[] | null;
}

export function skillScores(trials: HeldResult[]): SkillScore[] {
  const tallies = new Map<string, { right: number; missed: number; wrong: number }>();
  for (const { selection } of trials) {
    for (const outcome of ["right", "missed", "wrong"] as const) {
      for (const skill of selection[outcome]) {
        if (!tallies.has(skill)) tallies.set(skill, { right: 0, missed: 0, wrong: 0 });
        tallies.get(skill)![outcome]++;
      }
    }
  }
  const share = (part: number, rest: number): number | null =>
    part + rest === 0 ? null : part / (part + rest);
  return [...tallies.keys()].sort().map((skill) => {
    const { right, missed, wrong } = tallies.get(skill)!;
    return { skill, right, missed, wrong, precision: share(right, wrong), recall: share(right, missed) };
  });
}

/** Most frequent first. A surplus skill beside the right one is no confusion. */
export function confusions(trials: HeldResult[]): Confusion[] {
  const pairs = trials.flatMap(({ selection: { right, missed, wrong } }) => {
    if (missed.length === 0 && (wrong.length === 0 || right.length > 0)) return [];
    const orNone = (skills: string[]): (string | null)[] => skills.length > 0 ? skills : [null];
    return orNone(missed).flatMap((expected) => orNone(wrong).map((loaded) => ({ expected, loaded })));
  });
  return [...Map.groupBy(pairs, (pair) => JSON.stringify(pair)).values()]
    .map((same) => ({ ...same[0]!, count: same.length }))
    .sort((a, b) => b.count - a.count);
}

/** Mean tokens for a trial at each level, beside what loading every skill and reference would take. */
export function disclosureOf(header: RunHeader, trials: HeldResult[]): Disclosure & { everything: number } {
  const typical = (tokens: (trial: HeldResult) => number): number => Math.round(mean(trials.map(tokens)));
  return {
    catalogue: typical(({ disclosure }) => disclosure.catalogue),
    instructions: typical(({ disclosure }) => disclosure.instructions),
    files: typical(({ disclosure }) => disclosure.files),
    everything: typical(({ dataset }) => header.everything[dataset] ?? 0),
  };
}

export function coverageOf({ skills, model, runtime }: RunHeader, trials: HeldResult[]): Coverage {
  const reached = new Set(trials.flatMap((trial) => trial.skills_loaded));
  const read = new Set(
    trials.flatMap((trial) => trial.files_read.map(({ skill, file }) => `${skill}/${file}`)),
  );
  const references = skills.flatMap(({ name, references }) => references.map((file) => `${name}/${file}`));
  const isSeen = runtime !== COMMAND_RUNTIME;
  return {
    skills: skills.length,
    references: references.length,
    unreached_skills: skills.map(({ name }) => name).filter((name) => isSeen && !reached.has(name)),
    unread_references: model === null || !isSeen ? null : references.filter((file) => !read.has(file)),
  };
}
