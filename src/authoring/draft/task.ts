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
/** Matches a name with an extension, or one such as Makefile. */
const FILE_NAME = /\.\p{L}|\p{L}file\b/u;
const UNFILLED = /^(the answer)?[\s.…]*$/i;
const ASK_FOR_RULE = "Give the main rule of that part as one sentence, by which an answer can be judged.";

const Files = Type.Object({
  changes_file: Type.Boolean(),
  files: Type.Array(Type.Object({ path: Type.String(), text: Type.String() }, CLOSED)),
}, CLOSED);

/** Asks the writer about one part. */
type Ask = Writer["ask"];

/** The last line of a cut part is dropped, as it may end inside a term. */
function shownText({ text }: Part): string {
  if (text.length <= MOST_CHARACTERS) return text;
  return text.slice(0, MOST_CHARACTERS).replace(/[\r\n].*$/, "").toWellFormed();
}

export function allowsExactCheck(part: Part, skill: Skill): boolean {
  return termsIn(shownText(part), skill).size > 0;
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
  const lines = termsIn(text, skill);
  const terms = await chooseTerms(ask, [...lines.keys()]);
  const aim = terms[earlier.length % terms.length];
  if (!aim && await writer.isSmall()) return undefined;
  const line = aim ? lines.get(aim) : await askForText(ask, "rule", ASK_FOR_RULE);
  const prompt = line && await askForRequest(ask, line, aim, earlier);
  const fixtures = prompt && await askForFiles(ask, prompt);
  if (!line || !prompt || !fixtures) return undefined;
  const { files, path } = fixtures;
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
    Type.Object({ key_terms: Type.Array(Type.String({ enum: terms })) }, CLOSED),
    `These terms are in that part of the skill:\n${bullets(terms)}`,
    `Choose up to three that it tells an assistant to use, and that the assistant would not know by itself. ` +
      `Leave out an example's own values, and what is only to be avoided. Reply as {"key_terms": ["…"]}.`,
  );
  return reply?.key_terms.filter((term) => terms.includes(term)).slice(0, 3) ?? [];
}

/** Earlier requests are listed only for a rule, because a small model, which always has a term, would copy them. */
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

/** `path` is the file to change. The result is undefined if the request changes a file that it does not name. */
async function askForFiles(ask: Ask, prompt: string) {
  const reply = !FILE_NAME.test(prompt) ? undefined : await ask(
    Files,
    `A user asks: ${prompt}`,
    `- "changes_file": true if they tell you to change or create a file, and false if they ask a question.
- "files": each file that they name, with a few made-up lines as they are before the work. The file to change comes first, and a new one has no text.`,
    `Reply as {"changes_file": …, "files": [{"path": "…", "text": "…"}]}.`,
  );
  const all = reply?.files.map(({ path, text }) => ({ path: scratchPath(path) ?? "", text })) ?? [];
  // A small model makes up files for any request.
  const named = all.filter(({ path }) => FILE_NAME.test(path) && prompt.includes(path));
  if (reply?.changes_file && named[0] !== all[0]) return undefined;
  return {
    files: Object.fromEntries(named.flatMap(({ path, text }) => text ? [[path, text]] : [])),
    path: reply?.changes_file ? named[0]?.path : undefined,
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
  return reply?.[key]?.trim().replace(UNFILLED, "") ?? "";
}
