import type { Model } from "../model/model.ts";
import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import type { Surroundings, Toolbox } from "../tools/tool.ts";
import type { DoneEvent, EventListener, ListingMode, LoadedBy, SelectMode } from "./events.ts";
import type { History } from "./history.ts";
import type { Meter, WorkClock } from "./meter.ts";

export interface Limits {
  steps?: number;
  tokens?: number;
  seconds?: number;
}

export interface LoopOptions {
  model: Model;
  catalogue: Catalogue;
  select?: SelectMode;
  listing?: ListingMode;
  /** The limits apply to each turn separately. */
  limits?: Limits;
}

export interface ConversationState extends Required<LoopOptions> {
  readonly toolbox: Toolbox;
  readonly history: History;
  readonly clock: WorkClock;
  /** Read once, so that the system prompt stays the same. */
  surroundings?: Surroundings;
  refusesImages?: boolean;
  previous?: { prompt: string; skills: string[] };
  /** Tool calls are constrained by a JSON schema, because the model cannot make native ones reliably. */
  constrained?: boolean;
  /** How many replies were empty, or printed a call as text. */
  badReplies: number;
}

export interface TurnContext {
  readonly state: ConversationState;
  readonly prompt: string;
  readonly signal: AbortSignal;
  readonly emit: EventListener;
  readonly meter: Meter;
  /** Runs a task in a fresh history, within this turn's limits. Its events are passed on with the id of the call. */
  delegate(task: string, invoked: Invocation, callId: string, onEvent?: EventListener): Promise<Ending>;
}

export type Ending = Pick<DoneEvent, "outcome" | "answer" | "limit" | "message" | "progress" | "error_kind">;

export interface Invocation {
  skills: readonly Skill[];
  by: LoadedBy;
  /** What replaces `$ARGUMENTS`, in these and in any that are loaded later. */
  arguments: string;
}
