import type { Discovery, SkillLocation } from "../skill/discover.ts";
import { readExtensions } from "../skill/extensions.ts";
import { SKILL_FILE } from "../skill/folders.ts";
import { type ReadResult, readSkill, withBodyOnDisk } from "../skill/read.ts";
import { createRegistry } from "../skill/registry.ts";
import type { LoadProblem, Skill, SkillRegistry, SkillRoot } from "../skill/skill.ts";
import type { CacheFile } from "./cache_file.ts";
import { stampOf } from "./stamps.ts";
import { discoverAndWatch, stillHolds, type WatchedDiscovery } from "./watched_discovery.ts";

interface SkillRecord {
  stamp: string;
  /** Drawn anew at each reading, so that the index can tell which of its rows still hold. */
  revision: number;
  /** Without defaults, body or location: parsing these is much of a second start. Absent if it failed to load. */
  fields?: Partial<Skill>;
  problems?: LoadProblem[];
}

export interface StoredSkills {
  discovery: WatchedDiscovery;
  /** One for each file found. */
  records: SkillRecord[];
}

export interface LoadedSkills {
  registry: SkillRegistry;
  /** One for each of the registry's skills. Absent when the catalogue is too small to be cached. */
  revisions?: number[];
}

/** Fewer skills than this are read about as quickly as a cache. */
export const FEWEST_CACHED_SKILLS = 64;

const DEFAULTS = { name: "", description: "", folder: "", file: "", source: "", ...readExtensions([]) };

/** As `loadRegistry`, but of a large catalogue it reads only the files that changed, and keeps no bodies. */
export function loadThroughCache(
  roots: SkillRoot[],
  cache: CacheFile<StoredSkills>,
  onUncached?: (count: number) => void,
): LoadedSkills {
  const stored = cache.read()?.data;
  const discovery = stored && stillHolds(stored.discovery) ? stored.discovery : discoverAndWatch(roots);
  const { found } = discovery;
  if (!stored && found.length < FEWEST_CACHED_SKILLS) {
    return { registry: registryOf(discovery, found.map(({ file, source }) => readSkill(file, source))) };
  }

  const known = discovery === stored?.discovery ? stored.records : recordsFor(found, stored);
  onUncached?.(known.filter((record) => !record).length);
  const records = found.map((location, at) => currentRecord(location, known[at]));
  if (records.some((record, at) => record !== known[at]) || !sameDiscovery(discovery, stored?.discovery)) {
    cache.write({ data: { discovery, records }, arrays: [] });
  }

  const results = records.map(({ fields, problems = [] }, at) => (
    { skill: fields && restore(fields, found[at]!), problems }
  ));
  const registry = registryOf(discovery, results);
  // The registry keeps the files' order, and only leaves some out.
  let at = 0;
  const revisions = registry.skills.map((skill) => {
    while (results[at]!.skill !== skill) at++;
    return records[at]!.revision;
  });
  return { registry, revisions };
}

function registryOf({ problems }: Discovery, results: ReadResult[]): SkillRegistry {
  const skills = results.map(({ skill }) => skill).filter((skill) => skill !== undefined);
  return createRegistry(skills, problems.concat(results.flatMap((result) => result.problems)));
}

function sameDiscovery(a: WatchedDiscovery, b?: WatchedDiscovery): boolean {
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}

function recordsFor(found: SkillLocation[], stored?: StoredSkills): (SkillRecord | undefined)[] {
  const byFile = new Map(stored?.discovery.found.map(({ file }, at) => [file, stored.records[at]]));
  return found.map(({ file }) => byFile.get(file));
}

function currentRecord({ file, source }: SkillLocation, known?: SkillRecord): SkillRecord {
  const stamp = stampOf(file);
  const unchanged = known?.stamp === stamp;
  // A file that failed is tried again, since the cause may have lain outside it.
  if (unchanged && known.fields) return known;
  const { skill, problems } = readSkill(file, source);
  if (unchanged && !skill && problems[0]!.reason === known.problems![0]!.reason) return known;
  // The copy lets go of the file's text, of which these strings are slices.
  return structuredClone({
    stamp,
    revision: Math.floor(Math.random() * Number.MAX_SAFE_INTEGER),
    fields: skill && ownFields(skill),
    problems: problems.length > 0 ? problems : undefined,
  });
}

function ownFields(
  { body: _body, file: _file, folder: _folder, source: _source, ...rest }: Skill,
): Partial<Skill> {
  const isOwn = ([key, value]: [string, unknown]): boolean =>
    JSON.stringify(value) !== JSON.stringify(DEFAULTS[key as keyof typeof DEFAULTS]);
  return Object.fromEntries(Object.entries(rest).filter(isOwn));
}

function restore(fields: Partial<Skill>, { file, source }: SkillLocation): Skill {
  // Filling in a copy of one object is several times quicker than spreading two.
  const skill = Object.assign({ ...DEFAULTS }, fields);
  skill.file = file;
  skill.folder = file.slice(0, -SKILL_FILE.length - 1);
  skill.source = source;
  return withBodyOnDisk(skill as Skill);
}
