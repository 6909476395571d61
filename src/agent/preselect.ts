/** Has the model pick a skill by a question on the side, before it sees the task. */
import { type Message, textMessage, textOf } from "../model/message.ts";
import { confidenceIn, ModelError, type ModelReply } from "../model/model.ts";
import { InputError } from "../support/errors.ts";
import { isRecord, parseJson, unfenced } from "../support/json.ts";
import type { JsonSchema } from "../support/json_schema.ts";
import { estimateTokens } from "../support/numbers.ts";
import { option } from "../support/options.ts";
import { bestMatches, type Candidates, listSkills, SHARING_WORDS, topMatches } from "./listing.ts";
import { abridge } from "./prompts.ts";
import { objectSchema, plainMessages } from "./small/calls.ts";
import { withoutSkills } from "./small/prompt.ts";
import type { TurnContext } from "./state.ts";

const NO_SKILL = { none: "Chat, general knowledge, advice, creative writing or any other task." };
/** Decoy choices that load no skill. A small model rarely answers "none", but it will pick one of these. */
const DECOY_CHOICES = {
  "chat": "Greetings, thanks and small talk.",
  "general-knowledge": "Explains a topic or answers a general question from memory.",
  "advice": "Gives personal advice or an opinion.",
  "creative-writing": "Writes poems, stories, jokes and slogans.",
};

const WHICH_SKILL = "Which skill does what the request asks for? Name it.";
const WHICH_WORK =
  'What kind of work does the request ask for, and on what kind of material? Reply {"work": a few English words}.';
/** On the tuning requests, 9 in 10 picks above this probability were right, and 4 in 10 below it. */
const SURE = 0.6;
/** After its JSON, a small model may go on writing white space. */
const FOR_SMALL_MODEL = { logprobs: true, maxOutputTokens: 40 };

/** Asks the model to pick a skill, or none. Undefined if it cannot give a usable answer. */
export async function preselect(turn: TurnContext, system: Message, candidates: Candidates) {
  const { state, prompt, signal, meter } = turn;
  const { skills, text, hint } = candidates;
  if (skills.length === 0) return { skill: undefined };
  const others = Object.entries(state.constrained ? DECOY_CHOICES : NO_SKILL)
    .filter(([name]) => !skills.some((skill) => skill.name === name));
  const choices = [...new Set([...skills.map(({ name }) => name), ...others.map(([name]) => name), "none"])];
  const list = ["Skills:", text, ...others.map(([name, use]) => `- ${name}: ${use}`)].join("\n");
  const earlier = state.previous?.prompt && `Earlier request: ${abridge(state.previous.prompt)}`;
  // A small model is asked after the conversation so far, which a local server then keeps in its cache.
  const before = state.constrained ? withoutSkills(state.history) : [];
  const request = [earlier, `Request: ${abridge(prompt)}`];

  function ask(schema: JsonSchema, ...parts: (string | undefined)[]): Promise<ModelReply | undefined> {
    const messages = plainMessages([system, ...before, textMessage("user", list, ...parts)]);
    const asked = { messages, schema, temperature: 0, ...state.constrained && FOR_SMALL_MODEL };
    return meter.modelFor("select").complete(asked, { signal }).catch((error) => {
      const kind = error instanceof ModelError ? error.kind : undefined;
      if (kind === "context_overflow" && state.listing === "full") throw tooMany(candidates);
      if (kind !== "context_overflow" && kind !== "bad_request") throw error;
      return undefined;
    });
  }

  async function pick(...parts: (string | undefined)[]) {
    const reply = await ask(
      objectSchema({ skill: { type: "string", enum: choices } }),
      ...parts,
      WHICH_SKILL,
    );
    const name = reply && choiceIn(textOf(reply.message), choices);
    if (!reply || name === undefined) return undefined;
    return { skill: skills.find((skill) => skill.name === name), confidence: confidenceIn(reply, "skill") };
  }

  const first = await pick(hint, ...request);
  if (first?.confidence === undefined || first.confidence >= SURE) return first;
  // A small model is better at naming the work than at finding it in a list, and the router can find it by those words.
  const reply = await ask(objectSchema({ work: { type: "string" } }), ...request, WHICH_WORK);
  const value = reply && parseJson(textOf(reply.message));
  if (!isRecord(value)) return first;
  // Some skill always shares a word, so a pick of none is questioned only if the router is convinced.
  const search = first.skill ? topMatches : bestMatches;
  const matches = await search(state.catalogue, `${value.work} ${prompt}`, signal);
  const likely = matches.filter((skill) => skills.includes(skill));
  if (likely.length === 0) return first;
  return await pick(...request, `Kind of work: ${value.work}`, `${SHARING_WORDS}:\n${listSkills(likely)}`) ??
    first;
}

/** Where the server ignores the schema, the model may answer in prose. That counts if it names one choice and denies nothing. */
function choiceIn(reply: string, choices: string[]): string | undefined {
  const value = parseJson(unfenced(reply));
  const said = isRecord(value) ? String(value.skill) : reply;
  const words = said.toLowerCase().split(/[.:]*(?:[^\p{L}\p{N}.:_-]+|$)/u);
  const named = choices.filter((choice) => words.includes(choice.toLowerCase()));
  const denies = /\b(no|not|cannot|neither)\s|n['’]t\b/i.test(said);
  return choices.find((choice) => choice === said) ?? (named.length === 1 && !denies ? named[0] : undefined);
}

export function tooMany({ skills, text }: Candidates): InputError {
  const size = `The ${skills.length} skills take about ${estimateTokens(text)} tokens`;
  const remedy = `Leave out ${option("listing", "full")}, or raise ${option("config.contextWindow")}.`;
  return new InputError(`${size}, too many for the model's window. ${remedy}`);
}
