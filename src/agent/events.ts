import type { FlatMessage } from "../model/flat.ts";
import type { ModelErrorKind, Usage } from "../model/model.ts";

export const SELECT_MODES = ["auto", "tools", "preselect", "router"] as const;
export type SelectMode = typeof SELECT_MODES[number];

export const LISTING_MODES = ["auto", "full"] as const;
/** `full` shows every skill with its whole description, where `auto` may show a shortlist. */
export type ListingMode = typeof LISTING_MODES[number];

export type LoadedBy = "model" | "user" | "preselect" | "router" | "dependency" | "delegate";

/** `select` picks a skill, `summary` shortens the history or sums up at a limit, and `tool` serves a skill's `ctx.complete`. */
export type CallPurpose = "step" | "select" | "summary" | "tool";

export type Limit = "steps" | "tokens" | "time" | "output" | "context" | "loop";

export interface DoneEvent {
  type: "done";
  outcome: "answered" | "limit" | "error" | "aborted";
  /** Null unless the outcome is `answered`, or the limit is `output`: then it is the part that arrived. */
  answer: string | null;
  limit?: Limit;
  /** For `limit` and `error`: the cause and the remedy. */
  message?: string;
  /** For `limit`: the calls that were made, and perhaps what the model says is left. */
  progress?: string;
  error_kind?: ModelErrorKind | "input" | "internal";
  skills_loaded: string[];
  steps: number;
  usage: Usage;
  duration_ms: number;
}

/** The loop's only output. `run --json` prints these as they are, so fields may be added but never changed. */
export type AgentEvent = OwnEvent & {
  /** In a delegated task: the id of the call that started it. */
  parent?: string;
};

/** `skill` is the skill that defines the tool, or the one named in the call's arguments. */
type CallIdentity = { id: string; name: string; skill?: string };

type OwnEvent =
  | { type: "start"; conversation: string; provider: string; model: string; prompt: string }
  /** The skills shown to the model this turn, and the mode that `auto` resolved to. */
  | { type: "skills_offered"; select: Exclude<SelectMode, "auto">; skills: string[]; tokens: number }
  | { type: "skill_loaded"; skill: string; by: LoadedBy; tokens: number }
  | { type: "skill_file_read"; skill: string; file: string; tokens: number }
  | { type: "text"; text: string }
  | { type: "model_call"; purpose: CallPurpose; finish_reason: string; usage: Usage; duration_ms: number }
  | { type: "retry"; kind: ModelErrorKind; message: string; wait_ms: number }
  /**
   * `arguments` is the raw text when it is not valid JSON. An `automatic` call is made by the agent, not the
   * model, to hand the prompt to a skill that forks.
   */
  | { type: "tool_call"; arguments: unknown; automatic?: true } & CallIdentity
  | { type: "tool_result"; ok: boolean; content: string; tokens: number; duration_ms: number } & CallIdentity
  /** A message joined the history. */
  | { type: "message"; message: FlatMessage }
  /** The history was shortened to fit the window, and is now `messages`. */
  | {
    type: "compacted";
    method: "shrink" | "summary";
    tokens_before: number;
    tokens_after: number;
    messages: FlatMessage[];
  }
  | { type: "notice"; message: string }
  | DoneEvent;

export type EventListener = (event: AgentEvent) => void;

/** Keeps track of the text of a reply that has not joined the history yet. */
export function unfinishedAfter(text: string, event: AgentEvent): string {
  if (event.type === "text") return text + event.text;
  return event.type === "message" || event.type === "retry" ? "" : text;
}
