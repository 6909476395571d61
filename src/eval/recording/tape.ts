import { type Static, Type } from "@sinclair/typebox";
import { SELECT_MODES } from "../../agent/events.ts";
import { textOf } from "../../model/message.ts";
import type { ModelRequest } from "../../model/model.ts";
import { hashOf } from "../hash.ts";
import type { Scrubber } from "../scrub.ts";
import { nullable, oneOf } from "../stored.ts";
import { Disclosure, EVIDENCE, Trace, UsageSchema } from "../trace.ts";

export const MANIFEST_VERSION = 1;
/** Older tapes were made under other conditions (see older.ts), or noted less of what they rested on. */
export const TAPE_VERSION = 6;

const Texts = Type.Record(Type.String(), Type.String());

const Reply = Type.Object({
  message: Type.Object({
    role: Type.Literal("assistant"),
    content: Type.String(),
    toolCalls: Type.Optional(
      Type.Array(Type.Object({ id: Type.String(), name: Type.String(), arguments: Type.String() })),
    ),
  }),
  finishReason: oneOf(["stop", "tool_calls", "length", "content_filter"]),
  usage: UsageSchema,
  printedCalls: Type.Optional(Type.Boolean()),
});

/** With neither a reply nor an error, the time limit cut the call short. */
const ModelExchange = Type.Object({
  /** Tells apart the calls that tools make side by side. */
  thread: Type.String(),
  reply: Type.Optional(Reply),
  error: Type.Optional(Type.Object({ kind: Type.String(), message: Type.String() })),
});
export type ModelExchange = Static<typeof ModelExchange>;

/** The calls of one conversation share their first prompt, and so their thread. */
export function threadOf({ messages }: ModelRequest, scrubber: Scrubber): string {
  const first = messages.find(({ role }) => role === "user");
  return hashOf(scrubber.hide(first ? textOf(first) : "")).slice(0, 6);
}

const HttpExchange = Type.Object({
  request: Type.String(),
  body_hash: Type.Optional(Type.String()),
  response: Type.Optional(Type.Object({
    status: Type.Integer(),
    headers: Texts,
    /** Text in lines, which keeps a diff small, or else base64. */
    body: Type.Union([Type.Array(Type.String()), Type.String()]),
  })),
  error: Type.Optional(Type.String()),
});
export type HttpExchange = Static<typeof HttpExchange>;

const Json = Type.Record(Type.String(), Type.Unknown());
const LeftFile = Type.Partial(
  Type.Object({
    text: Type.String(),
    base64: Type.String(),
    link: Type.String(),
    executable: Type.Boolean(),
  }),
);
export type LeftFile = Static<typeof LeftFile>;

/** By their paths in the scratch folder; null for what was removed. A folder's path ends in a slash. */
const LeftFiles = Type.Record(Type.String(), nullable(LeftFile));
export type LeftFiles = Static<typeof LeftFiles>;

const McpExchange = Type.Object({
  name: Type.String(),
  arguments: Json,
  reply: Type.Object({
    ok: Type.Boolean(),
    text: Type.String(),
    pictures: Type.Optional(Type.Array(Type.String())),
  }),
  files: Type.Optional(LeftFiles),
});
export type McpExchange = Static<typeof McpExchange>;

const McpTraffic = Type.Object({
  tools: Type.Array(Type.Object({
    name: Type.String(),
    server: Type.String(),
    tool: Type.String(),
    description: Type.String(),
    parameters: Json,
    readOnly: Type.Optional(Type.Boolean()),
  })),
  calls: Type.Array(McpExchange),
});
export type McpTraffic = Static<typeof McpTraffic>;

/** What every tape has. */
export const AnyTape = Type.Object({
  version: Type.Integer({ minimum: 1, maximum: TAPE_VERSION }),
  prompts: Type.Array(Type.String()),
  /** What the run rested on, each under the name by which a change is reported. */
  depends_on: Texts,
  /** The hash of all that the model was shown. While a replay shows it the same, no edit makes the tape stale. */
  shown: Type.Optional(Type.String()),
  judge: Type.Record(
    Type.String(),
    Type.Object({ rubric: Type.String(), text: Type.String(), usage: UsageSchema }),
  ),
  verdicts: Trace.properties.verdicts,
  selection_only: Type.Optional(Type.Boolean()),
  /** The run ended in an error, which the next `--record` tries again. */
  failed: Type.Optional(Type.Boolean()),
});
export type AnyTape = Static<typeof AnyTape>;

/** What another agent did in one trial. */
export const RuntimeTape = Type.Object({
  ...AnyTape.properties,
  trace: Trace,
  files: Type.Optional(LeftFiles),
});
export type RuntimeTape = Static<typeof RuntimeTape>;

/** All that one trial of our loop took from outside. */
export const Tape = Type.Object({
  ...AnyTape.properties,
  /** The declared variables that were set. A replay sets them to stand-ins. */
  env: Type.Array(Type.String()),
  profile: Type.Optional(Type.Object({
    toolCalls: oneOf(["native", "weak", "none"]),
    contextWindow: Type.Optional(Type.Number()),
    sees: Type.Optional(Type.Boolean()),
  })),
  /** What a router that uses embeddings answered, in order. */
  rankings: Type.Array(Type.Array(Type.String())),
  model: Type.Array(ModelExchange),
  http: Type.Array(HttpExchange),
  mcp: Type.Optional(McpTraffic),
  /** These vary with the machine and its paths, so a replay reports them as they were. */
  duration_ms: Type.Number(),
  disclosure: Disclosure,
  timed_out: Type.Optional(Type.String()),
  /** By the index of a call: how the program that it left in the background failed. A replay does not wait for that. */
  failed_later: Type.Optional(Texts),
  /** The kinds of evidence in which a secret is masked. Tapes before version 6 do not say. */
  masked: Type.Optional(Type.Array(oneOf(EVIDENCE))),
  /** The seconds that it had then. */
  timeout: Type.Optional(Type.Number()),
});
export type Tape = Static<typeof Tape>;

/** The settings of the recorded run, which a replay takes over. */
export const Manifest = Type.Object({
  version: Type.Literal(MANIFEST_VERSION),
  provider: nullable(Type.String()),
  model: Type.String(),
  judgeModel: Type.Optional(Type.String()),
  embedder: Type.Optional(Type.String()),
  select: oneOf(SELECT_MODES),
  maxSteps: Type.Optional(Type.Integer()),
  maxTokens: Type.Optional(Type.Integer()),
  repeat: Type.Integer({ minimum: 1 }),
  baseline: Type.Boolean(),
  grants: Type.Object({
    scripts: Type.Boolean(),
    commands: Type.Boolean(),
    trust: Type.Boolean(),
    hosts: Type.Array(Type.String()),
    sandbox: Type.Optional(Type.Boolean()),
    mcp: Type.Optional(Type.Boolean()),
    env: Type.Optional(Type.Array(Type.String())),
  }),
  listing: Type.Optional(Type.Literal("full")),
  selectionOnly: Type.Optional(Type.Boolean()),
  mcp: Type.Optional(Type.String()),
  runtime: Type.Optional(Type.String()),
  command: Type.Optional(Type.String()),
  price: Type.Optional(Type.Object({ input: Type.Number(), output: Type.Number() })),
});
export type Manifest = Static<typeof Manifest>;
