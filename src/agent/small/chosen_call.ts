import { type CallPart, callsOf, type Message, newCallId, textOf } from "../../model/message.ts";
import { isRecord, parseJson } from "../../support/json.ts";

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

/** A small model that has its result often asks for it again, when what it means is that it is done. */
export function justMade(call: CallPart, messages: readonly Message[]): boolean {
  const last = messages.findLast(({ role }) => role !== "tool");
  return last !== undefined &&
    callsOf(last).some((made) => made.name === call.name && made.arguments === call.arguments);
}
