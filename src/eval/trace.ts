import type { AgentEvent, Limit, LoadedBy } from "../agent/events.ts";
import { addUsage, NO_USAGE, type Usage } from "../model/model.ts";
import type { Disclosure, Entry } from "./result.ts";

const MAX_RESULT_CHARACTERS = 4_000;

export interface Call {
  name: string;
  arguments: unknown;
  ok: boolean;
  result: string;
  /** The skill was loaded for the model. That stands in for `load_skill`, so one dataset suits every mode. */
  implied?: boolean;
}

/** What the events of a case's turns add up to. Evaluators look at nothing else of the run. */
export interface Trace {
  /** Of the last turn; null if the run was cut short. */
  answer: string | null;
  limit?: { kind: Limit; message: string };
  /** The provider or the harness failed, so the run says nothing about the skills. */
  fault?: { kind: string; message: string };
  select: string | null;
  offered: string[];
  loaded: { skill: string; by: LoadedBy }[];
  filesRead: { skill: string; file: string }[];
  calls: Call[];
  modelRequests: number;
  usage: Usage;
  durationMs: number;
  disclosure: Disclosure;
  transcript: Entry[];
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

export function traceOf(events: AgentEvent[]): Trace {
  const trace: Trace = {
    answer: null,
    select: null,
    offered: [],
    loaded: [],
    filesRead: [],
    calls: [],
    modelRequests: 0,
    usage: NO_USAGE,
    durationMs: 0,
    disclosure: { catalogue: 0, instructions: 0, files: 0 },
    transcript: [],
  };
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
          name: "load_skill",
          arguments: { skill_name: skill },
          ok: true,
          result: "",
          implied: true,
        });
        break;
      }
      case "skill_file_read":
        trace.filesRead.push({ skill: event.skill, file: event.file });
        disclosure.files += event.tokens;
        break;
      case "model_call":
        trace.modelRequests++;
        trace.usage = addUsage(trace.usage, event.usage);
        break;
      case "retry":
        // Waiting for the provider is no fault of the skill.
        trace.durationMs -= event.wait_ms;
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
        trace.durationMs += event.duration_ms;
        if (event.outcome === "limit") trace.limit = { kind: event.limit ?? "steps", message };
        if (event.outcome === "error") trace.fault = { kind: event.error_kind ?? "internal", message };
      }
    }
  }
  // Events count whole milliseconds, and no run takes no time.
  trace.durationMs = Math.max(1, trace.durationMs);
  return trace;
}
