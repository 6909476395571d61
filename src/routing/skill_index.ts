/** Builds the index that the router searches: one set of postings for each part of a skill. */
import type { Skill } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { keyOf, type Postings, PostingsBuilder } from "./postings.ts";
import { trigramsOf, wordsOf } from "./words.ts";

/** This is several times what a skill should hold. Anything beyond it is pasted tables and data. */
const MAX_BODY_CHARACTERS = 100_000;
/** Room for each skill's own words in a `ChunkScanner`. A hundred skills' worth is added for common words. */
const SLOTS_PER_SKILL = 50;

/** From "Do not use for…", "Not for…" or the like to the end of its sentence. */
const EXCLUSION =
  /\b(?:(?:do not|don['’]t|never)\s+(?:use|trigger|invoke|activate)|not\s+(?:for|intended|to be used)|refuse and|skip\s+(?:when|for|if))\b.*?(?:[.!?;](?=\s|$)|$)/gis;

/** For each field, its text and the terms that a word's stem gives in it. */
export const FIELDS = {
  name: { textOf: (skill: Skill) => skill.name, termsOf: (stem: string) => [stem] },
  summary: { textOf: summaryOf, termsOf: (stem: string) => [stem] },
  // Trigrams match what stems miss: "financial" and "finance", "weather" and "weatherbot", and typos.
  trigrams: { textOf: summaryOf, termsOf: trigramsOf },
  body: { textOf: bodyOf, termsOf: (stem: string) => [stem] },
};

export type Field = keyof typeof FIELDS;
export type SkillIndex = Record<Field, Postings>;

export interface EarlierIndex {
  index: SkillIndex;
  /** For each of its rows, the row of the same, unchanged skill now, or -1. */
  newRows: Int32Array;
}

export function forEachField<T>(make: (field: Field, at: number) => T): Record<Field, T> {
  const fields = Object.keys(FIELDS) as Field[];
  return Object.fromEntries(fields.map((field, at) => [field, make(field, at)])) as Record<Field, T>;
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
  return forEachField((field) => {
    const { textOf, termsOf } = FIELDS[field];
    const builder = new PostingsBuilder(skills.length);
    if (earlier) builder.keep(earlier.index[field], earlier.newRows);
    const scanner = new ChunkScanner(SLOTS_PER_SKILL * (skills.length + 100), (chunk, ids) => {
      for (const word of wordsOf(chunk)) {
        for (const term of termsOf(word.term)) ids.push(builder.idOf(keyOf(term)));
      }
    });
    skills.forEach((skill, row) => {
      if (!kept.has(row)) builder.addRow(row, scanner.idsIn(textOf(skill)));
    });
    return builder.build();
  });
}

const [utf8, fromUtf8] = [new TextEncoder(), new TextDecoder()];

/** For each byte of UTF-8, whether it can be part of a word. "+" and "#" are there for C++ and C#. */
const IN_WORD = Uint8Array.from(
  { length: 256 },
  (_, code) => +/[A-Za-z\d+#\x80-\xff]/.test(String.fromCharCode(code)),
);

/**
 * Cuts texts into chunks at ASCII spaces and punctuation, and remembers the term ids of each chunk. A large
 * catalogue has ten million chunks, and looking them up as strings in a `Map` took most of a first start. So a chunk
 * is known by two hashes that are made during the scan, and the table is one typed array.
 */
class ChunkScanner {
  /** Each slot has four numbers: the two hashes, and where the chunk's ids start and end in `#ids`. */
  readonly #slots: Int32Array;
  readonly #ids: number[] = [];

  constructor(slots: number, private readonly appendIds: (chunk: string, ids: number[]) => void) {
    this.#slots = new Int32Array(4 * slots);
  }

  idsIn(text: string): number[] {
    // Bytes are quicker to step through than the many kinds of string that V8 has.
    const bytes = utf8.encode(text);
    const slots = this.#slots;
    const ids = this.#ids;
    const found: number[] = [];
    for (let at = 0; at < bytes.length; at++) {
      const start = at;
      let hash = 0;
      let check = 0;
      for (; at < bytes.length && IN_WORD[bytes[at]!]; at++) {
        hash = Math.imul(hash ^ bytes[at]!, 0x01000193);
        check = Math.imul(check, 131) + bytes[at]! | 0;
      }
      if (at === start) continue;
      const slot = 4 * ((hash >>> 2) % (slots.length >> 2));
      // A chunk takes over its slot from any other, which is then worked out again when it next occurs.
      if (slots[slot] !== hash || slots[slot + 1] !== check) {
        slots[slot] = hash;
        slots[slot + 1] = check;
        slots[slot + 2] = ids.length;
        this.appendIds(fromUtf8.decode(bytes.subarray(start, at)), ids);
        slots[slot + 3] = ids.length;
      }
      for (let next = slots[slot + 2]!; next < slots[slot + 3]!; next++) found.push(ids[next]!);
    }
    return found;
  }
}
