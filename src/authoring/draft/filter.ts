/** Decides which of the prompts and checks that the model wrote are worth keeping. */
import { contains } from "../../eval/evaluators/text.ts";
import { scratchPath } from "../../eval/workspace/paths.ts";
import { listSkillFiles } from "../../skill/files.ts";
import { lookupKey } from "../../skill/registry.ts";
import type { Skill } from "../../skill/skill.ts";
import { matchesInCode } from "../../validate/markdown.ts";
import { nearDuplicates } from "../../validate/near_duplicates.ts";
import type { Part } from "../parts.ts";
import type { Task } from "./ask.ts";
import type { DraftedTask } from "./file.ts";

/** Two prompts with this share of their words in common test the same thing. */
const SAME_PROMPT = 0.6;
/** Longer terms are dropped, because a correct answer may paraphrase them. */
const MOST_WORDS = 2;
/** Shorter terms are dropped, because any answer may contain them by chance. */
const FEWEST_CHARACTERS = 3;
const MOST_TERMS = 2;
/** A model may hand back the question's sample rubric unfilled. */
const BLANK_RUBRIC = /^(the answer)?[\s.…]*$/i;

export type DropReason = "named a skill" | "repeated another" | "tested nothing" | "did not need the skill";

/** A one-word name, such as `pdf`, is also what people call the subject. It counts only when used as a name. */
export function namesSkill(prompt: string, name: string): boolean {
  const words = lookupKey(name).split("-").map((word) => word.replace(/[^\p{L}\p{N}]/gu, "\\$&"));
  const spelt = words.join("[-_\\s]+");
  const forms = words.length > 1
    ? [spelt]
    : [`${spelt}\\W? skill`, `skill\\W{1,2}${spelt}`, `[/$@\`]${spelt}`, `(use|load|invoke) ${spelt}`];
  return new RegExp(`(?<![a-z\\d])(${forms.join("|")})(?![a-z\\d])`, "i").test(prompt.normalize("NFKC"));
}

/** `names` are those of the skills that the prompt is to choose between, and `kept` are the prompts so far. */
export function whyDrop(prompt: string, names: string[], kept: string[]): DropReason | undefined {
  if (!/\p{L}/u.test(prompt)) return "tested nothing";
  if (names.some((name) => namesSkill(prompt, name))) return "named a skill";
  const isAlike = (other: string): boolean =>
    other === prompt || nearDuplicates([other, prompt], SAME_PROMPT).length > 0;
  return kept.some(isAlike) ? "repeated another" : undefined;
}

/** A small model fills in every field, so a file counts only if the request names it. */
export function taskFrom(task: Task, part: Part, skill: Skill): DraftedTask {
  const prompt = task.request.trim();
  const isNamed = (path: string): boolean =>
    /\w\.\w/.test(path) && scratchPath(path) === path && prompt.includes(path);
  const files = Object.fromEntries(
    task.files.filter(({ path }) => isNamed(path)).map(({ path, text }) => [path, text]),
  );
  const path = isNamed(task.result_file) ? task.result_file : undefined;
  const terms = termsToCheck(task.key_terms, part, [prompt, ...path ? [files[path] ?? ""] : []], skill);
  const exact = terms.map((text) => path ? { FileContains: { path, text } } : { ResponseContains: text });
  const rubric = task.rubric.trim();
  const judged = BLANK_RUBRIC.test(rubric)
    ? []
    : [{ LLMJudge: { rubric, include_input: true, include_files: true } }];
  return { prompt, files, checks: exact.length > 0 ? exact : judged, part: part.title };
}

/** The text that a right answer cannot put in its own words: quotations, and code without its comments. */
function literalsIn(text: string): string {
  const code = [...matchesInCode(text, /[^`\r\n]+/g)].map(([line]) => line.replace(/(^|\s)(#|\/\/) .*/, ""));
  return [...code, ...text.match(/["“][^"“”\r\n]+["”]/g) ?? []].join("\n");
}

/** The terms that are worth a check: the part has them as literals, and what the agent is `given` does not. */
function termsToCheck(written: string[], part: Part, given: string[], skill: Skill): string[] {
  // The agent reads these files, and need not name them in its answer.
  const files = listSkillFiles(skill);
  const literals = literalsIn(part.text);
  const has = (text: string, term: string): boolean => contains(text, term, false, "prose");
  return [...new Set(written.map((term) => term.trim().replace(/^`+|`+$/g, "")))]
    .filter((term) => term.length >= FEWEST_CHARACTERS && term.split(/\s+/).length <= MOST_WORDS)
    .filter((term) => has(literals, term) && !files.includes(term) && !given.some((text) => has(text, term)))
    .slice(0, MOST_TERMS);
}
