/** The values that Claude Code's own keys take, from its docs. */
import { Type } from "@sinclair/typebox";
import { distance } from "fastest-levenshtein";
import { childrenOf, findField } from "../../skill/front_matter.ts";
import type { SkillFile } from "../rule.ts";
import { type Difference, ignoring } from "./difference.ts";
import { departures, listOf, mapOf, misunderstood, oneOf, TEXT } from "./shapes.ts";

const SWITCH = Type.Union([Type.Boolean(), Type.RegExp(/^(true|false|yes|no|on|off|[01])$/i)], {
  description: "true or false",
});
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
  effort: Type.Union([EFFORTS, Type.RegExp(/^\d+$/)], { description: EFFORTS.description }),
  shell: oneOf("bash", "powershell"),
  hooks: Type.Record(Type.String(), listOf(MATCHER), { description: "a map from events to lists" }),
});

export function* checkClaudeKeys({ fields }: SkillFile): Generator<Difference> {
  yield* departures(fields, KEYS);
  for (const { key, start } of childrenOf(findField(fields, "hooks"))) {
    const meant = EVENTS.find((event) =>
      distance(event.toLowerCase(), key.toLowerCase()) <= event.length / 5
    );
    if (meant && meant !== key) yield misunderstood(`hooks.${key}`, start, `Did you mean "${meant}"?`);
  }
  const agent = findField(fields, "agent");
  if (agent && findField(fields, "context")?.value !== "fork") {
    yield ignoring("agent", agent.start, "Add `context: fork`.");
  }
}
