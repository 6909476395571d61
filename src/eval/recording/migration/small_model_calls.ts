/** How the loop of formats 1 and 5 read a small model's calls. The stored replies make sense only by these rules. */
import { type CallPart, callsOf, type Message, newCallId, textOf } from "../../../model/message.ts";
import type { ToolSpec } from "../../../model/model.ts";
import { isRecord, parseJson, unfenced } from "../../../support/json.ts";
import { parametersOf } from "../../../tools/call.ts";

/** Extracts a tool choice, from the whole reply or from one line. Inside prose, it must name a known tool. */
export function choiceIn(reply: string, tools: readonly ToolSpec[]): string | undefined {
  const whole = unfenced(reply);
  const nameIn = (text: string): unknown => (parseJson(text) as { tool?: unknown } | undefined)?.tool;
  if (typeof nameIn(whole) === "string") return whole;
  const known: unknown[] = ["answer", "final_answer", ...tools.map(({ name }) => name)];
  return whole.split("\n").find((line) => known.includes(nameIn(line))) ??
    (/^\{\s*"tool"\s*:/.test(whole) ? whole : undefined);
}

/** The call in a reply. Undefined for the choice to answer, which has no arguments. */
export function parseCall(text: string, messages: readonly Message[]): CallPart | undefined {
  const value = parseJson(text);
  if (!isRecord(value) || typeof value.tool !== "string" || value.arguments === undefined) return undefined;
  const fixPath = (key: string, given: unknown): unknown =>
    key === "path" && typeof given === "string" ? asUserWroteIt(given, messages) : given;
  const args = JSON.stringify(value.arguments, fixPath);
  return { type: "tool_call", id: newCallId(), name: value.tool, arguments: args };
}

/** Small models turn "sales.csv" into "/home/user/sales.csv". This takes off folders that nobody mentioned. */
function asUserWroteIt(path: string, messages: readonly Message[]): string {
  const folder = path.slice(0, path.lastIndexOf("/"));
  const mentions = (message: Message): boolean => folder !== "" && textOf(message).includes(folder);
  if (!path.startsWith("/") || messages.some(mentions)) return path;
  const prompts = messages.filter(({ role }) => role === "user").map(textOf);
  const written = new Set(prompts.flatMap((prompt) => prompt.split(/[.,;:?!]*(?:[\s"'`()]+|$)/)));
  const tails = path.split("/").map((_, index, parts) => parts.slice(index).join("/"));
  return tails.find((tail) => tail && written.has(tail)) ?? path;
}

/**
 * Small models fill optional arguments with things that nobody said: a second city, a year, a file to write. This
 * names such arguments. A tool with no required argument is exempt, since there the optional ones are the point.
 */
export function inventedArguments(args: unknown, tool: ToolSpec, messages: readonly Message[]): string[] {
  const declared = parametersOf(tool.parameters);
  if (!isRecord(args) || !declared.some(({ required }) => required)) return [];
  const said = messages.filter(({ role }) => role !== "assistant").map(textOf).join("\n").toLowerCase();
  return declared.filter(({ name, schema, required }) => {
    const value = args[name];
    return !required && !schema.enum && typeof value === "string" && !wasMentioned(value.toLowerCase(), said);
  }).map(({ name }) => name);
}

/** A file name must appear in full. Other text may be reworded, so the start of any one word is enough. */
function wasMentioned(value: string, said: string): boolean {
  const file = /^(?:\S*\/)?([^\s/=<>*]+\.[a-z]\w*)$/.exec(value)?.[1];
  if (file) return said.includes(file);
  const words = value.match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.some((word) => said.includes(word.replace(/^0+\B/, "").slice(0, 4)));
}

export function justMade(call: CallPart, messages: readonly Message[]): boolean {
  const last = messages.findLast(({ role }) => role !== "tool");
  return last !== undefined &&
    callsOf(last).some((made) => made.name === call.name && made.arguments === call.arguments);
}
