/** What the model is asked, to draft a dataset. */
import { Type } from "@sinclair/typebox";
import type { Skill } from "../../skill/skill.ts";
import { bullets, CLOSED, type Writer } from "../writer.ts";

/**
 * One question for each: asked for variety in one go, a small model writes the same sentence many times. It also
 * ignores a style that is only described, so each has a sample.
 */
export const VOICES = {
  terse: ["a command of under ten words", "Fix dripping tap, 15mm pipe"],
  casual: ["a short chat message in lower case", "hey my tap keeps dripping lol, any ideas"],
  detailed: [
    "two short sentences with made-up names, numbers or files",
    "The Grohe tap in flat 4B has dripped since 3 May. Which washer do I order?",
  ],
  problem: [
    "one short sentence that only says what is wrong or missing, with no question",
    "There is a puddle under my sink every morning.",
  ],
  beginner: ["one short question in everyday words", "How do I make the water stop dripping?"],
  formal: [
    "one polite sentence from a manager",
    "Please arrange for the kitchen tap to be repaired by Friday.",
  ],
};
export type Voice = keyof typeof VOICES;

const Requests = Type.Object({ requests: Type.Array(Type.String()) }, CLOSED);

const Task = Type.Object({
  request: Type.String(),
  key_terms: Type.Array(Type.String()),
  rubric: Type.String(),
}, CLOSED);
export type Task = typeof Task.static;

const AIMS = {
  /** A neighbour's are near misses. Shown both skills, a small model would write requests for the wrong one. */
  triggers: (count: number): string =>
    `Write ${count} requests for which an assistant needs this skill. Make each about a different, concrete ` +
    `situation, and use your own words.`,
  outsiders: (count: number): string =>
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
  const [style, sample] = VOICES[voice];
  const reply = await writer.ask(
    Requests,
    `<skill>\n${skill.description}\n\n${await writer.excerptOf(skill)}\n</skill>`,
    AIMS[aim](count),
    `Write what the user types, in the language of the skill. Never mention skills. ` +
      `Each request is ${style}. On another subject, one would be: "${sample}"\n` +
      `Reply as {"requests": ["…", "…"]}, with ${count} requests in that style.`,
  );
  return reply?.requests.slice(0, count) ?? [];
}

/** `earlier` are the requests that this passage has given already. A small model would copy any others. */
export function askForTask(
  writer: Writer,
  skill: Skill,
  passage: string,
  earlier: string[],
): Promise<Task | undefined> {
  return writer.ask(
    Task,
    `<skill>\n${skill.description}\n\n${passage}\n</skill>`,
    earlier.length > 0 ? `These tests exist already:\n${bullets(earlier)}` : "",
    `Write one new test of whether an assistant follows this part of the skill, in the language of the skill.
- "request": what a user types who has a concrete need and does not know the solution. It is in everyday words, names no command or technique, and needs no attachment. Never mention skills.
- "key_terms": the two or three commands, names or values, copied exactly from the skill, that solve it. Each is one or two words.
- "rubric": one sentence, "The answer …", on what a right answer does that a wrong one would not.`,
    `Reply as {"request": "…", "key_terms": ["…", "…"], "rubric": "…"}.`,
  );
}
