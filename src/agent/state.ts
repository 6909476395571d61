import type { Model } from "../model/model.ts";
import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import type { Surroundings, Toolbox } from "../tools/tool.ts";
import type { Limit, ListingMode, LoadedBy, SelectMode } from "./events.ts";
import type { History } from "./history.ts";

export interface Limits {
  steps?: number;
  tokens?: number;
  seconds?: number;
}

/** What lasts from turn to turn. */
export interface ConversationState {
  readonly model: Model;
  readonly toolbox: Toolbox;
  readonly select: SelectMode;
  readonly listing: ListingMode;
  readonly limits: Limits;
  readonly history: History;
  /** False in a delegated task, which keeps delegation one level deep. */
  readonly delegates: boolean;
  catalogue: Catalogue;
  /** Read once, so that the system prompt stays the same. */
  surroundings?: Surroundings;
  /** Set once the provider has refused a picture. */
  blind?: boolean;
  previous?: { prompt: string; skills: string[] };
  /** Overrides the profile once the model has shown that it lacks tool calls or gets them wrong. */
  constrained?: boolean;
  badReplies: number;
}

export type Ending = { answer: string } | { limit: Limit; message: string; answer?: string };

/** Skills that a task begins with. */
export interface Invocation {
  skills: readonly Skill[];
  by: LoadedBy;
  /** What replaces `$ARGUMENTS`, in these and in any that are loaded later. */
  arguments: string;
}
