import type { SkillLocation } from "../skill/discover.ts";
import { type ReadResult, readSkill } from "../skill/read.ts";
import type { LoadProblem, Skill } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { statOrNothing } from "../support/files.ts";
import type { CacheFile } from "./cache_file.ts";

export interface SkillRecord {
  /** The file's times, size and identity when it was read. */
  stamp: string;
  /** Drawn anew at each reading, so that the index can tell which of its rows still hold. */
  revision: number;
  /** Stored without its body. */
  skill: Skill;
  problems: LoadProblem[];
}

export interface CachedResult extends ReadResult {
  revision?: number;
}

const BODY_FROM_DISK = {
  enumerable: true,
  get(this: Skill): string {
    const { skill, problems } = readSkill(this.file, this.source);
    if (skill) return skill.body;
    throw new InputError(
      `The skill "${this.name}" no longer loads from ${this.file}. ${problems[0]!.reason}`,
    );
  },
};

/** Reads only the files that changed, and those that failed, since the cause may lie outside the file. */
export function readSkills(found: SkillLocation[], cache: CacheFile<SkillRecord[]>): CachedResult[] {
  const known = new Map(cache.read()?.data.map((record) => [record.skill.file, record]));
  let changed = false;
  const results = found.map(({ file, source }): ReadResult | SkillRecord => {
    const stamp = stampOf(file);
    const record = known.get(file);
    if (record?.stamp === stamp && record.skill.source === source) {
      Object.defineProperty(record.skill, "body", BODY_FROM_DISK);
      return record;
    }
    const { skill, problems } = readSkill(file, source);
    if (!skill) return { problems };
    changed = true;
    return { stamp, revision: Math.random(), skill, problems };
  });

  const records = results.filter((result) => "stamp" in result);
  if (changed || records.length !== known.size) {
    const data = records.map((record) => ({ ...record, skill: withoutBody(record.skill) }));
    cache.write({ data, arrays: [] });
  }
  return results;
}

function withoutBody(skill: Skill): Skill {
  const keys = Object.keys(skill).filter((key) => key !== "body") as (keyof Skill)[];
  return Object.fromEntries(keys.map((key) => [key, skill[key]])) as unknown as Skill;
}

function stampOf(file: string): string {
  const info = statOrNothing(file);
  const modified = info?.mtime?.getTime() ?? 0;
  // Unlike the time of modification, this one cannot be set back, as unpacking an archive does.
  const changed = info?.ctime?.getTime() ?? modified;
  // A second edit within one tick of the file system's clock leaves the times as they were.
  const tick = changed % 1000 === 0 ? 2000 : 20;
  if (Math.abs(Date.now() - changed) < tick) return crypto.randomUUID();
  return `${modified} ${changed} ${info?.size} ${info?.ino}`;
}
