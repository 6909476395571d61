import type { ToolCall } from "../model/model.ts";
import { isRecord, parseJson } from "../support/json.ts";

const TAGGED = /<(tool_call|function_call|tool_calls|tools)>([\s\S]*?)(?:<\/\1>|$)/g;
const CODE = /```[\s\S]*?```|`[^`\n]+`/g;
const WRAPPING = /^(?:\[TOOL_CALLS\]|<\|python_tag\|>|```[a-z_]*)|```$/g;
const OPENING = /^\s*(?:```[a-z_]*\s*)?(?:[{[<]|$)|^\s*`{1,2}$/;

export function newCallId(): string {
  return `call_${crypto.randomUUID().replaceAll("-", "").slice(0, 20)}`;
}

/** Whether a reply that starts like this could still turn out to be a printed call. */
export function mayBePrintedCall(start: string): boolean {
  return OPENING.test(start);
}

/**
 * Tool calls that a model wrote as its text. They count only inside call tags or as the whole reply, and only
 * for offered tools, so that an answer which quotes a call stays an answer.
 */
export function recoverPrintedCalls(content: string, offered: ReadonlySet<string>): ToolCall[] {
  const prose = content.replace(CODE, "").trim();
  const onlyQuoted = prose !== "" && prose.search(TAGGED) === -1;
  const tagged = onlyQuoted ? [] : [...content.matchAll(TAGGED)].map((match) => match[2]!);
  const texts = tagged.length > 0 ? tagged : [content];
  const values = texts.flatMap((text) => parseJson(text.trim().replace(WRAPPING, "")));
  const calls = values.flatMap((value) => {
    if (!isRecord(value)) return [];
    const call = isRecord(value.function) ? value.function : value;
    const name = call.name ?? call.tool;
    const args = call.arguments ?? call.parameters;
    // A bare {"name": …} is as likely to be data.
    if (typeof name !== "string" || !offered.has(name) || (args === undefined && tagged.length === 0)) {
      return [];
    }
    return [{
      id: newCallId(),
      name,
      arguments: typeof args === "string" ? args || "{}" : JSON.stringify(args ?? {}),
    }];
  });
  return calls.length === values.length ? calls : [];
}
