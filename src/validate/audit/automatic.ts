/** What runs without a model choosing it: commands on load, hooks and MCP servers. */
import type { Field, Value } from "../../skill/front_matter.ts";
import type { Automatic } from "./abilities.ts";

export interface Trigger extends Omit<Automatic, "path" | "line"> {
  kind: "onLoad" | "hooks" | "mcpServers";
  /** Offsets into the file that declares it. */
  at: number;
  end: number;
}

const ON_LOAD = /!`(?<!\S..)(?<line>[^`]+)`|(?<![`~])(?<fence>`{3,}|~{3,})[^\S\r\n]*!/g;
const ACTIONS: Record<string, Automatic["type"]> = {
  command: "command",
  headersHelper: "command",
  url: "url",
  prompt: "prompt",
  tool: "tool",
};

/** Finds more than our loop runs, which spares code blocks: another runtime need not. */
export function* commandsOnLoad(text: string, bodyStart: number): Generator<Trigger> {
  const search = new RegExp(ON_LOAD);
  search.lastIndex = bodyStart;
  for (let match; (match = search.exec(text));) {
    const { line, fence } = match.groups!;
    const start = search.lastIndex;
    if (fence) search.lastIndex = endOfBlock(text, start, fence);
    // What ends this command may start the next, as a runtime that reads line by line would have it.
    else if (/\s!$/.test(line!)) search.lastIndex -= 2;
    const runs = (line ?? text.slice(start, search.lastIndex)).trim();
    const end = Math.max(start, search.lastIndex);
    if (runs !== "") yield { kind: "onLoad", type: "command", runs, at: match.index, end };
  }
}

function endOfBlock(text: string, start: number, fence: string): number {
  const closing = /^[ \t]*(`{3,}|~{3,})/gm;
  closing.lastIndex = start;
  for (let match; (match = closing.exec(text));) if (match[1]!.startsWith(fence)) return match.index;
  return text.length;
}

function isField(item: Value | Field): item is Field {
  return typeof item === "object" && "key" in item;
}

export function fieldsOf(value: Value): Field[] {
  return typeof value === "string" ? [] : (value as (Value | Field)[]).filter(isField);
}

/** Every text in a value, however it nests. */
export function textsIn(value: Value | Field): string[] {
  if (typeof value === "string") return [value];
  return isField(value) ? textsIn(value.value) : value.flatMap(textsIn);
}

/** Takes any nesting, so that a shape which only some runtime accepts is still listed. */
function* actionsIn(value: Value, kind: Trigger["kind"], name: string): Generator<Trigger> {
  if (typeof value === "string") return;
  const args = fieldsOf(value).filter(({ key }) => key === "args").flatMap(textsIn);
  for (const item of value) {
    if (!isField(item)) yield* actionsIn(item, kind, name);
    else if (item.type === "map" || !Object.hasOwn(ACTIONS, item.key)) {
      yield* actionsIn(item.value, kind, name);
    } else {
      const runs = [...textsIn(item), ...item.key === "command" ? args : []].join(" ").trim();
      yield { kind, name, type: ACTIONS[item.key]!, runs, at: item.valueStart, end: item.valueEnd };
    }
  }
}

/** The hooks and servers in front matter or a plugin's file. `bare` is what other top-level keys stand for. */
export function* declaredIn(fields: Field[], bare?: Trigger["kind"]): Generator<Trigger> {
  for (const { key, value, type } of fields) {
    if (key !== "hooks" && key !== "mcpServers") {
      if (bare) yield* actionsIn(value, bare, key);
    } else if (type === "map") yield* declaredIn(value as Field[], key);
    else yield* actionsIn(value, key, key);
  }
}
