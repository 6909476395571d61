/** Works out which call a task still needs, since a local model tends to describe a step in place of taking it. */
import { normalize } from "node:path";
import { callsOf, type Message, textMessage, textOf } from "../model/message.ts";
import type { Model, ToolSpec } from "../model/model.ts";
import { isRecord, parseJson } from "../support/json.ts";
import type { NamedPath } from "../tools/named_paths.ts";
import { FILE_TOOLS, mentions } from "../tools/offer.ts";
import type { History } from "./history.ts";
import { abridge } from "./prompts.ts";
import type { ConversationState } from "./state.ts";

export interface Step {
  history: Pick<History, "messages" | "skills">;
  tools: ToolSpec[];
  /** The text of the skills that were chosen for this task. Those of earlier tasks ask for no call. */
  instructions: string;
  /** The paths that the task names. */
  paths: NamedPath[];
  /** Whether the task is to change or save a file. */
  writes?: boolean;
}

export interface Nudge {
  text?: string;
  /** The tools that the call may be of. */
  tools: ToolSpec[];
  /** How hard the model is pushed. It may still decline a call that is `expected`, but not one that is `required`. */
  need?: "expected" | "required";
}

const MAX_CORRECTIONS = 2;
const WRITING_TOOLS = ["edit_file", "write_file"];
const LIST_ITEM = /^\s*(\d+[.)]|[-*+])\s/;
const WRITE_EXAMPLES = {
  "whats wrong with app.py": "no",
  "rename total to sum in app.py": "yes",
  "draft a reply to mail.txt": "no",
  "write tests for app.py, put them in a file": "yes",
};

/** The calls and results that follow the user's last message. */
export function sinceTask(messages: readonly Message[]): Message[] {
  return messages.slice(messages.findLastIndex(({ role }) => role === "user") + 1);
}

export function toolsCalled(messages: readonly Message[]): string[] {
  return sinceTask(messages).flatMap(callsOf).map(({ name }) => name);
}

function hasFailed(result: Message): boolean {
  return textOf(result).startsWith("Error: ");
}

/** A tool whose last call in this task failed, if there is one. */
export function failedTool(messages: readonly Message[]): string | undefined {
  const done = sinceTask(messages);
  const failedIds = done.flatMap((result) =>
    result.role === "tool" && hasFailed(result) ? result.toolCallId : []
  );
  const lastIds = new Map(done.flatMap(callsOf).map(({ name, id }) => [name, id]));
  return [...lastIds].findLast(([, id]) => failedIds.includes(id))?.[0];
}

export function nudgeFor(step: Step): Nudge | undefined {
  const { history, tools, instructions, paths, writes } = step;
  const done = sinceTask(history.messages);
  const failures = done.filter((message) => message.role === "tool" && hasFailed(message));
  if (failures.length > MAX_CORRECTIONS || tools.length === 0) return undefined;
  if (failures.includes(done.at(-1)!)) {
    return { text: "The call failed. Correct it, or use another tool.", tools };
  }

  const among = (...names: string[]): ToolSpec[] => tools.filter(({ name }) => names.includes(name));
  const unread = done.length === 0 ? paths.find(({ isFile }) => isFile) : undefined;
  const ofSkill = stepsLeft(step);
  if (ofSkill && !unread) return ofSkill;
  // A model that may start with an edit guesses what the file holds.
  const first = ofSkill?.tools.filter(({ name }) => name !== "edit_file") ?? [];
  if (first.some(({ name }) => name !== "read_skill_file")) {
    return { ...ofSkill, tools: first, need: "required" };
  }
  if (unread && among("read_file").length > 0) {
    return { text: `First read ${unread.path}.`, tools: among("read_file"), need: "required" };
  }
  if (writes && !toolsCalled(history.messages).some((name) => WRITING_TOOLS.includes(name))) {
    const text =
      "If it asks you to change a file, do so with edit_file. If it asks for a new file, use write_file.";
    return { text, tools: among(...WRITING_TOOLS) };
  }
  const hasFiles = instructions !== "" && among("read_skill_file", "run_skill_script").length > 0;
  return done.length === 0 && hasFiles ? { tools } : undefined;
}

/** Quotes the lines of the instructions that name a tool which this task has not called. */
export function stepsLeft({ history, tools, instructions }: Step): Nudge | undefined {
  const called = toolsCalled(history.messages);
  const named = tools.filter(({ name }) => mentions(instructions, name));
  const left = named.map(({ name }) => name).filter((name) => !called.includes(name));
  if (left.length === 0) return undefined;
  const lines = instructions.split("\n").filter((line) => left.some((name) => mentions(line, name)));
  // A tool in a list of steps is the skill's usual way. One in prose, or for the user's files, is often a side route.
  const isUsual = (name: string): boolean =>
    !FILE_TOOLS.includes(name) && lines.some((line) => LIST_ITEM.test(line) && mentions(line, name));
  const hasBegun = named.length > left.length;
  return {
    text: [hasBegun ? "The skill has these steps left:" : "The skill says:", ...lines].join("\n"),
    tools: tools.filter((tool) => named.includes(tool) || tool.name === "read_skill_file"),
    need: !hasBegun && left.some(isUsual) ? "expected" : undefined,
  };
}

/** The error for a write over a file that the model has not seen. A small model would keep only the line that it changes. */
export function blindWrite(
  args: unknown,
  { history: { messages }, toolbox }: ConversationState,
): string | undefined {
  const pathOf = (given: unknown): string => normalize(isRecord(given) ? String(given.path) : "");
  const path = pathOf(args);
  if (!toolbox.isFile(path)) return undefined;
  const succeeded = messages.flatMap((result) =>
    result.role === "tool" && !hasFailed(result) ? result.toolCallId : []
  );
  const hasSeen = messages.flatMap(callsOf).some((call) =>
    ["read_file", "write_file"].includes(call.name) && succeeded.includes(call.id) &&
    pathOf(parseJson(call.arguments)) === path
  );
  return hasSeen
    ? undefined
    : `${path} exists, and this would replace all of it. Call read_file on it first.`;
}

/** It is asked apart from the conversation, in which a small model that is shown `edit_file` nearly always says yes. */
export async function asksToWrite(model: Model, prompt: string, signal: AbortSignal): Promise<boolean> {
  const question = (request: string): Message =>
    textMessage("user", `Request: ${request}`, "Does it tell the assistant to change or save a file?");
  const examples = Object.entries(WRITE_EXAMPLES)
    .flatMap(([request, answer]) => [question(request), textMessage("assistant", answer)]);
  const messages = [textMessage("system", "Answer yes or no."), ...examples, question(abridge(prompt))];
  const { message } = await model.complete({ messages, temperature: 0, maxOutputTokens: 2 }, { signal });
  return /^\W*yes/i.test(textOf(message));
}
