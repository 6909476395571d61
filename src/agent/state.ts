import type { Model } from "../model/model.ts";
import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import type { Surroundings, Toolbox } from "../tools/tool.ts";
import type { DoneEvent, EventListener, ListingMode, LoadedBy, SelectMode } from "./events.ts";
import type { History } from "./history.ts";
import type { Meter } from "./meter.ts";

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
  /** They hold for each turn. */
  limits?: Limits;
}

/** What lasts from turn to turn. */
export interface ConversationState extends Required<LoopOptions> {
  readonly toolbox: Toolbox;
  readonly history: History;
  /** Read once, so that the system prompt stays the same. */
  surroundings?: Surroundings;
  /** Set once the provider has refused a picture. */
  blind?: boolean;
  previous?: { prompt: string; skills: string[] };
  /** A schema holds the model's calls, because its profile or its replies show that it cannot make them freely. */
  constrained?: boolean;
  /** How many replies were empty, or printed a call as text. */
  badReplies: number;
}

/** What every part of one turn works with. */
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

/** Skills that a task begins with. */
export interface Invocation {
  skills: readonly Skill[];
  by: LoadedBy;
  /** What replaces `$ARGUMENTS`, in these and in any that are loaded later. */
  arguments: string;
}
