/** What the model is asked, to draft a dataset. */
import { Type } from "@sinclair/typebox";
import type { Skill } from "../../skill/skill.ts";
import { bullets, CLOSED, type Writer } from "../writer.ts";

/** One question for each: asked for variety in one go, a small model writes the same sentence many times. */
export const VOICES = {
  terse: "an expert in a hurry: a command of under ten words",
  casual: "someone chatting: lower case, informal, with no full stop",
  detailed: "someone at work: two sentences, with made-up names, numbers or files",
  problem: "someone who tells what is going wrong for them, and does not know the name for what they need",
  beginner: "a beginner: a question in everyday words, with no jargon",
  formal: "a manager: one polite sentence that says what result is wanted",
};
export type Voice = keyof typeof VOICES;

const Requests = Type.Object({ requests: Type.Array(Type.String()) }, CLOSED);

const Task = Type.Object({
  request: Type.String(),
  rubric: Type.String(),
  key_terms: Type.Array(Type.String()),
}, CLOSED);
export type Task = typeof Task.static;

async function about(writer: Writer, skill: Skill): Promise<string> {
  return `<skill>\n${skill.description}\n\n${await writer.excerptOf(skill)}\n</skill>`;
}

async function requests(writer: Writer, count: number, ...paragraphs: string[]): Promise<string[]> {
  const form =
    `Write what the user types, in the first person, in the language of the skill. Never mention ` +
    `skills. Reply as {"requests": ["…"]}, with ${count} requests.`;
  return (await writer.ask(Requests, ...paragraphs, form))?.requests.slice(0, count) ?? [];
}

/** A neighbour's are near misses. Shown both skills, a small model would write requests for the wrong one. */
export async function askForTriggers(
  writer: Writer,
  skill: Skill,
  voice: Voice,
  count: number,
): Promise<string[]> {
  return requests(
    writer,
    count,
    await about(writer, skill),
    `Write ${count} requests for which an assistant needs this skill. Make each about a different, concrete ` +
      `situation, and use your own words.`,
    `They are written by ${VOICES[voice]}.`,
  );
}

export async function askForOutsiders(
  writer: Writer,
  skill: Skill,
  voice: Voice,
  count: number,
): Promise<string[]> {
  return requests(
    writer,
    count,
    await about(writer, skill),
    `Think of other work in the same field, which this skill does NOT do. Write ${count} requests for such ` +
      `work, each on a different subject. The skill must be of no use for any of them.`,
    `They are written by ${VOICES[voice]}.`,
  );
}

export async function askForTask(writer: Writer, skill: Skill, earlier: string[]): Promise<Task | undefined> {
  return writer.ask(
    Task,
    await about(writer, skill),
    earlier.length > 0 ? `These tests exist already:\n${bullets(earlier)}` : "",
    `Write one new test of whether an assistant follows this skill, in the language of the skill.
- "request": a concrete task, as a user types it. It holds all the data that is needed, and has no attachments. Never mention skills.
- "rubric": one sentence, "The answer …", on what a right answer does that a wrong one would not.
- "key_terms": one or two exact words, commands or values from the skill that every right answer must contain, and that the request does not.`,
    `Reply as {"request": "…", "rubric": "…", "key_terms": ["…"]}.`,
  );
}
