/**
 * Writes a task for one part of a skill, starting from its answer. A model that writes the request first
 * goes on to check for words that the request does not call for.
 */
import { Type } from "@sinclair/typebox";
import { scratchPath } from "../../eval/workspace/paths.ts";
import type { Skill } from "../../skill/skill.ts";
import { CLOSED } from "../../support/json_schema.ts";
import type { Part } from "../parts.ts";
import { bullets, type Writer } from "../writer.ts";
import type { DraftedTask } from "./file.ts";
import { has, termsIn } from "./terms.ts";

/** How much of a part is shown. */
const MOST_CHARACTERS = 1_500;
const FILE_NAME = /[\w./-]*\w\.[a-z]\w*/g;

const Files = Type.Object({
  changes_file: Type.Boolean(),
  files: Type.Array(Type.Object({ path: Type.String(), text: Type.String() }, CLOSED)),
}, CLOSED);

/** Asks the writer about one part. */
type Ask = Writer["ask"];

function shownText({ text }: Part): string {
  return text.slice(0, MOST_CHARACTERS).toWellFormed();
}

export function allowsExactCheck(part: Part, skill: Skill): boolean {
  return termsIn(shownText(part), skill).length > 0;
}

/** `earlier` are the requests that were written for this part. The task has no checks if it would test nothing. */
export async function writeTask(
  writer: Writer,
  skill: Skill,
  part: Part,
  earlier: string[],
): Promise<DraftedTask | undefined> {
  const text = shownText(part);
  const ask: Ask = (schema, ...paragraphs) =>
    writer.ask(schema, `<skill>\n${skill.description}\n\n${text}\n</skill>`, ...paragraphs);
  const terms = await chooseTerms(ask, termsIn(text, skill));
  const aim = terms[earlier.length % terms.length];
  const line = aim ? text.split("\n").find((line) => line.includes(aim)) : await askForText(
    ask,
    "rule",
    "Give the main rule of that part as one sentence, by which an answer can be judged.",
  );
  const prompt = line && await askForRequest(ask, line, aim, earlier);
  if (!line || !prompt) return undefined;
  const { files, path } = await askForFiles(ask, prompt);
  const task = { prompt, files, part: part.title };
  if (!aim) {
    const rubric = `The answer follows this rule: ${line}`;
    return { ...task, checks: [{ LLMJudge: { rubric, include_input: true, include_files: true } }] };
  }
  const given = [prompt, ...Object.values(files)].join("\n");
  const unsaid = [aim, ...terms].filter((term) => line.includes(term) && !has(given, term));
  const solution = unsaid.length > 0 ? await askForSolution(ask, task, path) : "";
  const term = unsaid.find((term) => has(solution, term));
  const check = path ? { FileContains: { path, text: term } } : { ResponseContains: term };
  return { ...task, checks: term ? [check] : [] };
}

/** The schema holds the model to the part's own terms. Asked to copy some, a small model writes sentences. */
async function chooseTerms(ask: Ask, terms: string[]): Promise<string[]> {
  const reply = terms.length === 0 ? undefined : await ask(
    Type.Object({ key_terms: Type.Array(Type.String({ enum: terms }), { maxItems: 3 }) }, CLOSED),
    `These terms are in that part of the skill:\n${bullets(terms)}`,
    `Choose up to three that it tells an assistant to use, and that the assistant would not know by itself. ` +
      `Leave out an example's own values, and what is only to be avoided. Reply as {"key_terms": ["…"]}.`,
  );
  return reply?.key_terms.filter((term) => terms.includes(term)) ?? [];
}

/** A term makes the request a new one. Shown the earlier ones too, a small model would copy them. */
function askForRequest(ask: Ask, line: string, term: string | undefined, earlier: string[]): Promise<string> {
  const answer = term ? `\`${term}\`` : "that rule";
  return askForText(
    ask,
    "request",
    !term && earlier.length > 0 ? `These tests exist already:\n${bullets(earlier)}` : "",
    `Write a new test of this line:\n${line}`,
    `The right answer is ${answer}. Write the request, as a user types it who has a concrete need and has never ` +
      `heard of ${answer}. It says what they are working with and what they want to achieve, in one or two ` +
      `sentences of everyday words, in the language of the skill. If the line is about what to write in a file, ` +
      `they ask you to change one, and give its name. Never mention skills.`,
  );
}

/** `path` is the file to change. A small model makes up files for any request, so only those that it names count. */
async function askForFiles(ask: Ask, prompt: string) {
  const named = prompt.match(FILE_NAME)?.filter((path) => scratchPath(path) === path) ?? [];
  const reply = named.length === 0 ? undefined : await ask(
    Files,
    `A user asks: ${prompt}`,
    `- "changes_file": true if they tell you to change or create a file, and false if they ask a question.
- "files": each of ${
      named.join(", ")
    } that is a file, with a few made-up lines as they are before the work. The file to change comes first, and a new one has no text.`,
    `Reply as {"changes_file": …, "files": [{"path": "…", "text": "…"}]}.`,
  );
  const files = reply?.files.filter(({ path }) => named.includes(path)) ?? [];
  return {
    files: Object.fromEntries(files.flatMap(({ path, text }) => text ? [[path, text]] : [])),
    path: reply?.changes_file ? files[0]?.path : undefined,
  };
}

/** The writer is not told the term here, so its solution shows whether the request and the part lead to it. */
function askForSolution(ask: Ask, { prompt, files }: Omit<DraftedTask, "checks">, path?: string) {
  const wanted = path ? `the new text of ${path}` : "the short answer";
  return askForText(
    ask,
    "answer",
    `A user asks: ${prompt}`,
    ...Object.entries(files).map(([name, text]) => `${name} holds:\n${text}`),
    `Give ${wanted} that the skill calls for, with its exact commands and names.`,
  );
}

/** Gives "" if the reply is of no use, as when the model hands the sample back unfilled. */
async function askForText(ask: Ask, key: string, ...paragraphs: string[]): Promise<string> {
  const schema = Type.Object({ [key]: Type.String() }, CLOSED);
  const reply = await ask(schema, ...paragraphs, `Reply as {"${key}": "…"}.`);
  return reply?.[key]?.trim().replace(/^…$/, "") ?? "";
}
