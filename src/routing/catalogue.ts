/** Opens a set of skills for searching, and caches a large one's parsed skills and index between starts. */
import { resolve } from "node:path";
import type { Embedder } from "../model/model.ts";
import { discoverSkills, type SkillLocation } from "../skill/discover.ts";
import { loadRegistry, readSkill, registryOf, withBodyOnDisk } from "../skill/load.ts";
import type { LoadProblem, Skill, SkillRegistry, SkillRoot } from "../skill/skill.ts";
import { statOrNothing } from "../support/files.ts";
import { CacheFile } from "./cache_file.ts";
import { Embeddings } from "./embeddings.ts";
import { type Catalogue, createRouter } from "./router.ts";
import { buildIndex, type SkillIndex } from "./skill_index.ts";

export interface CatalogueOptions {
  /** Where large catalogues and embeddings are kept between starts. Without it, nothing is written. */
  cacheFolder?: string;
  embedder?: Embedder;
  /** Called with the number of uncached skills before they are read, and again before they are indexed. */
  onUncached?: (count: number) => void;
}

interface SkillRecord {
  file: string;
  stamp: string;
  /** A new random number each time the file is read, so that the index can tell which of its rows are current. */
  revision: number;
  /** Absent if it failed to load. */
  fields?: Omit<Skill, "body">;
  problems: LoadProblem[];
}

/** Fewer skills than this are read about as quickly as a cache. */
export const FEWEST_CACHED_SKILLS = 64;

/**
 * The skills below `roots` as they are on disk now. Indexing waits for the first search. Of a large catalogue, only
 * the files that changed since the last start are read, and no body is kept in memory.
 */
export function openCatalogue(roots: SkillRoot[], options: CatalogueOptions = {}): Catalogue {
  const { cacheFolder, onUncached } = options;
  // An archive's folder is new at each start, so caching it would only push out useful caches.
  if (!cacheFolder || roots.some(({ archive }) => archive)) return catalogueOf(loadRegistry(roots), options);

  // Folders that do not exist are left out, so that projects with only the home folder's skills share one cache.
  const present = roots.filter(({ path, source }) => source === "custom" || statOrNothing(path));
  const subject = JSON.stringify(present.map(({ path, source }) => [resolve(path), source]));
  const cache = new CacheFile<SkillRecord[]>(cacheFolder, "skills", subject);
  const known = new Map(cache.read()?.map((record) => [record.file, record]));
  const { found, problems } = discoverSkills(present);
  if (known.size === 0 && found.length < FEWEST_CACHED_SKILLS) {
    return catalogueOf(registryOf(found.map(readSkill), problems), options);
  }

  onUncached?.(found.filter(({ file }) => !known.has(file)).length);
  const fineDevices = new Set<number>();
  const records = found.map((one) => currentRecord(one, stampOf(one.file, fineDevices), known.get(one.file)));
  if (records.some((record) => record !== known.get(record.file))) cache.write(records);
  const results = records.map(({ fields, problems }) => ({
    skill: fields && withBodyOnDisk({ ...fields }),
    problems,
  }));
  const registry = registryOf(results, problems);
  const loadIndex = () =>
    cachedIndex(registry.skills, records, new CacheFile(cacheFolder, "index", subject), options);
  return catalogueOf(registry, options, loadIndex);
}

export function catalogueOf(
  registry: SkillRegistry,
  { embedder, cacheFolder }: CatalogueOptions = {},
  loadIndex = (): SkillIndex => buildIndex(registry.skills),
): Catalogue {
  const embeddings = embedder && new Embeddings(embedder, registry.skills, cacheFolder);
  return { registry, router: createRouter(registry, loadIndex, embeddings) };
}

function currentRecord({ file, source }: SkillLocation, stamp: string, known?: SkillRecord): SkillRecord {
  const unchanged = known?.stamp === stamp;
  // A file that failed is tried again, since the cause may have lain outside it.
  if (unchanged && known.fields?.source === source) return known;
  const { skill, problems } = readSkill({ file, source });
  if (unchanged && !skill && problems[0]!.reason === known.problems[0]?.reason) return known;
  // The fields are copied, because as slices they would keep the file's text in memory.
  const fields = skill && structuredClone(withoutBody(skill));
  return { file, stamp, revision: Math.floor(Math.random() * Number.MAX_SAFE_INTEGER), fields, problems };
}

const withoutBody = ({ body: _, ...fields }: Skill): Omit<Skill, "body"> => fields;

/** A fingerprint that changes whenever a file does. `fineDevices` collects the devices with sub-second timestamps. */
function stampOf(path: string, fineDevices: Set<number>): string {
  const info = statOrNothing(path);
  if (!info) return "missing";
  const modified = info.mtime?.getTime() ?? 0;
  if (modified % 1000 !== 0) fineDevices.add(info.dev);
  // A second edit within one tick of the file system's clock would leave the time as it is.
  const tickMs = fineDevices.has(info.dev) ? 20 : 2000;
  if (Math.abs(Date.now() - modified) < tickMs) return crypto.randomUUID();
  // `ctime` has only whole seconds, but unlike `mtime` it cannot be set back, as unpacking an archive does.
  return `${modified} ${(info.ctime?.getTime() ?? 0) / 1000} ${info.size} ${info.ino}`;
}

/** The stored index, with the rows of new and changed skills made afresh. */
function cachedIndex(
  skills: readonly Skill[],
  records: SkillRecord[],
  cache: CacheFile<{ index: SkillIndex; revisions: number[] }>,
  { onUncached }: CatalogueOptions,
): SkillIndex {
  const revisionOf = new Map(records.map(({ file, revision }) => [file, revision]));
  const revisions = skills.map(({ file }) => revisionOf.get(file)!);
  const stored = cache.read();
  const rowOf = new Map(revisions.map((revision, row) => [revision, row]));
  const earlier = stored && {
    index: stored.index,
    newRows: Int32Array.from(stored.revisions, (revision) => rowOf.get(revision) ?? -1),
  };
  if (earlier?.newRows.length === skills.length && earlier.newRows.every((row, oldRow) => row === oldRow)) {
    return earlier.index;
  }
  onUncached?.(skills.length - (earlier?.newRows.filter((row) => row >= 0).length ?? 0));
  const index = buildIndex(skills, earlier);
  cache.write({ index, revisions });
  return index;
}
