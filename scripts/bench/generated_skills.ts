// A seeded catalogue whose size and vocabulary resemble public skills': about 7 KB each, by Zipf's law.
import { Buffer } from "node:buffer";
import { join } from "node:path";
import vocabulary from "js-tiktoken/ranks/cl100k_base";

/** About 25,000 real words, the commonest first. */
const WORDS = vocabulary.bpe_ranks.split(" ")
  .map((token) => Buffer.from(token, "base64").toString())
  .filter((token) => /^ [a-z]{2,}$/.test(token))
  .map((token) => token.slice(1));

/** Writes the skills below `root`, and gives a request for each. */
export function generateSkills(root: string, count: number): { query: string; name: string }[] {
  let state = 1;
  const random = (): number => (state = state * 48_271 % 2_147_483_647) / 2_147_483_647;
  const oneOf = (items: string[]): string => items[Math.floor(random() * items.length)]!;
  const several = (length: number, make: () => string): string[] => Array.from({ length }, make);
  const everydayWord = (): string => WORDS[Math.floor((WORDS.length / 20) ** random() * 20) - 20]!;

  return Array.from({ length: count }, (_, at) => {
    // Each skill has a subject of its own, and identifiers that occur nowhere else.
    const subject = several(12, () => oneOf(WORDS));
    const identifiers = several(15, () => oneOf(subject) + oneOf(WORDS));
    const text = (words: number, onSubject: number): string =>
      several(words, () => random() < onSubject ? oneOf(subject) : everydayWord()).join(" ");
    const section = (): string =>
      `## ${text(3, 0.5)}\n\n${text(55, 0.15)} — ${text(25, 0.15)}.\n\n` +
      several(4, () => `- \`${oneOf(identifiers)}\`: ${text(10, 0.15)}\n`).join("");

    const name = `${subject[0]}-${subject[1]}-${at}`;
    const body = several(3 + Math.floor(random() * 10), section).join("\n");
    const folder = join(root, `group-${at % 50}`, name);
    Deno.mkdirSync(folder, { recursive: true });
    Deno.writeTextFileSync(
      join(folder, "SKILL.md"),
      `---\nname: ${name}\ndescription: ${text(20, 0.4)}. Use when ${text(25, 0.3)}.\n` +
        `metadata:\n  tags: ${subject.slice(2, 5).join(", ")}\n---\n\n${body}`,
    );
    return { query: text(20, 0.3), name };
  });
}
