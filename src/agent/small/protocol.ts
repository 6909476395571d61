import type { Catalogue } from "../../routing/router.ts";
import type { ShortlistOptions } from "../listing.ts";
import type { Candidates } from "../preselect.ts";
import type { Step } from "../step.ts";
import { candidatesFor } from "./candidates.ts";
import { objectionTo } from "./chosen_call.ts";
import { constrainedStep } from "./step.ts";

/** Decides which requests a small model gets. A recording replays only under the protocol that made it. */
export interface SmallModelProtocol {
  /** Whether `auto` asks the model for a skill even when the router is sure. */
  alwaysAsks: boolean;
  candidates(catalogue: Catalogue, prompt: string, options: ShortlistOptions): Promise<Candidates>;
  step: Step;
  objectionTo?: typeof objectionTo;
}

export const SMALL_MODEL_PROTOCOL: SmallModelProtocol = {
  alwaysAsks: false,
  candidates: candidatesFor,
  step: constrainedStep,
  objectionTo,
};
