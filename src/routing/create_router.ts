import type { Skill, SkillRegistry } from "../skill/skill.ts";
import { isConvincing } from "./choice.ts";
import type { Embeddings } from "./embeddings.ts";
import { endsOf, instructionOf, readQuery } from "./query.ts";
import { bestRows, Ranker } from "./ranking.ts";
import { reasonsFor } from "./reasons.ts";
import type { Confidence, Match, Router } from "./router.ts";
import type { SkillIndex } from "./skill_index.ts";

/**
 * What one standard deviation of closeness in meaning is worth: about one telling word. Word scores are left
 * unscaled, so meaning leads where few words match and gives way where many do.
 */
const MEANING_WEIGHT = 3.5;

/** `loadIndex` is called at the first search. */
export function createRouter(
  registry: SkillRegistry,
  loadIndex: () => SkillIndex,
  embeddings?: Embeddings,
): Router {
  const { skills } = registry;
  let ranker: Ranker | undefined;

  async function rank(query: string, signal?: AbortSignal) {
    signal?.throwIfAborted();
    const words = await readQuery(query);
    ranker ??= new Ranker(loadIndex());
    const lookups = words.map((word) => ranker!.lookUp(word));
    const scores = ranker.score(lookups);
    const closeness = skills.length > 0 && query.trim() !== ""
      ? await embeddings?.closeness(endsOf(query), signal)
      : undefined;
    closeness?.forEach((value, row) => scores[row]! += MEANING_WEIGHT * Math.max(0, value));

    // A query that is a skill's name means that skill, whatever its siblings say about it.
    const named = registry.find(query);
    if (named) scores[skills.indexOf(named)] = scores.reduce((a, b) => Math.max(a, b)) + 1;
    return { index: ranker.index, lookups, scores, closeness, named };
  }

  async function convincingSkill(
    query: string,
    confidence: Confidence,
    signal?: AbortSignal,
  ): Promise<Skill | undefined> {
    const { index, lookups, scores, closeness, named } = await rank(query, signal);
    const [row, next] = bestRows(scores.map((score, row) => skills[row]!.modelInvocable ? score : 0), 2);
    if (row === undefined) return undefined;
    const skill = skills[row]!;
    const lead = next === undefined ? Infinity : scores[row]! / scores[next]!;
    const candidate = { skill, row, lead, closeness: closeness?.[row] };
    return skill === named || isConvincing(candidate, lookups, index, confidence) ? skill : undefined;
  }

  return {
    async search(query, limit, signal) {
      const { lookups, scores, closeness, named } = await rank(query, signal);
      return bestRows(scores, limit).map((row): Match => ({
        skill: skills[row]!,
        score: scores[row]!,
        // Most callers never look, and explaining a match costs more than finding it.
        get reasons() {
          const reasons = reasonsFor(this.skill, row, lookups);
          if (this.skill === named && reasons.length === 0) reasons.push({ word: query, fields: ["name"] });
          if (closeness && closeness[row]! > 0) reasons.push({ word: "(meaning)", fields: ["description"] });
          return reasons;
        },
      }));
    },

    async choose(query, signal, confidence = "likely") {
      // In "Summarize this: <a page about storms>", the page outweighs the request, so the request goes first.
      const instruction = instructionOf(query);
      return (instruction ? await convincingSkill(instruction, confidence, signal) : undefined) ??
        await convincingSkill(query, confidence, signal);
    },
  };
}
