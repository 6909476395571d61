/** Asks the model for requests that should load a skill, and for some that should not. */
import { Type } from "@sinclair/typebox";
import type { Skill } from "../../skill/skill.ts";
import { CLOSED } from "../../support/json_schema.ts";
import type { Writer } from "../writer.ts";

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
