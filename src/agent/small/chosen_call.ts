import { type CallPart, callsOf, type Message, newCallId, textOf } from "../../model/message.ts";
import type { ToolSpec } from "../../model/model.ts";
import { isRecord, parseJson, unfenced } from "../../support/json.ts";
import { parametersOf } from "../../tools/call.ts";
import { answerName } from "./tool_list.ts";

export const NOT_RUN = "The call was not run";
const WORD = /[\p{L}\p{N}]/u;

/** The JSON of a choice of tool, if the reply is one or has one on a line. Amid prose it must name a known tool. */
export function choiceIn(reply: string, tools: readonly ToolSpec[]): string | undefined {
  const whole = unfenced(reply);
  const nameIn = (text: string): unknown => (parseJson(text) as { tool?: unknown } | undefined)?.tool;
  if (typeof nameIn(whole) === "string") return whole;
  const known: unknown[] = [answerName(tools), ...tools.map(({ name }) => name)];
  return whole.split("\n").find((line) => known.includes(nameIn(line))) ??
    (/^\{\s*"tool"\s*:/.test(whole) ? whole : undefined);
}

/** The call in a reply to `callSchema`. The choice to answer has no arguments, and is none. */
export function parseCall(text: string, messages: readonly Message[]): CallPart | undefined {
  const value = parseJson(text);
  if (!isRecord(value) || typeof value.tool !== "string" || value.arguments === undefined) return undefined;
  const args = JSON.stringify(
    value.arguments,
    (key, given) => key === "path" && typeof given === "string" ? asUserWroteIt(given, messages) : given,
  );
  return { type: "tool_call", id: newCallId(), name: value.tool, arguments: args };
}

/** Small models dress "sales.csv" up as "/home/user/sales.csv". This takes off folders that nobody mentioned. */
function asUserWroteIt(path: string, messages: readonly Message[]): string {
  const folder = path.slice(0, path.lastIndexOf("/"));
  if (
    !path.startsWith("/") || (folder !== "" && messages.some((message) => textOf(message).includes(folder)))
  ) {
    return path;
  }
  const written = new Set(
    messages.flatMap((message) =>
      message.role === "user" ? textOf(message).split(/[.,;:?!]*(?:[\s"'`()]+|$)/) : []
    ),
  );
  const tails = path.split("/").map((_, index, parts) => parts.slice(index).join("/"));
  return tails.find((tail) => tail && written.has(tail)) ?? path;
}

/**
 * Small models fill optional arguments with things that nobody said: a second city, a year, a file to write. This
 * names such text. A call that needs no argument has none, since there the optional ones are the point.
 */
export function doubtfulArguments(
  args: unknown,
  { parameters }: ToolSpec,
  messages: readonly Message[],
): string[] {
  const declared = parametersOf(parameters);
  if (!isRecord(args) || !declared.some(({ required }) => required)) return [];
  const said = messages.filter(({ role }) => role !== "assistant").map(textOf).join("\n").toLowerCase();
  return declared.filter(({ name, schema, required }) => {
    const value = args[name];
    return !required && !schema.enum && typeof value === "string" && !isGrounded(value.toLowerCase(), said);
  }).map(({ name }) => name);
}

/** The error for a doubtful call. It quotes the values, so they count as said if the model sends them again. */
export function objectionTo(args: unknown, tool: ToolSpec, messages: readonly Message[]): string | undefined {
  if (!isRecord(args)) return undefined;
  const doubtful = doubtfulArguments(args, tool, messages)
    .filter((name) => WORD.test(`${args[name]}`))
    .map((name) => `${name} "${args[name]}"`);
  if (doubtful.length === 0) return undefined;
  return `${NOT_RUN}, because the request does not mention ${doubtful.join(" or ")}. ` +
    "Call it again without that. If the request does call for it, send the same call again.";
}

/** A file's name must have been said whole. Of other text the start of one word will do, as it may be reworded. */
function isGrounded(value: string, said: string): boolean {
  const file = /^(?:\S*\/)?([^\s/=<>*]+\.[a-z]\w*)$/.exec(value)?.[1];
  if (file) return said.includes(file);
  return (value.match(/[\p{L}\p{N}]+/gu) ?? []).some((word) =>
    said.includes(word.replace(/^0+\B/, "").slice(0, 4))
  );
}

/** Whether the model's last reply held this call. */
export function justMade(call: CallPart, messages: readonly Message[]): boolean {
  const last = messages.findLast(({ role }) => role !== "tool");
  return last !== undefined &&
    callsOf(last).some((made) => made.name === call.name && made.arguments === call.arguments);
}
