import type { Embedder } from "../model/model.ts";
import { loadRegistry } from "../skill/load.ts";
import type { Skill, SkillRegistry, SkillRoot } from "../skill/skill.ts";
import type { Catalogue, Match } from "./router.ts";
import { termsOf } from "./words.ts";

export interface CatalogueOptions {
  cacheFolder?: string;
  embedder?: Embedder;
}

export function openCatalogue(roots: SkillRoot[], options: CatalogueOptions = {}): Catalogue {
  return catalogueOf(loadRegistry(roots), options);
}

export function catalogueOf(registry: SkillRegistry, _options: CatalogueOptions = {}): Catalogue {
  let fields: ReturnType<typeof indexField>[] | undefined;
  function rank(query: string): Match[] {
    fields ??= [
      indexField("description", registry.skills, (s) => [s.name, s.description, ...s.tags].join(" ")),
      indexField("body", registry.skills, (s) => s.body),
    ];
    const terms = [...new Set(termsOf(query))];
    return registry.skills.map((skill, at) => ({
      skill,
      score: fields!.reduce((sum, field) => terms.reduce((sum, term) => sum + field.score(term, at), sum), 0),
      reasons: terms
        .map((word) => ({ word, fields: fields!.filter((f) => f.score(word, at) > 0).map((f) => f.name) }))
        .filter((reason) => reason.fields.length > 0),
    })).filter((match) => match.score > 0).sort((a, b) => b.score - a.score);
  }
  return {
    registry,
    router: {
      search: (query, limit) => Promise.resolve(rank(query).slice(0, limit)),
      choose: (query) =>
        Promise.resolve(
          rank(query).find(({ skill, reasons }) =>
            skill.modelInvocable && reasons.some((reason) => reason.fields.includes("description"))
          )?.skill,
        ),
    },
  };
}

function indexField(name: string, skills: readonly Skill[], textOf: (skill: Skill) => string) {
  const counts = new Map<string, Map<number, number>>();
  const lengths = skills.map((skill, at) => {
    const terms = termsOf(textOf(skill));
    for (const term of terms) {
      const holders = counts.get(term) ?? new Map<number, number>();
      counts.set(term, holders.set(at, (holders.get(at) ?? 0) + 1));
    }
    return terms.length;
  });
  const average = lengths.reduce((a, b) => a + b, 0) / skills.length;
  return {
    name,
    score(term: string, at: number): number {
      const holders = counts.get(term);
      const count = holders?.get(at);
      if (!holders || !count) return 0;
      const rarity = Math.log(1 + (skills.length - holders.size + 0.5) / (holders.size + 0.5));
      return rarity * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * lengths[at]! / average));
    },
  };
}
