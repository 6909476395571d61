import { resolve } from "node:path";
import type { Embedder } from "../model/model.ts";
import { loadRegistry } from "../skill/load.ts";
import type { SkillRegistry, SkillRoot } from "../skill/skill.ts";
import { statOrNothing } from "../support/files.ts";
import { cachedIndex, loadThroughCache } from "./cache.ts";
import { CacheFile } from "./cache_file.ts";
import { Embeddings } from "./embeddings.ts";
import { type Catalogue, createRouter } from "./router.ts";
import { buildIndex, type SkillIndex } from "./skill_index.ts";

export interface CatalogueOptions {
  /** Where large catalogues and embeddings are kept between starts. Without it, nothing is written. */
  cacheFolder?: string;
  embedder?: Embedder;
  /** Called before skills that are not in the cache are read, and again before they are indexed. */
  onUncached?: (count: number) => void;
}

/** The skills below `roots` as they are on disk now. Indexing waits for the first search. */
export function openCatalogue(roots: SkillRoot[], options: CatalogueOptions = {}): Catalogue {
  const { cacheFolder, onUncached } = options;
  if (cacheFolder === undefined) return catalogueOf(loadRegistry(roots), options);

  // Folders that do not exist are left out, so that projects with only the home folder's skills share one cache.
  const present = roots.filter(({ path, source }) => source === "custom" || statOrNothing(path));
  const subject = JSON.stringify(present.map(({ path, source }) => [resolve(path), source]));
  const { registry, revisions } = loadThroughCache(
    present,
    new CacheFile(cacheFolder, "skills", subject),
    onUncached,
  );
  if (!revisions) return catalogueOf(registry, options);
  const indexFile = new CacheFile<number[]>(cacheFolder, "index", subject);
  return withRouter(registry, options, () => cachedIndex(registry.skills, revisions, indexFile, onUncached));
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
