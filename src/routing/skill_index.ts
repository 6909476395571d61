/** Builds the index that the router searches: one set of postings for each part of a skill. */
import type { Skill } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { type Postings, PostingsBuilder } from "./postings.ts";
import { Vocabulary } from "./vocabulary.ts";

/** This is several times what a skill should hold. Anything beyond it is pasted tables and data. */
const MAX_BODY_CHARACTERS = 100_000;

/** From "Do not use for…", "Not for…" or the like to the end of its sentence. */
const EXCLUSION =
  /\b(?:(?:do not|don['’]t|never)\s+(?:use|trigger|invoke|activate)|not\s+(?:for|intended|to be used)|refuse and|skip\s+(?:when|for|if))\b.*?(?:[.!?;](?=\s|$)|$)/gis;

/** The text of each field. Trigrams match what stems miss: "financial" and "finance", "weatherbot", and typos. */
const TEXT_OF = { name: (skill: Skill) => skill.name, summary: summaryOf, trigrams: summaryOf, body: bodyOf };

export type Field = keyof typeof TEXT_OF;
export type SkillIndex = Record<Field, Postings>;

export interface EarlierIndex {
  index: SkillIndex;
  /** For each of its rows, the row of the same, unchanged skill now, or -1. */
  newRows: Int32Array;
}

export function mapFields<T>(make: (field: Field) => T): Record<Field, T> {
  const fields = Object.keys(TEXT_OF) as Field[];
  return Object.fromEntries(fields.map((field) => [field, make(field)])) as Record<Field, T>;
}

/** What a skill says about itself. The keys are the names that a match's reasons show. */
export function summaryParts(skill: Skill) {
  const { name, tags, category = "" } = skill;
  return {
    name,
    description: fullDescription(skill).replace(EXCLUSION, " "),
    tags: [...tags, category].join(" "),
  };
}

/** What a skill says it is not for. These words describe other skills, so they must not draw requests to it. */
export function exclusionsOf(skill: Skill): string {
  return fullDescription(skill).match(EXCLUSION)?.join(" ") ?? "";
}

function fullDescription({ description, whenToUse }: Skill): string {
  return whenToUse ? `${description}. ${whenToUse}` : description;
}

function summaryOf(skill: Skill): string {
  return Object.values(summaryParts(skill)).join(" ");
}

function bodyOf(skill: Skill): string {
  try {
    return skill.body.slice(0, MAX_BODY_CHARACTERS);
  } catch (error) {
    // The file went away after it was listed. That must not stop a search for other skills.
    if (error instanceof InputError) return "";
    throw error;
  }
}

export function buildIndex(skills: readonly Skill[], earlier?: EarlierIndex): SkillIndex {
  const kept = new Set(earlier?.newRows);
  const vocabulary = new Vocabulary(skills.length);
  return mapFields((field) => {
    const builder = new PostingsBuilder(skills.length, vocabulary.termIds);
    if (earlier) builder.keep(earlier.index[field], earlier.newRows);
    skills.forEach((skill, row) => {
      if (kept.has(row)) return;
      const text = TEXT_OF[field](skill);
      builder.addRow(row, field === "trigrams" ? vocabulary.trigramsIn(text) : vocabulary.stemsIn(text));
    });
    return builder.build();
  });
}
