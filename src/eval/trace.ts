import { type Static, Type } from "@sinclair/typebox";
import { Create } from "@sinclair/typebox/value";
import type { AgentEvent } from "../agent/events.ts";
import { addUsage, ModelError } from "../model/model.ts";
import { messageOf } from "../support/errors.ts";
import { LOAD_SKILL } from "../tools/builtin/names.ts";
import { nullable, oneOf } from "./stored.ts";

const MAX_RESULT_CHARACTERS = 4_000;
/** Of the files that a trial wrote, this much text is kept. */
export const MAX_TRACED_TEXT = 256 * 2 ** 10;

/** What a solver may be able to observe, and an evaluator may need. */
export const EVIDENCE = ["catalogue", "selection", "tool_calls", "answer", "files", "usage"] as const;
export type Evidence = typeof EVIDENCE[number];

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

export const Entry = Type.Object({
  kind: oneOf(["user", "assistant", "skill", "call", "result", "failure", "notice"]),
  /** The skill or the tool. */
  name: Type.Optional(Type.String()),
  text: Type.String(),
});
export type Entry = Static<typeof Entry>;

const Call = Type.Object({
  name: Type.String(),
  arguments: Type.Optional(Type.Unknown()),
  ok: Type.Boolean(),
  result: Type.String(),
  /** The skill was loaded for the model. That stands in for a call, so one dataset suits every mode. */
  implied: Type.Optional(Type.Boolean()),
});
export type Call = Static<typeof Call>;

const Trouble = Type.Object({ kind: Type.String(), message: Type.String() });

/** All that is known of a trial, as plain data. Grading reads nothing else of it. */
export const Trace = Type.Object({
  observed: Type.Array(oneOf(EVIDENCE)),
  /** Of the last turn; null if the trial was cut short. */
  answer: nullable(Type.String()),
  limit: Type.Optional(Trouble),
  /** The provider or the harness failed, so the trial says nothing about the skills. */
  fault: Type.Optional(Trouble),
  select: nullable(Type.String()),
  offered: Type.Array(Type.String()),
  /** `by` is as in the `skill_loaded` event. */
  loaded: Type.Array(Type.Object({ skill: Type.String(), by: Type.String() })),
  files_read: Type.Array(Type.Object({ skill: Type.String(), file: Type.String() })),
  calls: Type.Array(Call),
  /** What the trial wrote, and what its checks name. `problem` says why there is no text. */
  files: Type.Array(Type.Object({
    path: Type.String(),
    size: Type.Number(),
    text: Type.Optional(Type.String()),
    problem: Type.Optional(Type.String()),
  })),
  model_requests: Type.Number(),
  usage: UsageSchema,
  duration_ms: Type.Number(),
  disclosure: Disclosure,
  transcript: Type.Array(Entry),
});
export type Trace = Static<typeof Trace>;

export function emptyTrace(): Trace {
  return { ...Create(Trace), answer: null, select: null };
}

export function faultOf(error: unknown): Static<typeof Trouble> {
  return { kind: error instanceof ModelError ? error.kind : "internal", message: messageOf(error) };
}

export function loadedSkills({ loaded }: Trace): string[] {
  return loaded.map(({ skill }) => skill);
}

/** The loaded skills, without those that only came along with another. */
export function chosenSkills({ loaded }: Trace): string[] {
  return loaded.filter(({ by }) => by !== "dependency").map(({ skill }) => skill);
}

function clip(text: string): string {
  const over = text.length - MAX_RESULT_CHARACTERS;
  return over > 0
    ? `${text.slice(0, MAX_RESULT_CHARACTERS).toWellFormed()}\n… and ${over} more characters`
    : text;
}

/** What the events of a case's turns add up to. */
export function traceOf(events: AgentEvent[]): Trace {
  const trace = emptyTrace();
  const { disclosure, transcript } = trace;
  const pending = new Map<string, Call>();
  for (const event of events) {
    switch (event.type) {
      case "start":
        transcript.push({ kind: "user", text: event.prompt });
        break;
      case "skills_offered":
        trace.select = event.select;
        trace.offered = [...new Set([...trace.offered, ...event.skills])];
        disclosure.catalogue = Math.max(disclosure.catalogue, event.tokens);
        break;
      case "skill_loaded": {
        const { skill, by } = event;
        if (!loadedSkills(trace).includes(skill)) trace.loaded.push({ skill, by });
        disclosure.instructions += event.tokens;
        transcript.push({ kind: "skill", name: skill, text: `loaded by ${by}` });
        if (by === "model" || by === "dependency") break;
        trace.calls.push({
          name: LOAD_SKILL,
          arguments: { skill_name: skill },
          ok: true,
          result: "",
          implied: true,
        });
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
        const call = { name: event.name, arguments: event.arguments, ok: false, result: "it did not finish" };
        trace.calls.push(call);
        pending.set(event.id, call);
        transcript.push({
          kind: "call",
          name: event.name,
          text: clip(JSON.stringify(event.arguments) ?? ""),
        });
        break;
      }
      case "tool_result": {
        const result = clip(event.content);
        Object.assign(pending.get(event.id) ?? {}, { ok: event.ok, result });
        transcript.push({ kind: event.ok ? "result" : "failure", name: event.name, text: result });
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
  }
  // Events count whole milliseconds, and no run takes no time.
  trace.duration_ms = Math.max(1, trace.duration_ms);
  return trace;
}
