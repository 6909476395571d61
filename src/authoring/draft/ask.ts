/** What the model is asked, to draft a dataset. */
import { Type } from "@sinclair/typebox";
import type { Skill } from "../../skill/skill.ts";
import { CLOSED } from "../../support/json_schema.ts";
import type { Part } from "../parts.ts";
import { bullets, type Writer } from "../writer.ts";

/**
 * Each voice is asked for by itself, because a small model that is asked for variety writes one sentence many times.
 * It also ignores a style that is only described, so each voice has a sample.
 */
export const VOICES = {
  terse: { style: "a command of under ten words", sample: "Fix dripping tap, 15mm pipe" },
  casual: { style: "a short chat message in lower case", sample: "hey my tap keeps dripping lol, any ideas" },
  detailed: {
    style: "two short sentences with made-up names, numbers or files",
    sample: "The Grohe tap in flat 4B has dripped since 3 May. Which washer do I order?",
  },
  problem: {
    style: "one short sentence that only says what is wrong or missing, with no question",
    sample: "There is a puddle under my sink every morning.",
  },
  beginner: {
    style: "one short question in everyday words",
    sample: "How do I make the water stop dripping?",
  },
  formal: {
    style: "one polite sentence from a manager",
    sample: "Please arrange for the kitchen tap to be repaired by Friday.",
  },
};
export type Voice = keyof typeof VOICES;

/** How much of a part is shown. */
const MOST_CHARACTERS = 1_500;

const Requests = Type.Object({ requests: Type.Array(Type.String()) }, CLOSED);

const Task = Type.Object({
  request: Type.String(),
  files: Type.Array(Type.Object({ path: Type.String(), text: Type.String() }, CLOSED), { default: [] }),
  result_file: Type.String({ default: "" }),
  key_terms: Type.Array(Type.String()),
  rubric: Type.String(),
}, CLOSED);
export type Task = typeof Task.static;

const AIMS = {
  /** A neighbour's triggers serve as near misses. If it saw both skills, a small model would mix them up. */
  triggers: (count: number): string =>
    `Write ${count} requests for which an assistant needs this skill. Make each about a different, concrete ` +
    `situation, and use your own words.`,
  otherWork: (count: number): string =>
    `Think of other work in the same field, which this skill does NOT do. Write ${count} requests for such ` +
    `work, each on a different subject. The skill must be of no use for any of them.`,
};

export async function askForRequests(
  writer: Writer,
  skill: Skill,
  aim: keyof typeof AIMS,
  voice: Voice,
  count: number,
): Promise<string[]> {
  const { style, sample } = VOICES[voice];
  const reply = await writer.ask(
    Requests,
    `<skill>\n${skill.description}\n\n${await writer.excerptOf(skill)}\n</skill>`,
    AIMS[aim](count),
    `Write what the user types, in the language of the skill. Never mention skills. ` +
      `Each request is ${style}. On another subject, one would be: "${sample}"\n` +
      `Reply as {"requests": ["…", "…"]}, with ${count} requests in that style.`,
  );
  return reply?.requests.slice(0, count).map((text) => text.trim()) ?? [];
}

/** `earlier` lists only this part's earlier requests, because a small model would copy those of others. */
export function askForTask(
  writer: Writer,
  skill: Skill,
  { text }: Part,
  earlier: string[],
): Promise<Task | undefined> {
  return writer.ask(
    Task,
    `<skill>\n${skill.description}\n\n${text.slice(0, MOST_CHARACTERS).toWellFormed()}\n</skill>`,
    earlier.length > 0 ? `These tests exist already:\n${bullets(earlier)}` : "",
    `Write one new test of whether an assistant follows this part of the skill, in the language of the skill.
- "request": what a user types who has a concrete need and does not know the solution. It is in everyday words, and names no command or technique. Never mention skills. If the work is on a file, it names the file.
- "files": each file that the request names and the user has, with a few lines of made-up text. Otherwise [].
- "result_file": the file that the request asks to create or change. Otherwise "".
- "key_terms": the two or three commands, names or values, copied exactly from the skill, that a right result has. Each is one or two words.
- "rubric": one sentence, "The answer …", on what a right answer does that a wrong one would not.`,
    `Reply as {"request": "…", "files": [{"path": "…", "text": "…"}], "result_file": "…", "key_terms": ["…", "…"], "rubric": "…"}.`,
  );
}
