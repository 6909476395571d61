/** Keeps a large catalogue's parsed skills and their index between starts, and redoes only what changed. */
import { discoverSkills, type SkillLocation } from "../skill/discover.ts";
import { readExtensions, readSkill, registryOf, withBodyOnDisk } from "../skill/load.ts";
import type { LoadProblem, Skill, SkillRegistry, SkillRoot } from "../skill/skill.ts";
import { statOrNothing } from "../support/files.ts";
import type { CacheFile } from "./cache_file.ts";
import type { Postings } from "./postings.ts";
import { buildIndex, forEachField, type SkillIndex } from "./skill_index.ts";

interface SkillRecord {
  file: string;
  stamp: string;
  /** A new random number each time the file is read, so that the index can tell which of its rows are current. */
  revision: number;
  /** Absent if it failed to load. */
  fields?: Omit<Skill, "body">;
  problems: LoadProblem[];
}

/** This restores the undefined fields that JSON leaves out, and the order of keys, on which result logs' hashes depend. */
const DEFAULTS = { name: "", description: "", folder: "", file: "", source: "", ...readExtensions([]) };

/** Fewer skills than this are read about as quickly as a cache. */
export const FEWEST_CACHED_SKILLS = 64;

/**
 * As `loadRegistry`, but of a large catalogue it reads only the files that changed, and keeps no bodies.
 * There is a revision for each of the registry's skills, unless the catalogue is too small to be cached.
 */
export function loadThroughCache(
  roots: SkillRoot[],
  cache: CacheFile<SkillRecord[]>,
  onUncached?: (count: number) => void,
): { registry: SkillRegistry; revisions?: number[] } {
  const stored = cache.read()?.data;
  const { found, problems } = discoverSkills(roots);
  // An archive's folder is new at each start, so caching it would only push out useful caches.
  if ((!stored && found.length < FEWEST_CACHED_SKILLS) || roots.some(({ archive }) => archive)) {
    return { registry: registryOf(found.map(readSkill), problems) };
  }
  const known = new Map(stored?.map((record) => [record.file, record]));
  onUncached?.(found.filter(({ file }) => !known.has(file)).length);
  const fineDevices = new Set<number>();
  const records = found.map((location) =>
    currentRecord(location, stampOf(location.file, fineDevices), known.get(location.file))
  );
  if (records.some((record) => record !== known.get(record.file))) cache.write({ data: records, arrays: [] });

  const results = records.map(({ fields, problems }) => ({
    skill: fields && withBodyOnDisk({ ...DEFAULTS, ...fields }),
    problems,
  }));
  const registry = registryOf(results, problems);
  const revisionOf = new Map(records.map(({ file, revision }) => [file, revision]));
  return { registry, revisions: registry.skills.map(({ file }) => revisionOf.get(file)!) };
}

function currentRecord({ file, source }: SkillLocation, stamp: string, known?: SkillRecord): SkillRecord {
  const unchanged = known?.stamp === stamp;
  // A file that failed is tried again, since the cause may have lain outside it.
  if (unchanged && known.fields?.source === source) return known;
  const { skill, problems } = readSkill({ file, source });
  if (unchanged && !skill && problems[0]!.reason === known.problems[0]?.reason) return known;
  // The fields are copied through JSON, because as slices they would keep the file's text in memory.
  const fields = skill && JSON.parse(JSON.stringify({ ...skill, body: undefined }));
  return { file, stamp, revision: Math.floor(Math.random() * Number.MAX_SAFE_INTEGER), fields, problems };
}

/** A text that changes whenever a file's content does. `fineDevices` collects those that keep fractions of a second. */
function stampOf(path: string, fineDevices: Set<number>): string {
  const info = statOrNothing(path);
  if (!info) return "missing";
  const modified = info.mtime?.getTime() ?? 0;
  if (modified % 1000 !== 0) fineDevices.add(info.dev);
  // A second edit within one tick of the file system's clock would leave the time as it is.
  const tickMs = fineDevices.has(info.dev) ? 20 : 2000;
  if (Math.abs(Date.now() - modified) < tickMs) return crypto.randomUUID();
  // `ctime` comes in whole seconds, but cannot be set back, as unpacking an archive does to `mtime`.
  return `${modified} ${(info.ctime?.getTime() ?? 0) / 1000} ${info.size} ${info.ino}`;
}

const ARRAYS = ["keys", "starts", "entries", "lengths"] as const;

/** The stored index, with the rows of new and changed skills made afresh. The file's data is each row's revision. */
export function cachedIndex(
  skills: readonly Skill[],
  revisions: number[],
  cache: CacheFile<number[]>,
  onUncached?: (count: number) => void,
): SkillIndex {
  const stored = cache.read();
  const rowOf = new Map(revisions.map((revision, row) => [revision, row]));
  const earlier = stored && {
    newRows: Int32Array.from(stored.data, (revision) => rowOf.get(revision) ?? -1),
    index: forEachField((_, at) => {
      const [keys, starts, entries, lengths] = stored.arrays.slice(at * ARRAYS.length);
      return { keys, starts, entries, lengths } as Postings;
    }),
  };
  if (earlier?.newRows.length === skills.length && earlier.newRows.every((row, oldRow) => row === oldRow)) {
    return earlier.index;
  }
  onUncached?.(skills.length - (earlier?.newRows.filter((row) => row >= 0).length ?? 0));
  const index = buildIndex(skills, earlier);
  cache.write({
    data: revisions,
    arrays: Object.values(index).flatMap((field) => ARRAYS.map((name) => field[name])),
  });
  return index;
}
