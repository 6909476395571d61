/** Lays out a conversation for a small model, and reads the calls in its reply. */
import { withMarkupParsing } from "../../model/markup/read.ts";
import { imagesOf, type Message, textMessage, textOf, textParts } from "../../model/message.ts";
import type { Model, ModelReply, ModelRequest } from "../../model/model.ts";
import { abridge } from "../prompts.ts";
import { sinceTask, type Step } from "../nudge.ts";
import type { ToolRunner } from "../tool_runner.ts";
import { callText, describeTool, plainMessages } from "./calls.ts";

export interface StepRequest extends Step {
  model: Model;
  system: Message;
  prompt: string;
  runner: Pick<ToolRunner, "draft" | "isRepeat">;
  maxOutputTokens?: number;
  signal: AbortSignal;
  onText: (text: string) => void;
}

/** The note is not kept in the history. After a result it repeats the request, which the model would lose sight of. */
export function ask(
  request: StepRequest,
  note: string | undefined,
  constraints: Partial<ModelRequest>,
  onText?: StepRequest["onText"],
): Promise<ModelReply> {
  const { model, system, history, tools, prompt, maxOutputTokens, signal } = request;
  const reminder = sinceTask(history.messages).length > 0 ? `My request was: ${abridge(prompt)}` : undefined;
  const messages = plainMessages([
    system,
    ...briefed(request),
    ...note ? [textMessage("user", reminder, note)] : [],
  ]);
  // The tools are in the text, so only the reader of the reply is given them.
  const complete: Model["complete"] = (given, options) =>
    model.complete({ ...given, tools: undefined }, options);
  return withMarkupParsing({ ...model, complete })
    .complete({ messages, tools, maxOutputTokens, ...constraints }, { signal, onText });
}

/** Moves the skills and tools to a turn of their own, before the task. Within the task, the model would copy them out. */
function briefed({ history, tools }: Step): Message[] {
  const skills = history.skills.entries.map(({ text }) => text);
  const list = tools.length === 0 ? [] : [
    `Tools:\n${tools.map(describeTool).join("\n")}`,
    `To call one, write:\n${callText("TOOL", "{…}")}`,
  ];
  const messages = withoutSkills(history);
  if (skills.length + list.length === 0) return messages;
  return messages.toSpliced(
    -sinceTask(messages).length - 1,
    0,
    textMessage("user", "Use these for my next request.", ...skills, ...list),
    textMessage("assistant", "I will follow them, and keep my answer short. What is your request?"),
  );
}

export function withoutSkills({ messages, skills }: Step["history"]): Message[] {
  return messages.map((message) => {
    if (message.role === "assistant") return message;
    const text = skills.entries.reduce((rest, skill) => rest.replace(skill.text, "").trim(), textOf(message));
    return { ...message, parts: [...textParts(text), ...imagesOf(message)] };
  });
}
