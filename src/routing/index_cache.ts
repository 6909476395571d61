import type { Skill } from "../skill/skill.ts";
import type { CacheContent, CacheFile } from "./cache_file.ts";
import { buildIndex, type SkillIndex } from "./skill_index.ts";

const FIELDS = ["name", "summary", "body", "spellings"] as const;
const ARRAYS = ["termStarts", "entryStarts", "entries", "lengths"] as const;

export interface IndexRecord {
  /** Of the skill in each row. */
  revisions: number[];
  /** Of each field. */
  terms: string[];
}

/** The stored index, with the rows of new and changed skills made afresh. */
export function cachedIndex(
  skills: readonly Skill[],
  revisions: number[],
  cache: CacheFile<IndexRecord>,
  onUncached?: (count: number) => void,
): SkillIndex {
  const stored = cache.read();
  const old = stored?.data.revisions ?? [];
  if (
    stored && old.length === revisions.length && old.every((revision, row) => revision === revisions[row])
  ) {
    return unpack(stored);
  }
  const rowOf = new Map(revisions.map((revision, row) => [revision, row]));
  const newRows = Int32Array.from(old, (revision) => rowOf.get(revision) ?? -1);
  onUncached?.(skills.length - newRows.filter((row) => row >= 0).length);
  const index = buildIndex(skills, stored && { index: unpack(stored), newRows });
  cache.write({
    data: { revisions, terms: FIELDS.map((field) => index[field].terms) },
    arrays: FIELDS.flatMap((field) => ARRAYS.map((array) => index[field][array])),
  });
  return index;
}

function unpack({ data, arrays }: CacheContent<IndexRecord>): SkillIndex {
  const fields = FIELDS.map((field, at) => {
    const own = ARRAYS.map((name, offset) => [name, arrays[at * ARRAYS.length + offset]]);
    return [field, { terms: data.terms[at], ...Object.fromEntries(own) }];
  });
  return Object.fromEntries(fields);
}
