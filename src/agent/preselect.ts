import { type Message, textMessage, textOf } from "../model/message.ts";
import { type Model, ModelError } from "../model/model.ts";
import type { Skill } from "../skill/skill.ts";
import { isRecord, parseJson, unfenced } from "../support/json.ts";
import type { History } from "./history.ts";
import type { Listing } from "./listing.ts";
import { plainMessages } from "./small/plain_messages.ts";

const NONE = "none";
const ANY_OTHER = { [NONE]: "Chat, general knowledge, advice, creative writing or any other task." };
const MAX_PROMPT_CHARACTERS = 1500;

export interface Candidates extends Listing {
  /** The choices that load no skill, and what each is for. By default, "none". */
  others?: Record<string, string>;
  /** What depends on the request. It comes after the list, which a server can then cache. */
  hint?: string;
  /** The skills that the hint points out. */
  hinted?: readonly Skill[];
}

export interface Question {
  system: Message;
  candidates: Candidates;
  prompt: string;
  previousPrompt?: string;
  /** The question and its answer join this history, if there is one, so that the next request extends this one. */
  history?: History;
  signal: AbortSignal;
}

/** The model's pick. `unusable` or `too_long` when it cannot give one: a provider that is failing is an error instead. */
export async function preselect(
  model: Model,
  question: Question,
): Promise<Skill | "none" | "unusable" | "too_long"> {
  const { system, candidates: { skills, others = ANY_OTHER }, history, signal } = question;
  if (skills.length === 0) return "none";
  const names = skills.map(({ name }) => name);
  const otherChoices = Object.entries(others).filter(([name]) => !names.includes(name));
  const choices = [...new Set([...names, ...Object.keys(others), NONE])];
  const asked = ask(question, otherChoices.map(([name, use]) => `- ${name}: ${use}`));
  try {
    const { message } = await model.complete({
      messages: plainMessages([system, ...history?.messages ?? [], asked]),
      schema: {
        type: "object",
        properties: { skill: { type: "string", enum: choices } },
        required: ["skill"],
        additionalProperties: false,
      },
      temperature: 0,
    }, { signal });
    // Servers that ignore the schema often fence the JSON, or give the bare name.
    const text = unfenced(textOf(message));
    const value = parseJson(text) ?? text;
    const name = isRecord(value) ? value.skill : value;
    const pick = skills.find((skill) => skill.name === name) ??
      (choices.some((choice) => choice === name) ? "none" : "unusable");
    if (pick === "unusable") return pick;
    // In prose, since after JSON a small model would write its answer as JSON too.
    const said = pick === "none"
      ? "No skill is needed. I will answer you myself."
      : `I will use ${pick.name}.`;
    history?.addUnreported(asked, textMessage("assistant", said));
    return pick;
  } catch (error) {
    if (error instanceof ModelError && error.kind === "context_overflow") return "too_long";
    if (error instanceof ModelError && error.kind === "bad_request") return "unusable";
    throw error;
  }
}

function ask({ candidates, prompt, previousPrompt, history }: Question, otherLines: string[]): Message {
  const list = ["Skills:", candidates.text, ...otherLines].join("\n");
  return textMessage(
    "user",
    history?.includes(list) ? undefined : list,
    candidates.hint,
    previousPrompt && `Earlier request: ${abridge(previousPrompt)}`,
    `Request: ${abridge(prompt)}`,
    "Which skill does what the request asks for? Name it.",
  );
}

/** The task is at the start or the end of a long prompt; the middle is pasted material. */
function abridge(prompt: string): string {
  if (prompt.length <= MAX_PROMPT_CHARACTERS) return prompt;
  const half = MAX_PROMPT_CHARACTERS / 2;
  return `${prompt.slice(0, half)}\n[…]\n${prompt.slice(-half)}`.toWellFormed();
}
