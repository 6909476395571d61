import { resolve } from "node:path";
import type { Embedder } from "../model/model.ts";
import { discoverSkills } from "../skill/discover.ts";
import { readSkill } from "../skill/read.ts";
import { createRegistry } from "../skill/registry.ts";
import type { SkillRegistry, SkillRoot } from "../skill/skill.ts";
import { CacheFile } from "./cache_file.ts";
import { createRouter } from "./create_router.ts";
import { Embeddings } from "./embeddings.ts";
import { cachedIndex } from "./index_cache.ts";
import type { Catalogue } from "./router.ts";
import { type CachedResult, readSkills } from "./skill_cache.ts";
import { buildIndex, type SkillIndex } from "./skill_index.ts";

export interface CatalogueOptions {
  /** Where large catalogues and embeddings are kept between starts. Without it, nothing is written. */
  cacheFolder?: string;
  embedder?: Embedder;
}

/** Fewer skills than this are read about as quickly as a cache. */
export const FEWEST_CACHED_SKILLS = 64;

/** The skills below `roots` as they are on disk now. Indexing waits for the first search. */
export function openCatalogue(roots: SkillRoot[], options: CatalogueOptions = {}): Catalogue {
  const { found, problems } = discoverSkills(roots);
  const folder = found.length >= FEWEST_CACHED_SKILLS ? options.cacheFolder : undefined;
  // Roots that hold nothing are left out, so projects that share the home folder's skills share its cache.
  const subject = JSON.stringify(
    roots.map(({ path }) => resolve(path)).filter((path) => found.some(({ file }) => file.startsWith(path))),
  );
  const results: CachedResult[] = folder === undefined
    ? found.map(({ file, source }) => readSkill(file, source))
    : readSkills(found, new CacheFile(folder, "skills", subject));
  const registry = createRegistry(
    results.flatMap(({ skill }) => skill ?? []),
    problems.concat(results.flatMap((result) => result.problems)),
  );
  if (folder === undefined) return catalogueOf(registry, options);

  return withRouter(registry, options, () => {
    const revisionOf = new Map(results.map(({ skill, revision }) => [skill, revision]));
    const revisions = registry.skills.map((skill) => revisionOf.get(skill)!);
    return cachedIndex(registry.skills, revisions, new CacheFile(folder, "index", subject));
  });
}

export function catalogueOf(registry: SkillRegistry, options: CatalogueOptions = {}): Catalogue {
  return withRouter(registry, options, () => buildIndex(registry.skills));
}

function withRouter(
  registry: SkillRegistry,
  { embedder, cacheFolder }: CatalogueOptions,
  loadIndex: () => SkillIndex,
): Catalogue {
  const embeddings = embedder && new Embeddings(embedder, registry.skills, cacheFolder);
  return { registry, router: createRouter(registry, loadIndex, embeddings) };
}
