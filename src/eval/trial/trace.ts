import { Buffer } from "node:buffer";
import { type Static, Type } from "@sinclair/typebox";
import { Create } from "@sinclair/typebox/value";
import type { AgentEvent } from "../../agent/events.ts";
import { addUsage, ModelError } from "../../model/model.ts";
import { messageOf } from "../../support/errors.ts";
import { isRecord } from "../../support/json.ts";
import { option } from "../../support/options.ts";
import { LOAD_SKILL, ownName } from "../../tools/builtin/names.ts";
import { nullable, oneOf } from "./stored.ts";

/** A transcript clips each call and result to this length. `calls` has them whole. */
const MAX_ENTRY_CHARACTERS = 4_000;
/** Of the files that a trial wrote, this much text is kept. */
export const MAX_TRACED_TEXT = 2 * 2 ** 20;
/** The result of a call that was under way when the trial ended. */
export const UNFINISHED = "it did not finish";

/** The kind of a fault of the simulated user. */
export const USER_FAULT = "user";

/** What a solver may be able to observe, and an evaluator may need. */
export const EVIDENCE = ["catalogue", "selection", "tool_calls", "answer", "files", "usage"] as const;
export type Evidence = typeof EVIDENCE[number];
/** What is known of a trial that only chose skills. */
export const SELECTION_EVIDENCE: Evidence[] = ["catalogue", "selection"];

export const UsageSchema = Type.Object({
  input_tokens: Type.Number(),
  output_tokens: Type.Number(),
  cached_tokens: Type.Number(),
  cost: Type.Optional(Type.Number()),
});

/** Estimated tokens at the three levels of disclosure. */
export const Disclosure = Type.Object({
  catalogue: Type.Number(),
  instructions: Type.Number(),
  files: Type.Number(),
});
export type Disclosure = Static<typeof Disclosure>;

const Entry = Type.Object({
  kind: oneOf(["user", "assistant", "skill", "call", "result", "failure", "notice"]),
  /** The skill or the tool. */
  name: Type.Optional(Type.String()),
  /** It is a part of a delegated task. */
  delegated: Type.Optional(Type.Boolean()),
  text: Type.String(),
});
export type Entry = Static<typeof Entry>;

const Call = Type.Object({
  name: Type.String(),
  arguments: Type.Optional(Type.Unknown()),
  ok: Type.Boolean(),
  result: Type.String(),
  /** The skill was loaded for the model. That counts as a call, so one dataset suits every mode. */
  implied: Type.Optional(Type.Boolean()),
});
export type Call = Static<typeof Call>;

const TracedFile = Type.Object({
  path: Type.String(),
  size: Type.Number(),
  text: Type.Optional(Type.String()),
  /** Why there is no text. */
  problem: Type.Optional(Type.String()),
  /** It is binary or unreadable, as opposed to too large for the trace. */
  isOpaque: Type.Optional(Type.Boolean()),
});
export type TracedFile = Static<typeof TracedFile>;

/** A folder's path ends in a slash. */
const PathChange = Type.Object({
  path: Type.String(),
  change: oneOf(["created", "changed", "unchanged", "deleted"]),
  /** It is reached through a link, and is also listed under its own path. */
  isLinked: Type.Optional(Type.Boolean()),
});
export type PathChange = Static<typeof PathChange>;

const CommandResult = Type.Object({
  command: Type.String(),
  /** In seconds. */
  timeout: Type.Optional(Type.Number()),
  failure: Type.Optional(Type.String()),
  output: Type.String(),
});
export type CommandResult = Static<typeof CommandResult>;
export type Command = Pick<CommandResult, "command" | "timeout">;

const Trouble = Type.Object({
  kind: Type.String(),
  message: Type.String(),
  /** For a stale recording: the cause alone, with no advice. */
  why: Type.Optional(Type.String()),
});
export type Trouble = Static<typeof Trouble>;

/** Where a trace may differ from what happened. */
const BlindSpot = Type.Object({
  /** Kinds of evidence, names of tools, and arguments as `tool.argument`. */
  about: Type.Array(Type.String()),
  /**
   * `all`: nothing can be said. `absence`: more may have happened than it shows. `success`: what it shows may
   * have failed. `offer`: the tool was withheld, so it could not have been called. `secret`: a part was
   * masked, so that a negative check could not fail.
   */
  hides: oneOf(["all", "absence", "success", "offer", "secret"]),
  reason: Type.String(),
});
export type BlindSpot = Static<typeof BlindSpot>;

/** What another runtime reported about itself, and what may affect its results. */
const RuntimeFacts = Type.Object({
  version: Type.Optional(Type.String()),
  model: Type.Optional(Type.String()),
  caveats: Type.Array(Type.String()),
});

/** `by` is as in the `skill_loaded` event, or `read` where a read of SKILL.md is all that shows. */
const Loaded = Type.Array(Type.Object({ skill: Type.String(), by: Type.String() }));
const FilesRead = Type.Array(Type.Object({ skill: Type.String(), file: Type.String() }));

/** The trace as it was when a turn ended. A number is the length that that list had. */
const TurnEnd = Type.Object({
  answer: nullable(Type.String()),
  loaded: Loaded,
  files_read: FilesRead,
  calls: Type.Integer(),
  mocked_calls: Type.Optional(Type.Integer()),
  transcript: Type.Integer(),
});
export type TurnEnd = Static<typeof TurnEnd>;

/** All that is known of a trial, as plain data. Grading reads nothing else of it. */
export const Trace = Type.Object({
  observed: Type.Array(oneOf(EVIDENCE)),
  blind_spots: Type.Optional(Type.Array(BlindSpot)),
  runtime: Type.Optional(RuntimeFacts),
  /** The answer of the last turn. With a `limit`, it is null or the part that arrived. */
  answer: nullable(Type.String()),
  limit: Type.Optional(Trouble),
  /** The provider or the harness failed, so the trial says nothing about the skills. */
  fault: Type.Optional(Trouble),
  select: nullable(Type.String()),
  offered: Type.Array(Type.String()),
  /** The model was shown only some of the skills that it may load. */
  shortlist: Type.Optional(Type.Object({ shown: Type.Number(), skills: Type.Number() })),
  loaded: Loaded,
  files_read: FilesRead,
  calls: Type.Array(Call),
  /** The tools that MCP servers had. */
  server_tools: Type.Optional(Type.Array(Type.String())),
  /** The case's mocked programs, and each call of one: its name and arguments, joined by spaces. */
  mocked: Type.Optional(
    Type.Object({ programs: Type.Array(Type.String()), calls: Type.Array(Type.String()) }),
  ),
  /** What the trial wrote, and what its checks name. */
  files: Type.Array(TracedFile),
  /** All that the scratch folder held, before or after. */
  paths: Type.Optional(Type.Array(PathChange)),
  /** What the checks ran there afterwards. */
  commands: Type.Optional(Type.Array(CommandResult)),
  model_requests: Type.Number(),
  usage: UsageSchema,
  duration_ms: Type.Number(),
  disclosure: Disclosure,
  transcript: Type.Array(Entry),
  /** In a case with several turns, there is one for each written turn that the user went on from. */
  turn_ends: Type.Optional(Type.Array(TurnEnd)),
  /** What it took to play the user. */
  user_usage: Type.Optional(UsageSchema),
});
export type Trace = Static<typeof Trace>;

export function emptyTrace(): Trace {
  return { ...Create(Trace), answer: null, select: null };
}

/** A recorded trial no longer shows what would happen. `detail` is for the user who looks into the case. */
export class StaleError extends ModelError {
  constructor(readonly why: string, detail?: string) {
    const message = `The recording is stale: ${why}. Run again with ${option("recordSolver")}.`;
    super("stale_recording", detail ? `${message}\n${detail}` : message);
  }
}

export function faultOf(error: unknown): Trouble {
  const kind = error instanceof ModelError ? error.kind : "internal";
  return { kind, message: messageOf(error), why: error instanceof StaleError ? error.why : undefined };
}

/** Why the trial ended before the agent was done, if it did. */
export function whyCut({ limit, observed, answer }: Trace): string | undefined {
  return limit?.message ??
    (observed.includes("answer") && answer === null ? "There is no answer." : undefined);
}

/** All that the user was told: the answer, then that of each earlier turn, the text beside each call, and each question. */
export function saidIn({ answer, transcript, calls }: Trace): string[] {
  const said = transcript.filter(({ kind, delegated }) => kind === "assistant" && !delegated);
  const asked = calls.flatMap(({ name, arguments: args }) =>
    ownName(name) === "ask_user" && isRecord(args)
      ? [args.question, args.options].flat().join(" ").trim()
      : []
  );
  return [...new Set([...answer === null ? [] : [answer], ...said.map(({ text }) => text), ...asked])];
}

export function loadedSkills({ loaded }: Trace): string[] {
  return loaded.map(({ skill }) => skill);
}

/** The loaded skills, without those that only came along with another. */
export function chosenSkills({ loaded }: Trace): string[] {
  return loaded.filter(({ by }) => by !== "dependency").map(({ skill }) => skill);
}

export function clip(text: string): string {
  const over = text.length - MAX_ENTRY_CHARACTERS;
  if (over <= 0) return text;
  // It goes through a buffer, because a slice would keep all of the text in memory.
  return `${Buffer.from(text.slice(0, MAX_ENTRY_CHARACTERS))}\n… and ${over} more characters`;
}

/** Builds a trace from the events of all of a case's turns. */
export function traceOf(events: AgentEvent[]): Trace {
  const trace = emptyTrace();
  const { disclosure, transcript } = trace;
  const pending = new Map<string, Call>();
  for (const event of events) {
    const entries = transcript.length;
    switch (event.type) {
      case "start":
        transcript.push({ kind: "user", text: event.prompt });
        break;
      case "skills_offered":
        if (!event.parent) trace.select = event.select;
        trace.offered = [...new Set([...trace.offered, ...event.skills])];
        disclosure.catalogue = Math.max(disclosure.catalogue, event.tokens);
        break;
      case "skill_loaded": {
        const { skill, by } = event;
        if (!loadedSkills(trace).includes(skill)) trace.loaded.push({ skill, by });
        disclosure.instructions += event.tokens;
        transcript.push({ kind: "skill", name: skill, text: `loaded by ${by}` });
        if (by === "model" || by === "dependency") break;
        const args = { skill_name: skill };
        trace.calls.push({ name: LOAD_SKILL, arguments: args, ok: true, result: "", implied: true });
        break;
      }
      case "skill_file_read":
        trace.files_read.push({ skill: event.skill, file: event.file });
        disclosure.files += event.tokens;
        break;
      case "model_call":
        trace.model_requests++;
        trace.usage = addUsage(trace.usage, event.usage);
        break;
      case "retry":
        // Waiting for the provider is no fault of the skill.
        trace.duration_ms -= event.wait_ms;
        break;
      case "message":
        if (event.message.role === "assistant" && event.message.content.trim() !== "") {
          transcript.push({ kind: "assistant", text: event.message.content });
        }
        break;
      case "tool_call": {
        if (event.automatic) break;
        const call = { name: event.name, arguments: event.arguments, ok: false, result: UNFINISHED };
        trace.calls.push(call);
        pending.set(`${event.parent} ${event.id}`, call);
        transcript.push({ kind: "call", name: call.name, text: clip(JSON.stringify(call.arguments) ?? "") });
        break;
      }
      case "tool_result": {
        const { ok, name, content } = event;
        const call = pending.get(`${event.parent} ${event.id}`);
        if (!call) break;
        Object.assign(call, { ok, result: content });
        transcript.push({ kind: ok ? "result" : "failure", name, text: clip(content) });
        break;
      }
      case "notice":
        transcript.push({ kind: "notice", text: event.message });
        break;
      case "done": {
        const message = event.message ?? event.outcome;
        trace.answer = event.answer;
        trace.duration_ms += event.duration_ms;
        if (event.outcome === "limit") trace.limit = { kind: event.limit ?? "steps", message };
        if (event.outcome === "error") trace.fault = { kind: event.error_kind ?? "internal", message };
      }
    }
    if (event.parent) { for (const entry of transcript.slice(entries)) entry.delegated = true; }
  }
  // Events count whole milliseconds, and no run takes no time.
  trace.duration_ms = Math.max(1, trace.duration_ms);
  return trace;
}
