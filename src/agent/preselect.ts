import { type Model, ModelError } from "../model/model.ts";
import type { Skill } from "../skill/skill.ts";
import { isRecord, parseJson } from "../support/json.ts";
import { listSkills } from "./listing.ts";

const NONE = "none";
const MAX_PROMPT_CHARACTERS = 1500;

export interface Question {
  candidates: readonly Skill[];
  prompt: string;
  previousPrompt?: string;
  signal: AbortSignal;
}

/** The model's pick. `unusable` when it cannot give one: a provider that is failing is an error instead. */
export async function preselect(model: Model, question: Question): Promise<Skill | "none" | "unusable"> {
  const { candidates, prompt, previousPrompt, signal } = question;
  const earlier = previousPrompt === undefined ? "" : `Earlier request: ${abridge(previousPrompt)}\n`;
  try {
    const { message } = await model.complete({
      messages: [
        {
          role: "system",
          content: `Pick the skill for the user's request.\n${listSkills(candidates)}\n` +
            `- ${NONE}: Anything else.\nReply with JSON: {"skill": NAME}`,
        },
        { role: "user", content: `${earlier}Request: ${abridge(prompt)}` },
      ],
      schema: {
        type: "object",
        properties: { skill: { type: "string", enum: [...candidates.map(({ name }) => name), NONE] } },
        required: ["skill"],
        additionalProperties: false,
      },
      temperature: 0,
    }, { signal });
    // Servers that ignore the schema often fence the JSON, or give the bare name.
    const text = message.content.trim().replace(/^```\w*|```$/g, "").trim();
    const value = parseJson(text) ?? text;
    const name = isRecord(value) ? value.skill : value;
    return candidates.find((skill) => skill.name === name) ?? (name === NONE ? "none" : "unusable");
  } catch (error) {
    if (error instanceof ModelError && error.kind === "bad_request") return "unusable";
    throw error;
  }
}

/** The task is at the start or the end of a long prompt; the middle is pasted material. */
function abridge(prompt: string): string {
  if (prompt.length <= MAX_PROMPT_CHARACTERS) return prompt;
  const half = MAX_PROMPT_CHARACTERS / 2;
  return `${prompt.slice(0, half)}\n[…]\n${prompt.slice(-half)}`.toWellFormed();
}
