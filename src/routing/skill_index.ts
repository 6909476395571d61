import type { Skill } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { type Postings, PostingsBuilder, termAt } from "./postings.ts";
import { summaryOf } from "./skill_text.ts";
import { runsOf, trigramsOf, wordsOfRun } from "./words.ts";

/** A row is a skill's place in the registry, except in `spellings`. */
export interface SkillIndex {
  name: Postings;
  /** Name, description and tags together. */
  summary: Postings;
  body: Postings;
  /** Trigrams. A row is a term's place in `summary`. */
  spellings: Postings;
}

export interface EarlierIndex {
  index: SkillIndex;
  /** For each of its rows, the row of the same, unchanged skill now, or -1. */
  newRows: Int32Array;
}

/** Several times what a skill should hold. Beyond it lie pasted tables and data. */
const MOST_BODY_CHARACTERS = 100_000;

/** A body opens with what the skill is for and ends in detail, so a word counts less the later it stands. */
const earlyFirst = (position: number): number => 0.5 + 2 / (1 + position / 300);

export function buildIndex(skills: readonly Skill[], earlier?: EarlierIndex): SkillIndex {
  const kept = new Set(earlier?.newRows);

  function indexField(
    field: keyof SkillIndex,
    textOf: (skill: Skill) => string,
    weightAt: (position: number) => number = () => 1,
  ): Postings {
    const builder = new PostingsBuilder(skills.length);
    if (earlier) builder.keep(earlier.index[field], earlier.newRows);
    const idsOfRun = new Map<string, number[]>();
    skills.forEach((skill, row) => {
      if (kept.has(row)) return;
      const counts = new Map<number, number>();
      let position = 0;
      for (const run of runsOf(textOf(skill))) {
        let ids = idsOfRun.get(run);
        if (!ids) idsOfRun.set(run, ids = wordsOfRun(run).map(({ term }) => builder.idOf(term)));
        for (const id of ids) counts.set(id, (counts.get(id) ?? 0) + weightAt(position++));
      }
      counts.forEach((count, id) => builder.add(id, row, count));
    });
    return builder.build();
  }

  const summary = indexField("summary", summaryOf);
  return {
    name: indexField("name", (skill) => skill.name),
    summary,
    body: indexField("body", bodyOf, earlyFirst),
    spellings: indexSpellings(summary),
  };
}

function bodyOf(skill: Skill): string {
  try {
    return skill.body.slice(0, MOST_BODY_CHARACTERS);
  } catch (error) {
    // The file went away after it was listed. That must not stop a search for other skills.
    if (error instanceof InputError) return "";
    throw error;
  }
}

function indexSpellings(summary: Postings): Postings {
  const terms = summary.termStarts.length - 1;
  const builder = new PostingsBuilder(terms);
  for (let at = 0; at < terms; at++) {
    for (const trigram of trigramsOf(termAt(summary, at))) builder.add(builder.idOf(trigram), at, 1);
  }
  return builder.build();
}
