/**
 * Checks the settings that only one runtime has: Claude Code's keys, and Codex's `agents/openai.yaml`. Each has
 * a schema, whose descriptions complete the hint "It must be …".
 */
import { type TProperties, type TSchema, Type } from "@sinclair/typebox";
import { Errors, ValueErrorType } from "@sinclair/typebox/errors";
import { distance } from "fastest-levenshtein";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { CODEX_SETTINGS } from "../../runtimes/table.ts";
import { duplicateKeys, MAX_FRONT_MATTER_LENGTH } from "../../skill/document.ts";
import { childrenOf, type Field, findField, parseFields, type Value } from "../../skill/front_matter.ts";
import { messageOf } from "../../support/errors.ts";
import { readText } from "../../support/files.ts";
import { didYouMean } from "../../support/text.ts";
import { locator } from "../positions.ts";
import type { SkillFile } from "../rule.ts";
import { malformed } from "../rules/targets.ts";
import { type Difference, type ExaminedSkill, ignoring } from "./difference.ts";

const TEXT = Type.Union([Type.String(), Type.Boolean()], { description: "text" });
const listOf = (item: TSchema): TSchema => Type.Array(item, { description: "a list" });
const oneOf = (...words: string[]): TSchema =>
  Type.Union(words.map((word) => Type.Literal(word)), { description: `one of ${words.join(", ")}` });
const mapOf = (keys: TProperties, options = {}): TSchema =>
  Type.Partial(Type.Object(keys), { description: "a map of keys", ...options });

function isMap(value: Value): value is Field[] {
  return Array.isArray(value) && value.some((item) => typeof item === "object" && "key" in item);
}

/** The fields as a plain object. Numbers stay text, and a key with no value is left out. */
function plainOf(fields: Field[]): Record<string, unknown> {
  const valueOf = (value: Value): unknown =>
    typeof value === "string" ? value : isMap(value) ? plainOf(value) : value.map(valueOf);
  function typed({ type, value }: Field): unknown {
    if (type === "boolean") return /true/i.test(value as string);
    return type === "map" ? plainOf(value as Field[]) : valueOf(value);
  }
  return Object.fromEntries(fields.filter(({ type }) => type !== "null").map((f) => [f.key, typed(f)]));
}

/** The innermost key on a path. */
function fieldAt(value: Value | undefined, [step, ...rest]: string[]): Field | undefined {
  if (step === undefined || !Array.isArray(value)) return undefined;
  if (!isMap(value)) return fieldAt(value[Number(step)], rest);
  const field = findField(value, step);
  return fieldAt(field?.value, rest) ?? field;
}

function misunderstood(name: string, at: number, hint: string): Difference {
  const brief = `bad ${name.split(".")[0]}`;
  return { rule: malformed, at, subject: name, effect: `would not understand "${name}".`, hint, brief };
}

function* mismatches(fields: Field[], schema: TSchema): Generator<Difference> {
  for (const [pointer, [error]] of Map.groupBy(Errors(schema, plainOf(fields)), ({ path }) => path)) {
    const path = pointer.split("/").slice(1).map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    const [name, field] = [path.join("."), fieldAt(fields, path)!];
    const isUnknown = error!.type === ValueErrorType.ObjectAdditionalProperties;
    const known = Object.keys(error!.schema.properties ?? {});
    const meant = didYouMean(field.key, known).trim();
    if (!isUnknown) yield misunderstood(name, field.valueStart, `It must be ${error!.schema.description}.`);
    else if (meant) yield misunderstood(name, field.start, meant);
    else yield ignoring(name, field.start, `The keys here are ${known.join(", ")}.`);
  }
}

const SWITCH_WORD = Type.RegExp(/^(true|false|yes|no|on|off|[01])$/i);
const SWITCH = Type.Union([Type.Boolean(), SWITCH_WORD], { description: "true or false" });
const NAME = Type.String({ description: "a name" });
const WORDS = Type.Union([Type.String(), Type.Array(TEXT)], { description: "text, or a list of it" });
const EFFORTS = oneOf("low", "medium", "high", "xhigh", "max");

/** The key that each type of hook needs. */
const HOOK_TYPES = { command: "command", prompt: "prompt", agent: "prompt", http: "url", mcp_tool: "tool" };
const HOOK = Type.Union(
  Object.entries(HOOK_TYPES).map(([type, key]) => Type.Object({ type: Type.Literal(type), [key]: TEXT })),
  { description: "a map such as `type: command` with a `command`, or `type: prompt` with a `prompt`" },
);
const MATCHER = Type.Object({ matcher: Type.Optional(NAME), hooks: listOf(HOOK) }, {
  description: "a map with a list of `hooks`",
});
/** Each release adds events, so only a near miss of one of these is reported. */
const EVENTS = ["PreToolUse", "PostToolUse", "Stop", "SubagentStop", "SessionStart", "UserPromptSubmit"];

/** From the docs of Claude Code. */
const CLAUDE_KEYS = mapOf({
  "disable-model-invocation": SWITCH,
  "user-invocable": SWITCH,
  "allowed-tools": WORDS,
  "disallowed-tools": WORDS,
  arguments: WORDS,
  paths: WORDS,
  when_to_use: WORDS,
  context: oneOf("fork", "inline"),
  agent: NAME,
  model: NAME,
  effort: Type.Union([EFFORTS, Type.RegExp(/^\d+$/)], { description: EFFORTS.description }),
  shell: oneOf("bash", "powershell"),
  hooks: Type.Record(Type.String(), listOf(MATCHER), { description: "a map from events to lists" }),
});

export function* checkClaudeKeys({ fields }: SkillFile): Generator<Difference> {
  yield* mismatches(fields, CLAUDE_KEYS);
  for (const { key, start } of childrenOf(findField(fields, "hooks"))) {
    const meant = EVENTS.find((name) => distance(name.toLowerCase(), key.toLowerCase()) <= name.length / 5);
    if (meant && meant !== key) yield misunderstood(`hooks.${key}`, start, `Did you mean "${meant}"?`);
  }
  const agent = findField(fields, "agent");
  const isForked = findField(fields, "context")?.value === "fork";
  if (agent && !isForked) yield ignoring("agent", agent.start, "Add `context: fork`.");
}

const closedMap = (keys: TProperties) => mapOf(keys, { additionalProperties: false });
const texts = (keys: string): TProperties => Object.fromEntries(keys.split(" ").map((key) => [key, TEXT]));

/** From the source of Codex. */
const CODEX_SCHEMA = closedMap({
  interface: closedMap(
    texts("display_name short_description icon_small icon_large brand_color default_prompt"),
  ),
  policy: closedMap({
    allow_implicit_invocation: Type.Boolean({ description: "true or false, with no quotes" }),
    products: listOf(TEXT),
  }),
  dependencies: closedMap({ tools: listOf(mapOf(texts("type value description transport command url"))) }),
});

export function readCodexSettings(folder: string): ExaminedSkill["codex"] {
  const file = [CODEX_SETTINGS, CODEX_SETTINGS.replace(".yaml", ".yml")].map((name) => join(folder, name))
    .find((path) => existsSync(path));
  if (!file) return { differences: [], hidesSkill: false };
  let text = "";
  const place = (at: number) => ({ file, ...locator(text)(at) });
  function unread(hint: string, at = 0): ExaminedSkill["codex"] {
    const effect = `would ignore all of agents/${basename(file!)}.`;
    const base = { rule: malformed, at: place(at), subject: CODEX_SETTINGS, brief: "bad settings" };
    return { differences: [{ ...base, effect, hint }], hidesSkill: false };
  }

  if (file.endsWith(".yml")) return unread(`Rename it to ${CODEX_SETTINGS}.`);
  let parsed: ReturnType<typeof parseFields>;
  try {
    text = readText(file, MAX_FRONT_MATTER_LENGTH).replace(/\r(?!\n)/g, "\n");
    parsed = parseFields(text, 0, text.length);
  } catch (error) {
    return unread(messageOf(error).replace(file, "It").replace("The front matter", "It"));
  }
  const [mistake] = [...parsed.errors, ...duplicateKeys(parsed.fields)];
  if (mistake) return unread(`It is not valid YAML: ${mistake.message.replace(/\.?$/, ".")}`, mistake.offset);
  const found = [...mismatches(parsed.fields, CODEX_SCHEMA)];
  const differences = found.map((difference) => ({ ...difference, at: place(difference.at as number) }));
  const policy = plainOf(parsed.fields).policy as Record<string, unknown> | undefined;
  return { differences, hidesSkill: policy?.allow_implicit_invocation === false };
}
