/** Finds a skill's auto-runs, which start without a model choosing them: commands on load, hooks and MCP servers. */
import type { SkillDocument } from "../../skill/document.ts";
import type { Field, Value } from "../../skill/front_matter.ts";
import type { Automatic } from "./abilities.ts";

export interface AutoRun extends Omit<Automatic, "path" | "line"> {
  kind: "onLoad" | "hooks" | "mcpServers";
  /** Offsets into the file that declares it. */
  at: number;
  end: number;
}

const INLINE = /!(?<!\S!)(?=`([^`]+)`)/g;
const FENCE = /(^[ \t]*)?(`{3,}|~{3,})([^\S\r\n]*!)?/gm;
const ACTIONS: Record<string, Automatic["type"]> = {
  command: "command",
  headersHelper: "command",
  url: "url",
  prompt: "prompt",
  tool: "tool",
};

/** Finds code blocks whose fence is marked with `!`. Overlapping ones are merged, as parsers disagree on them. */
function* markedBlocks(body: string): Generator<[at: number, start: number, end: number]> {
  /** The length of the longest open fence, for backticks and for tildes. */
  const open = new Map<string, number>();
  let first: RegExpExecArray | undefined;
  for (const match of body.matchAll(FENCE)) {
    const [, indent, fence, mark] = match;
    const character = fence![0]!;
    if (mark) {
      open.set(character, Math.max(fence!.length, open.get(character) ?? 0));
      first ??= match;
    } else if (indent !== undefined && fence!.length >= (open.get(character) ?? 0)) open.delete(character);
    if (!first || open.size > 0) continue;
    yield [first.index, first.index + first[0].length, match.index];
    first = undefined;
  }
  if (first) yield [first.index, first.index + first[0].length, body.length];
}

/** This includes commands inside blocks of code. Our own loop does not run those, but another runtime may. */
export function commandsOnLoad(text: string, bodyStart: number): AutoRun[] {
  const body = text.slice(bodyStart);
  const inline = body.matchAll(INLINE).map(({ 1: code, index: at }) =>
    [at, at + 2, at + 2 + code!.length] as const
  );
  return [...inline, ...markedBlocks(body)].flatMap(([at, start, end]): AutoRun[] => {
    const runs = body.slice(start, end).trim();
    return runs ? [{ kind: "onLoad", type: "command", runs, at: bodyStart + at, end: bodyStart + end }] : [];
  }).sort((a, b) => a.at - b.at);
}

const isField = (item: Value | Field): item is Field => typeof item === "object" && "key" in item;

/** All the strings in a value, at any depth. */
export function textsIn(value: Value | Field): string[] {
  if (typeof value === "string") return [value];
  return isField(value) ? textsIn(value.value) : value.flatMap(textsIn);
}

/** Actions are found at any depth, so that a layout which only some runtime accepts is still listed. */
function* actionsIn(value: Value, kind: AutoRun["kind"], name: string): Generator<AutoRun> {
  if (typeof value === "string") return;
  const args = value.flatMap((item) => isField(item) && item.key === "args" ? textsIn(item) : []);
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

/** Finds the hooks and MCP servers in `fields`. Other top-level keys count as `defaultKind`, if that is given. */
export function* declaredIn(fields: Field[], defaultKind?: AutoRun["kind"]): Generator<AutoRun> {
  for (const { key, value, type } of fields) {
    if (key !== "hooks" && key !== "mcpServers") {
      if (defaultKind) yield* actionsIn(value, defaultKind, key);
    } else if (type === "map") yield* declaredIn(value as Field[], key);
    else yield* actionsIn(value, key, key);
  }
}

export function autoRunsOf({ fields = [], text, bodyStart }: SkillDocument): AutoRun[] {
  return [...declaredIn(fields), ...commandsOnLoad(text, bodyStart)];
}
