import { type Message, type Model, ModelError } from "../model/model.ts";
import type { Skill } from "../skill/skill.ts";
import { isRecord, parseJson } from "../support/json.ts";
import type { Ballot } from "./ballot.ts";

const NONE = "none";
const NONE_LINE = `- ${NONE}: Chat, general knowledge, advice, creative writing or any other task.`;
const MAX_PROMPT_CHARACTERS = 1500;

const MAIL = "- mail-sender: Sends email.";
const PDF = "- pdf-tools: Merges and splits PDF files.";
const STOCK = "- stock-prices: Looks up share prices.";
const IMAGE = "- image-editor: Crops and resizes photos.";
/** Without examples, a small model hardly ever says "none". Two of these overrule the first line. */
const EXAMPLES: [lines: string[], request: string, choice: string][] = [
  [[NONE_LINE, IMAGE, MAIL], "Who invented the telephone?", NONE],
  [[PDF, IMAGE, NONE_LINE], "Join a.pdf and b.pdf into one", "pdf-tools"],
  [[STOCK, NONE_LINE], "How do I make chicken stock?", NONE],
  [[NONE_LINE, STOCK, MAIL], "How is Apple doing on the Nasdaq?", "stock-prices"],
  [[NONE_LINE, PDF], "Suggest a hobby for me.", NONE],
];
const OPENING: Message[] = [
  {
    role: "system",
    content: "Choose the skill that does what the request asks for. If no skill does, choose none.",
  },
  ...EXAMPLES.flatMap(([lines, request, choice]): Message[] => [
    ask(lines, request),
    { role: "assistant", content: `{"skill": "${choice}"}` },
  ]),
];

export interface Question {
  ballot: Ballot;
  prompt: string;
  previousPrompt?: string;
  signal: AbortSignal;
}

/** The model's pick. `unusable` when it cannot give one: a provider that is failing is an error instead. */
export async function preselect(model: Model, question: Question): Promise<Skill | "none" | "unusable"> {
  const { ballot: { skills, listing, noneFirst }, prompt, previousPrompt, signal } = question;
  if (skills.length === 0) return "none";
  const lines = noneFirst ? [NONE_LINE, listing] : [listing, NONE_LINE];
  try {
    const { message } = await model.complete({
      messages: [...OPENING, ask(lines, prompt, previousPrompt)],
      schema: {
        type: "object",
        properties: { skill: { type: "string", enum: [...skills.map(({ name }) => name), NONE] } },
        required: ["skill"],
        additionalProperties: false,
      },
      temperature: 0,
    }, { signal });
    // Servers that ignore the schema often fence the JSON, or give the bare name.
    const text = message.content.trim().replace(/^```\w*|```$/g, "").trim();
    const value = parseJson(text) ?? text;
    const name = isRecord(value) ? value.skill : value;
    return skills.find((skill) => skill.name === name) ?? (name === NONE ? "none" : "unusable");
  } catch (error) {
    if (error instanceof ModelError && error.kind === "bad_request") return "unusable";
    throw error;
  }
}

function ask(lines: string[], prompt: string, previousPrompt?: string): Message {
  const earlier = previousPrompt === undefined ? "" : `Earlier request: ${abridge(previousPrompt)}\n`;
  return { role: "user", content: `${lines.join("\n")}\n\n${earlier}Request: ${abridge(prompt)}` };
}

/** The task is at the start or the end of a long prompt; the middle is pasted material. */
function abridge(prompt: string): string {
  if (prompt.length <= MAX_PROMPT_CHARACTERS) return prompt;
  const half = MAX_PROMPT_CHARACTERS / 2;
  return `${prompt.slice(0, half)}\n[…]\n${prompt.slice(-half)}`.toWellFormed();
}
