import { Type } from "@sinclair/typebox";
import type { Skill } from "../../skill/skill.ts";
import { bullets, CLOSED, type Writer } from "../writer.ts";
import type { Outcome } from "./bench.ts";

const MOST_EXAMPLES = 8;
const MOST_EXAMPLE_CHARACTERS = 300;

const Proposal = Type.Object({ description: Type.String() }, CLOSED);

/** All that the model may know. Nothing here comes from the parts that choose and report. */
export interface Brief {
  skill: Skill;
  neighbours: Skill[];
  /** The best description so far, and how it did on the part for proposals. */
  current: string;
  outcomes: Outcome[];
  /** Neighbours' queries that earlier proposals took. */
  taken: Outcome[];
  /** Earlier proposals, each with why it was turned down. */
  rejected: string[];
}

function section(heading: string, lines: string[]): string {
  const shown = lines.slice(-MOST_EXAMPLES).map((line) =>
    line.slice(0, MOST_EXAMPLE_CHARACTERS).toWellFormed()
  );
  return shown.length > 0 ? `${heading}\n${bullets(shown)}` : "";
}

export async function propose(writer: Writer, brief: Brief): Promise<string | undefined> {
  const { skill, neighbours, current, outcomes, taken, rejected } = brief;
  const failed = [...outcomes, ...taken].filter(({ right = 1 }) => right < 1);
  const prompts = (isTrigger: boolean): string[] =>
    failed.filter(({ query }) => (query.label === "trigger") === isTrigger).map(({ query }) => query.prompt);
  const reply = await writer.ask(
    Proposal,
    section(
      "Other skills, whose work this one must leave to them:",
      neighbours.map(({ name, description }) => `${name}: ${description}`),
    ),
    `<skill name=${JSON.stringify(skill.name)}>\n${await writer.excerptOf(skill)}\n</skill>`,
    `An assistant chooses this skill by its description alone, which is now: ${JSON.stringify(current)}`,
    section("It should have been chosen for these requests, and was not:", prompts(true)),
    section("It was chosen for these requests, and should not have been:", prompts(false)),
    section("These descriptions were tried, and did not work:", rejected),
    `Write a better description of this skill, in its language, in two sentences of under 70 words together. ` +
      `The first starts with a verb and names the concrete things that the skill does. The second starts with ` +
      `"Use when" and names the kinds of request, in the words that users would use. Promise only what the ` +
      `skill does. Reply as {"description": "…"}.`,
  );
  return reply?.description.replace(/\s+/g, " ").trim() || undefined;
}
