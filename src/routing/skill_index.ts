import type { Skill } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { type Postings, PostingsBuilder, termAt, termCount } from "./postings.ts";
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
    const counts: number[] = [];

    function learn(slice: string): number[] {
      // A slice would keep the whole of its file in memory.
      const run = JSON.parse(JSON.stringify(slice));
      const ids = wordsOfRun(run).map(({ term }) => builder.idOf(term));
      for (const id of ids) while (counts.length <= id) counts.push(0);
      idsOfRun.set(run, ids);
      return ids;
    }

    skills.forEach((skill, row) => {
      if (kept.has(row)) return;
      const held: number[] = [];
      let position = 0;
      for (const run of runsOf(textOf(skill))) {
        for (const id of idsOfRun.get(run) ?? learn(run)) {
          if (counts[id] === 0) held.push(id);
          counts[id]! += weightAt(position++);
        }
      }
      for (const id of held) {
        builder.add(id, row, counts[id]!);
        counts[id] = 0;
      }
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
  const terms = termCount(summary);
  const builder = new PostingsBuilder(terms);
  for (let at = 0; at < terms; at++) {
    for (const trigram of trigramsOf(termAt(summary, at))) builder.add(builder.idOf(trigram), at, 1);
  }
  return builder.build();
}
