/** The values that Claude Code's own keys take, from its docs. */
import { Type } from "@sinclair/typebox";
import { parseDocument, visit } from "yaml";
import { findField } from "../../skill/front_matter.ts";
import { startOfLine } from "../positions.ts";
import type { SkillFile } from "../rule.ts";
import { ignored } from "../rules/targets.ts";
import type { Difference } from "./difference.ts";
import { departures, listOf, mapOf, oneOf, TEXT } from "./shapes.ts";

const SWITCH = Type.Union(
  [Type.Boolean(), Type.Literal(0), Type.Literal(1), Type.RegExp(/^(true|false|yes|no|on|off|[01])$/i)],
  { description: "true or false" },
);
const NAME = Type.String({ description: "a name" });
const WORDS = Type.Union([Type.String(), Type.Array(TEXT)], { description: "text, or a list of it" });
const EFFORTS = oneOf("low", "medium", "high", "xhigh", "max");

const HOOK = Type.Object(
  { type: oneOf("command", "prompt", "agent", "http", "mcp_tool") },
  { description: "a map with a `type`, and a `command` or the like" },
);
const MATCHER = Type.Object({ hooks: listOf(HOOK) }, { description: "a map with a list of `hooks`" });

const KEYS = mapOf({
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
  effort: Type.Union([EFFORTS, Type.Integer()], { description: EFFORTS.description }),
  shell: oneOf("bash", "powershell"),
  // Each release adds events, so their names are not checked.
  hooks: Type.Record(Type.String(), listOf(MATCHER), { description: "a map from events to lists" }),
});

export function* checkClaudeKeys({ document: { text }, fields }: SkillFile): Generator<Difference> {
  // One by one, since Claude Code reads front matter that is not all YAML.
  for (const { start, valueEnd } of fields.filter(({ key }) => Object.hasOwn(KEYS.properties, key))) {
    const from = startOfLine(text, start);
    const source = text.slice(from, valueEnd).replace(/\r(?!\n)/g, "\n");
    const parsed = parseDocument(source);
    let isWhole = parsed.errors.length === 0;
    // An alias may point outside this key.
    visit(parsed, { Alias: () => void (isWhole = false) });
    if (isWhole) yield* departures(parsed, KEYS).map((found) => ({ ...found, at: from + found.at }));
  }
  const agent = findField(fields, "agent");
  if (agent && !findField(fields, "context")) {
    const effect = 'would ignore "agent".';
    yield { rule: ignored, at: agent.start, effect, hint: "Add `context: fork`.", brief: "ignores agent" };
  }
}
