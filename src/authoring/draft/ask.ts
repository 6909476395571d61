/** What the model is asked, to draft a dataset. */
import { Type } from "@sinclair/typebox";
import type { Skill } from "../../skill/skill.ts";
import { CLOSED } from "../../support/json_schema.ts";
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

const Requests = Type.Object({ requests: Type.Array(Type.String()) }, CLOSED);

const Task = Type.Object({
  request: Type.String(),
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

/** `earlier` lists only this passage's earlier requests, because a small model would copy those of others. */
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

const FENCE_OR_HEADING = /^(```|~~~)[^]*?^\1|^#{1,3} /gm;
/** A shorter passage has too little to build a task on. */
const FEWEST_CHARACTERS = 400;
const MOST_CHARACTERS = 1_500;
/** Multiples of the golden ratio, modulo 1, are spread evenly however many are taken. */
const GOLDEN = (Math.sqrt(5) - 1) / 2;

/** A skill's sections, with short ones joined and long ones cut, ordered so that the first few cover the whole. */
export function passagesOf(body: string): string[] {
  const passages: string[] = [];
  let start = 0;
  for (const { 1: fence, index } of body.matchAll(FENCE_OR_HEADING)) {
    if (fence || index - start < FEWEST_CHARACTERS) continue;
    passages.push(body.slice(start, index));
    start = index;
  }
  if (passages.length === 0 || body.length - start >= FEWEST_CHARACTERS) passages.push(body.slice(start));
  return passages.map((_, turn) => ((turn + 1) * GOLDEN) % 1)
    .map((share) => passages.splice(Math.floor(share * passages.length), 1)[0]!)
    .map((passage) => passage.trim().slice(0, MOST_CHARACTERS).toWellFormed());
}
