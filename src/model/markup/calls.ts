/** Finds tool calls that a model wrote as text, for servers that do not parse them. */
import { isRecord, parseJson } from "../../support/json.ts";
import { type CallPart, newCallId } from "../message.ts";
import type { ToolSpec } from "../model.ts";

export const CALL_MARKS = [
  "<tool_call",
  "<function_call",
  "<tools>",
  "<function=",
  "<invoke ",
  "<minimax:tool_call>",
  "<seed:tool_call>",
  "[TOOL_CALLS]",
  "<|python_tag|>",
  "<|tool_call",
  "<｜tool▁call",
  "<|start|>assistant",
  "<|channel|>commentary",
];

/** Formats that give a tool's name, and after it the arguments: as JSON or as tags. */
const NAME = new RegExp(
  [
    /<function=([\w.-]+)>/, // Qwen3-Coder, Llama
    /<invoke name="([\w.-]+)">/, // MiniMax
    /<tool_call>\s*([\w.-]+)\s*(?=<arg_key>|<\/tool_call>)/, // GLM
    /\[TOOL_CALLS\]([\w.-]+)(?:\[ARGS\])?/, // Mistral
    /(?:to=|<\|tool_call_begin\|>\s*)functions\.([\w-]+)/, // gpt-oss, Kimi
    /<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?([\w.-]+)/, // DeepSeek
  ].map(({ source }) => source).join("|"),
  "g",
);
const ARGUMENT =
  /<parameter(?:=| name=")([^">]+)"?>\n?(.*?)\n?<\/parameter>|<arg_key>(.*?)<\/arg_key>\s*<arg_value>(.*?)<\/arg_value>/gs;
/** The marks that separate calls written as JSON. */
const JSON_CALL_MARK =
  /<\/?(?:tool_calls?|function_calls?|tools)>|<\|(?:tool_call|python_tag)\|>|\[TOOL_CALLS\]/;
const CODE = /```[\s\S]*?```|`[^`\n]+`/g;
const FENCE = /^```[a-z_]*|```$/g;
const OPENING = /^\s*(?:```[a-z_]*\s*)?(?:[{[<]|$)|^\s*`{1,2}$/;

/** A call as it was written, before its name and arguments are checked. */
interface Written {
  name: unknown;
  args: unknown;
}

/** Whether a reply that starts like this may turn out to be a call with no text around it. */
export function mayBeBareCall(start: string): boolean {
  return OPENING.test(start);
}

/** The index of the first marker that starts a call, or -1. */
export function firstCallMark(text: string): number {
  const found = CALL_MARKS.map((mark) => text.indexOf(mark)).filter((index) => index !== -1);
  return found.length === 0 ? -1 : Math.min(...found);
}

/**
 * The calls that a model wrote as text, and the text before them. They count only after a mark or as the whole
 * reply, so that an answer which quotes a call stays an answer.
 */
export function splitCalls(text: string, tools: readonly ToolSpec[]): { text: string; calls: CallPart[] } {
  const prose = text.replace(CODE, (code) => " ".repeat(code.length));
  const body = prose.trim() === "" ? text.trim().replace(FENCE, "") : text;
  const start = firstCallMark(prose.trim() === "" ? body : prose);
  const written = start === -1
    // JSON with no mark may be plain data, so it counts only if it names a tool and has arguments.
    ? jsonCalls(body).map((call) =>
      call?.args !== undefined && tools.some(({ name }) => name === call.name) ? call : undefined
    )
    : markedCalls(body.slice(start), tools);
  const calls = written.flatMap((call): CallPart[] => {
    if (typeof call?.name !== "string") return [];
    const args = typeof call.args === "string" ? call.args || "{}" : JSON.stringify(call.args ?? {});
    return [{ type: "tool_call", id: newCallId(), name: call.name, arguments: args }];
  });
  if (calls.length === 0 || calls.length < written.length) return { text, calls: [] };
  return { text: body.slice(0, Math.max(0, start)).trimEnd(), calls };
}

function markedCalls(text: string, tools: readonly ToolSpec[]): (Written | undefined)[] {
  const asJson = text.split(JSON_CALL_MARK).map((piece) => piece.trim().replace(FENCE, "").trim())
    .filter((piece) => /^[{[]/.test(piece));
  if (asJson.length > 0) return asJson.flatMap(jsonCalls);
  const names = [...text.matchAll(NAME)];
  return names.map((match, index) => {
    const name = match.slice(1).find(Boolean);
    const rest = text.slice(match.index + match[0].length, names[index + 1]?.index);
    return { name, args: argumentsIn(rest, tools.find((tool) => tool.name === name)) };
  });
}

function jsonCalls(text: string): (Written | undefined)[] {
  return [parseJson(text)].flat().map((value) => {
    if (!isRecord(value)) return undefined;
    const call = isRecord(value.function) ? value.function : value;
    return { name: call.name ?? call.tool, args: call.arguments ?? call.parameters };
  });
}

/** Broken arguments are kept as they are, so that the model is told of them and the call is not run with fewer. */
function argumentsIn(text: string, tool?: ToolSpec): unknown {
  const opened = text.match(/<parameter[= ]|<arg_key>/g)?.length ?? 0;
  if (opened === 0) return /\{.*\}|\{.*/s.exec(text)?.[0];
  const tags = [...text.matchAll(ARGUMENT)];
  if (tags.length < opened) return text;
  const { properties = {} } = tool?.parameters ?? {};
  return Object.fromEntries(tags.map((tag) => {
    const key = (tag[1] ?? tag[3])!;
    const value = (tag[2] ?? tag[4])!;
    // Values in tags have no quotes, so only the schema can tell 12 from "12".
    const { type } = (properties as Record<string, { type?: unknown }>)[key] ?? {};
    return [key, [type].flat().includes("string") ? value : parseJson(value) ?? value];
  }));
}
