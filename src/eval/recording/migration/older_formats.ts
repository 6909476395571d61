/** Reads the recorded trials of earlier releases, which are formats 1 and 5. */
import { type Static, Type } from "@sinclair/typebox";
import { Check } from "@sinclair/typebox/value";
import { ACTIONS_ONLY } from "../../grading/verdicts.ts";
import {
  FinishReason,
  HttpExchange,
  LeftFiles,
  McpTraffic,
  ModelFailure,
  Profile,
  type TrialRecord,
  Verdicts,
} from "../../trial/record.ts";
import { Disclosure, SELECTION_EVIDENCE, Trace, UsageSchema } from "../../trial/trace.ts";

const Common = Type.Object({
  version: Type.Integer(),
  depends_on: Type.Record(Type.String(), Type.String()),
  judge: Verdicts.properties.judge,
  selection_only: Type.Optional(Type.Boolean()),
  failed: Type.Optional(Type.Boolean()),
});

/** A trial of another runtime. */
const RuntimeFile = Type.Object({ ...Common.properties, trace: Trace, files: Type.Optional(LeftFiles) });

const Call = Type.Object({ id: Type.String(), name: Type.String(), arguments: Type.String() });
const Message = Type.Object({
  role: Type.Literal("assistant"),
  content: Type.String(),
  toolCalls: Type.Optional(Type.Array(Call)),
});

/** With neither a reply nor an error, the time limit cut the call short. */
const ModelExchange = Type.Object({
  /** The start of a hash of the request's first prompt. */
  thread: Type.String(),
  reply: Type.Optional(Type.Object({ message: Message, finishReason: FinishReason, usage: UsageSchema })),
  error: Type.Optional(ModelFailure),
});

/** A trial of our own loop. It holds the model's replies, but neither a trace nor the results of the calls. */
const LoopFile = Type.Object({
  ...Common.properties,
  env: Type.Array(Type.String()),
  profile: Type.Optional(Profile),
  model: Type.Array(ModelExchange),
  http: Type.Array(HttpExchange),
  mcp: Type.Optional(McpTraffic),
  duration_ms: Type.Number(),
  disclosure: Disclosure,
  timed_out: Type.Optional(Type.String()),
  timeout: Type.Optional(Type.Number()),
});

/** It becomes a trial record only once its calls have run, which `model_traffic.ts` does. */
export type ModelTraffic = Static<typeof LoopFile> & Pick<TrialRecord, "inputs" | "verdicts">;

const SETTING_NAMES: Record<string, string> = {
  "--model": "model",
  "--select": "select",
  "--catalogue": "listing",
  "--max-steps": "limits.steps",
  "--max-tokens": "limits.tokens",
  "--allow": "grants",
  "--allow-host": "grants.hosts",
  "--trust": "grants.trust",
  "--allow mcp": "grants.mcp",
  "--sandbox": "grants.sandbox",
  "--env": "grants.env",
  "--mcp-config": "mcp",
  "--runtime-command": "runtime.command",
  EMBEDDING_MODEL: "embedder",
};

/** Inputs were stored under the words by which a change was reported. */
function codeOf(words: string, isRuntime: boolean): string {
  if (Object.hasOwn(SETTING_NAMES, words)) return `setting:${SETTING_NAMES[words]}`;
  const codes: [RegExp, string][] = [
    [/^the case .*/s, "case"],
    [/^the list of skills .*/, "catalogue"],
    [/^what \w+ finds$/, "searches"],
    [/^the description of the skill (.*)/s, "description:$1"],
    [/^the front matter of the skill (.*)/s, "front_matter:$1"],
    [/^how the skill (.*) runs$/s, "loading:$1"],
    [/^the skill (.*)/s, isRuntime ? "file:$1/SKILL.md" : "instructions:$1"],
    [/^(.*) of the skill (.*)/s, "file:$2/$1"],
  ];
  const [pattern, code] = codes.find(([pattern]) => pattern.test(words)) ?? [];
  return pattern ? words.replace(pattern, code!) : words;
}

/** Undefined if the file is damaged. */
export function readOlderFile(value: unknown): TrialRecord | ModelTraffic | undefined {
  if (!Check(RuntimeFile, value) && !Check(LoopFile, value)) return undefined;
  const inputs: TrialRecord["inputs"] = {};
  for (const [words, hash] of Object.entries(value.depends_on)) {
    inputs[codeOf(words, "trace" in value)] = hash;
  }
  const verdicts = { judge: { ...value.judge }, checks: {} };
  if (value.version === 1) {
    for (const [key, reply] of Object.entries(value.judge)) verdicts.judge[ACTIONS_ONLY + key] = reply;
  }
  if (!("trace" in value)) return { ...value, inputs, verdicts };
  const trace = value.selection_only ? { ...value.trace, observed: SELECTION_EVIDENCE } : value.trace;
  return { inputs, trace, effects: { files: value.files }, verdicts };
}
