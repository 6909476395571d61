import type { Skill } from "../skill/skill.ts";
import { countIn } from "./postings.ts";
import { CLOSE_LIKENESS, type Lookup } from "./ranking.ts";
import type { Reason } from "./router.ts";
import { summaryParts } from "./skill_text.ts";
import { wordsOf } from "./words.ts";

/** The query's words that a skill holds and where, the rarest first, then those that it only comes close to. */
export function reasonsFor(skill: Skill, row: number, lookups: Lookup[]): Reason[] {
  const parts = Object.entries(summaryParts(skill)).map(([field, text]) => ({ field, words: wordsOf(text) }));
  const exact: Reason[] = [];
  const near: Reason[] = [];
  const faint: Reason[] = [];
  const holding = (term: string) => parts.filter(({ words }) => words.some((word) => word.term === term));

  for (const { text, term, entries, spellings } of lookups.toSorted((a, b) => b.rarity - a.rarity)) {
    const fields = holding(term).map(({ field }) => field);
    if (countIn(entries.body, row) > 0) fields.push("body");
    if (fields.length > 0) {
      exact.push({ word: text, fields });
      continue;
    }
    const spelling = spellings.find((spelling) => countIn(spelling.entries, row) > 0);
    if (!spelling) continue;
    const holders = holding(spelling.term);
    const written = holders[0]!.words.find((word) => word.term === spelling.term)!;
    const word = `${text} ≈ ${written.text}`;
    const reason: Reason = { word, fields: holders.map(({ field }) => field), near: true };
    (spelling.likeness > CLOSE_LIKENESS ? near : faint).push(reason);
  }
  return exact.length + near.length > 0 ? [...exact, ...near] : faint;
}
