// Textbook methods for bench:router. They share no code with the router, so tuning it cannot move them.
import MiniSearch from "minisearch";
import { stemmer } from "stemmer";
import type { Skill } from "../../src/skill/skill.ts";

/** Best first. */
export type Search = (query: string) => Skill[] | Promise<Skill[]>;
/** One score for each text. */
type Scorer = (query: string) => number[];

const STOP_WORDS = new Set(
  `a about all also an and any are as at be but by can could do does for from has have help how i if in into is it
  its me my need not of on or our please should so some that the their them there these they this to use user using
  want was we what when where which who will with would you your`.split(/\s+/),
);

const words = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const contentWords = (text: string): string[] => words(text).filter((word) => !STOP_WORDS.has(word));

function tally(items: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

function bm25(texts: string[]): Scorer {
  const stems = (text: string): string[] => contentWords(text).map(stemmer);
  const documents = texts.map(stems).map((terms) => ({ length: terms.length, counts: tally(terms) }));
  const holders = tally(documents.flatMap(({ counts }) => [...counts.keys()]));
  const average = documents.reduce((sum, { length }) => sum + length, 0) / texts.length;
  return (query) => {
    const terms = [...new Set(stems(query))].filter((term) => holders.has(term));
    return documents.map(({ length, counts }) =>
      terms.reduce((sum, term) => {
        const [count, held] = [counts.get(term) ?? 0, holders.get(term)!];
        const idf = Math.log(1 + (texts.length - held + 0.5) / (held + 0.5));
        return sum + idf * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * length / average));
      }, 0)
    );
  };
}

/** The cosine of TF-IDF vectors of runs of three to five characters. */
function characterCosine(texts: string[]): Scorer {
  const grams = (text: string): Map<string, number> =>
    tally(
      contentWords(text).map((word) => ` ${word} `).flatMap((word) =>
        [3, 4, 5].flatMap((size) =>
          Array.from({ length: word.length - size + 1 }, (_, at) => word.slice(at, at + size))
        )
      ),
    );
  const holders = tally(texts.flatMap((text) => [...grams(text).keys()]));
  const vectorOf = (text: string): [string, number][] => {
    const weights = [...grams(text)].filter(([gram]) => holders.has(gram)).map(([gram, count]) =>
      [gram, (1 + Math.log(count)) * (1 + Math.log(texts.length / holders.get(gram)!))] as const
    );
    const size = Math.hypot(...weights.map(([, weight]) => weight));
    return weights.map(([gram, weight]) => [gram, weight / size]);
  };
  const vectors = texts.map((text) => new Map(vectorOf(text)));
  return (query) => {
    const asked = vectorOf(query);
    return vectors.map((vector) =>
      asked.reduce((sum, [gram, weight]) => sum + weight * (vector.get(gram) ?? 0), 0)
    );
  };
}

export function baselines(skills: readonly Skill[]): Record<string, Search> {
  const weighted = (...parts: [number, Scorer][]): Search => (query) => {
    const scores = parts.map(([weight, scorer]) => scorer(query).map((score) => weight * score));
    return skills
      .map((skill, at) => ({ skill, score: scores.reduce((sum, part) => sum + part[at]!, 0) }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score)
      .map(({ skill }) => skill);
  };
  const described = skills.map(({ description }) => new Set(words(description)));
  const wordCount: Scorer = (query) => {
    const asked = words(query);
    return described.map((held) => asked.filter((word) => held.has(word)).length);
  };
  const miniSearch = new MiniSearch({ fields: ["name", "description"] });
  miniSearch.addAll(skills.map(({ name, description }, id) => ({ id, name, description })));
  const heads = skills.map(({ name, description }) => `${name} ${description}`);
  const [name, head, body] = [skills.map(({ name }) => name), heads, skills.map(({ body }) => body)].map(
    bm25,
  );

  return {
    "query words in the description": weighted([1, wordCount]),
    "MiniSearch defaults": (query) => miniSearch.search(query).map(({ id }) => skills[id]!),
    "BM25 on name and description": weighted([1, head!]),
    "+ 0.75 body": weighted([1, head!], [0.75, body!]),
    "+ 0.5 name, 1.5 body, 20 character cosine": weighted(
      [1, head!],
      [0.5, name!],
      [1.5, body!],
      [20, characterCosine(heads)],
    ),
  };
}
