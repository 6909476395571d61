/** Ranks skills for a request with no model, and chooses one where the evidence is enough. */
import type { Skill, SkillRegistry } from "../skill/skill.ts";
import type { Embeddings } from "./embeddings.ts";
import { countIn } from "./postings.ts";
import { bestRows, type Lookup, lookUp, type Reason, reasonsFor, scoreRows, WEIGHTS } from "./ranking.ts";
import { exclusionsOf, type Field, type SkillIndex } from "./skill_index.ts";
import { wordsOf } from "./words.ts";

export interface Match {
  skill: Skill;
  score: number;
  /** Why it matched: words of the query, and the parts of the skill that hold them. */
  reasons: Reason[];
}

/** `sure` accepts only a match so clear that a model need not confirm it. */
type Confidence = "likely" | "sure";

export interface Router {
  /** Best first; skills that match nothing are left out. Includes skills that only the user may invoke. */
  search(query: string, limit: number, signal?: AbortSignal): Promise<Match[]>;
  /** The skill to load with no model's help, or nothing when the evidence is too thin. */
  choose(query: string, signal?: AbortSignal, confidence?: Confidence): Promise<Skill | undefined>;
}

/** The skills that a command works with, and the means to rank them. */
export interface Catalogue {
  registry: SkillRegistry;
  router: Router;
}

/** In a long prompt, the request stands at one end and pasted material fills the middle. */
const CHARACTERS_AT_EACH_END = 1000;

/** `loadIndex` is called at the first search. */
export function createRouter(
  registry: SkillRegistry,
  loadIndex: () => SkillIndex,
  embeddings?: Embeddings,
): Router {
  const { skills } = registry;
  let loaded: SkillIndex | undefined;

  async function rank(query: string, signal?: AbortSignal) {
    signal?.throwIfAborted();
    const { readQuery } = await import("./query.ts");
    const index = loaded ??= loadIndex();
    const text = endsOf(query);
    const lookups = readQuery(text).map((word) => lookUp(word, index));
    const scores = scoreRows(lookups, index);
    const closeness = skills.length > 0 && text.trim()
      ? await embeddings?.closeness(text, signal)
      : undefined;
    // Word scores are not normalised, so embeddings decide when few words match and matter less when many do.
    closeness?.forEach((value, row) => scores[row]! += WEIGHTS.meaning * Math.max(0, value));

    // A query that is a skill's name means that skill, however well others match it.
    const named = registry.find(query);
    if (named) scores[skills.indexOf(named)] = scores.reduce((a, b) => Math.max(a, b)) + 1;
    return { index, lookups, scores, closeness, named };
  }

  async function convincingSkill(query: string, confidence: Confidence, signal?: AbortSignal) {
    const { index, lookups, scores, closeness, named } = await rank(query, signal);
    const [row, next] = bestRows(scores.map((score, row) => skills[row]!.modelInvocable ? score : 0), 2);
    if (row === undefined) return undefined;
    const lead = next === undefined ? Infinity : scores[row]! / scores[next]!;
    const skill = skills[row]!;
    const candidate = { skill, row, lead, closeness: closeness?.[row] };
    return skill === named || isConvincing(candidate, lookups, index, confidence) ? skill : undefined;
  }

  return {
    async search(query, limit, signal) {
      const { lookups, scores, closeness, named } = await rank(query, signal);
      return bestRows(scores, limit).map((row): Match => ({
        skill: skills[row]!,
        score: scores[row]!,
        // This is a getter because most callers never look, and explaining a match costs more than finding it.
        get reasons() {
          const reasons = reasonsFor(this.skill, row, lookups);
          if (this.skill === named && reasons.length === 0) reasons.push({ word: query, fields: ["name"] });
          if (closeness && closeness[row]! > 0) reasons.push({ word: "(meaning)", fields: ["description"] });
          return reasons;
        },
      }));
    },

    async choose(query, signal, confidence = "likely") {
      // In "Summarize this: <a page about storms>", the page outweighs the request, so the request is tried first.
      const instruction = instructionOf(query);
      return (instruction ? await convincingSkill(instruction, confidence, signal) : undefined) ??
        await convincingSkill(query, confidence, signal);
    },
  };
}

/** The few words before a colon or a blank line, where far more text follows. */
function instructionOf(query: string): string | undefined {
  const end = endsOf(query).search(/:\s|\n\s*\n/);
  return end > 0 && end < Math.min(CHARACTERS_AT_EACH_END, query.length / 4)
    ? query.slice(0, end)
    : undefined;
}

function endsOf(query: string): string {
  return query.length <= 2 * CHARACTERS_AT_EACH_END
    ? query
    : `${query.slice(0, CHARACTERS_AT_EACH_END)} ${query.slice(-CHARACTERS_AT_EACH_END)}`.toWellFormed();
}

interface Candidate {
  skill: Skill;
  row: number;
  /** Its score divided by that of the next best skill. */
  lead: number;
  /** From `Embeddings.closeness`. */
  closeness?: number;
}

/** Higher thresholds miss true matches, and lower ones accept requests that need no skill. */
const NEEDED: Record<Confidence, { evidence: number; lead: number; words: number }> = {
  likely: { evidence: 0.51, lead: 1, words: 0 },
  // One shared word is what a near miss has, and in a small catalogue no rival would outweigh it.
  sure: { evidence: 1, lead: 2, words: 2 },
};

/**
 * Whether the best-ranked skill applies at all. Its score cannot say, because that is relative to the catalogue: in
 * a catalogue of one, every word has the same IDF. So this weighs the words that the skill's summary shares with
 * the request against how likely they were to match by chance.
 */
function isConvincing(
  { skill, row, lead, closeness = 0 }: Candidate,
  lookups: Lookup[],
  index: SkillIndex,
  confidence: Confidence,
): boolean {
  const catalogueSize = index.summary.lengths.length;
  // Some skill is always the closest, so only the excess over the expected maximum of random scores counts.
  let evidence = Math.max(0, closeness - Math.sqrt(2 * Math.log(catalogueSize)));
  let [shared, unexplained] = [0, 0];
  const excluded = new Set(wordsOf(exclusionsOf(skill)).map(({ term }) => term));

  for (const { term, rarity, isIncidental, entries } of lookups) {
    const countOf = (field: Field): number => countIn(entries[field][0]!, row);
    const worth = 0.5 + rarity;
    if (countOf("summary") > 0) {
      const emphasis = 1 + 0.7 * Math.log(countOf("summary") + countOf("name"));
      const exclusiveness = 1 - 0.5 * Math.log(entries.summary[0]!.length) / Math.log(catalogueSize + 4);
      evidence += worth * emphasis * exclusiveness;
      shared++;
      continue;
    }
    if (excluded.has(term)) evidence -= worth;
    if (!isIncidental) unexplained += countOf("body") > 0 ? 0.5 : 1;
  }

  const wordiness = 1 + index.summary.lengths[row]! / 10 + index.body.lengths[row]! / 100;
  const chances = (1 + unexplained) ** 1.5 * wordiness * catalogueSize ** 0.25;
  const needed = NEEDED[confidence];
  return shared >= needed.words && lead >= needed.lead && evidence > needed.evidence * chances ** 0.25;
}
