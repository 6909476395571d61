/** The stored form of one trial. It is plain data, and the same for every solver, in a log and in a recording. */
import { type Static, Type } from "@sinclair/typebox";
import { nullable, oneOf } from "./stored.ts";
import { emptyTrace, Trace, UsageSchema } from "./trace.ts";

const Texts = Type.Record(Type.String(), Type.String());
const Json = Type.Record(Type.String(), Type.Unknown());

const Content = Type.Object({ text: Type.String(), base64: Type.String(), link: Type.String() });
const LeftFile = Type.Partial(Type.Object({ ...Content.properties, executable: Type.Boolean() }));

/** What a program changed in the workspace, by path. A removed path has null, and a folder's ends in a slash. */
export const LeftFiles = Type.Record(Type.String(), nullable(LeftFile));
export type LeftFiles = Static<typeof LeftFiles>;

export const HttpExchange = Type.Object({
  /** The method and the URL. */
  request: Type.String(),
  body_hash: Type.Optional(Type.String()),
  headers_hash: Type.Optional(Type.String()),
  response: Type.Optional(Type.Object({
    status: Type.Integer(),
    headers: Texts,
    /** Text is stored in lines, which keeps a diff small. Other content is base64. */
    body: Type.Union([Type.Array(Type.String()), Type.String()]),
  })),
  error: Type.Optional(Type.String()),
});
export type HttpExchange = Static<typeof HttpExchange>;

export const McpTraffic = Type.Object({
  tools: Type.Array(Type.Object({
    name: Type.String(),
    server: Type.String(),
    tool: Type.String(),
    description: Type.String(),
    parameters: Json,
    readOnly: Type.Optional(Type.Boolean()),
  })),
  calls: Type.Array(Type.Object({
    name: Type.String(),
    arguments: Json,
    reply: Type.Object({
      ok: Type.Boolean(),
      text: Type.String(),
      pictures: Type.Optional(Type.Array(Type.String())),
    }),
    files: Type.Optional(LeftFiles),
  })),
});
export type McpTraffic = Static<typeof McpTraffic>;

export const FinishReason = oneOf(["stop", "tool_calls", "length", "content_filter"]);
export const ModelFailure = Type.Object({ kind: Type.String(), message: Type.String() });

/** What a skill's tool got from `ctx.complete`. */
const Completion = Type.Object({
  request_hash: Type.String(),
  reply: Type.Optional(Type.Object({ text: Type.String(), finishReason: FinishReason })),
  error: Type.Optional(ModelFailure),
});
export type Completion = Static<typeof Completion>;

/** The delegated task that took a step, counted from 1. The main conversation has none. */
const task = Type.Optional(Type.Integer());

const CallStep = Type.Object({
  task,
  tool: Type.String(),
  /** When it began. A replay sets the clock of a skill's tool to this. */
  time: Type.Number(),
  /** The index of the trace's call that holds its arguments and result, which are then not stored twice. */
  call: Type.Optional(Type.Integer()),
  arguments: Type.Optional(Json),
  /** How often the mocked programs had been called when it ended. */
  mocked_calls: Type.Optional(Type.Integer()),
  /** A call that was under way when the trial ended has none. */
  result: Type.Optional(Type.Object({ ok: Type.Boolean(), content: Type.String() })),
  /** A hash of each picture that came with the result. */
  pictures: Type.Optional(Type.Array(Type.String())),
  /** For a command in a skill's instructions: that skill, and the variables that hold its arguments. */
  skill: Type.Optional(Type.String()),
  variables: Type.Optional(Texts),
});
export type CallStep = Static<typeof CallStep>;

/** One thing that the loop asked of its toolbox: to take note of a prompt, to load a skill, or to run a tool. */
const Step = Type.Union([
  Type.Object({ task, prompt: Type.String() }),
  Type.Object({ task, load: Type.String(), tools_hash: Type.Optional(Type.String()) }),
  CallStep,
]);
export type Step = Static<typeof Step>;

/** In milliseconds since 1970, with the minutes by which the machine's clock was ahead of UTC. */
const Period = Type.Object({ start: Type.Number(), end: Type.Number(), utc_offset: Type.Number() });
export type Period = Static<typeof Period>;

export const Profile = Type.Object({
  toolCalls: oneOf(["native", "weak", "none"]),
  contextWindow: Type.Optional(Type.Number()),
  sees: Type.Optional(Type.Boolean()),
});

/** What a replay needs to do a trial's work again. For another runtime that is only `files`. */
const Effects = Type.Partial(Type.Object({
  steps: Type.Array(Step),
  http: Type.Array(HttpExchange),
  mcp: McpTraffic,
  completions: Type.Array(Completion),
  files: LeftFiles,
  /** The skills' variables that were set, each with a placeholder in place of a secret value. */
  env: Texts,
  period: Period,
  /** The model's profile decides which skills it is shown. */
  profile: Profile,
  /** The hash of the case's AGENTS.md, as the model was shown it. */
  instructions_hash: Type.String(),
}));
export type Effects = Static<typeof Effects>;

const JudgeReply = Type.Object({ rubric: Type.String(), text: Type.String(), usage: UsageSchema });
const KeptVerdict = Type.Object({ passed: Type.Boolean(), reason: Type.String(), evidence: Type.String() });

export const Verdicts = Type.Object({
  /** Keyed by a hash of what the judge was asked. */
  judge: Type.Record(Type.String(), JudgeReply),
  /** For each check whose evidence was masked: its verdict on the real text, and a hash of the masked text. */
  checks: Type.Record(Type.String(), KeptVerdict),
});
export type Verdicts = Static<typeof Verdicts>;

export const TrialRecord = Type.Object({
  /** A hash of each thing that the trial read, under a code such as `case` or `description:tides`. */
  inputs: Texts,
  trace: Trace,
  /** Only a trial that is being recorded collects these. */
  effects: Type.Optional(Effects),
  verdicts: Verdicts,
  /** The time limit for a turn, in seconds. */
  timeout: Type.Optional(Type.Number()),
});
export type TrialRecord = Static<typeof TrialRecord>;
export type Inputs = TrialRecord["inputs"];

export function emptyRecord(trace: Partial<Trace> = {}): TrialRecord {
  return { inputs: {}, trace: { ...emptyTrace(), ...trace }, verdicts: { judge: {}, checks: {} } };
}
