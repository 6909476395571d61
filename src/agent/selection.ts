import type { Model } from "../model/model.ts";
import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import { estimateTokens } from "../support/tokens.ts";
import { type Ballot, smallModelBallot } from "./ballot.ts";
import type { EventListener, LoadedBy, SelectMode } from "./events.ts";
import { catalogueBudget, invocableSkills, listSkills, shortlist, withinBudget } from "./listing.ts";
import { preselect } from "./preselect.ts";
import { cataloguePrompt, plainPrompt, preloadedPrompt, shortlistNote, shortlistPrompt } from "./prompts.ts";

export interface SelectionRequest {
  mode: Exclude<SelectMode, "auto">;
  catalogue: Catalogue;
  model: Model;
  /** The model lacks or fumbles tool calls. */
  small: boolean;
  prompt: string;
  previous?: { prompt: string; skills: readonly Skill[] };
  /** The user named a skill, so nothing is picked for them. */
  alreadyChosen: boolean;
  signal: AbortSignal;
  emit: EventListener;
}

export interface Selection {
  system: string;
  /** Goes with the user's message, which keeps the system prompt cacheable. */
  note?: string;
  /** Whether the model gets `load_skill` and `search_skills`. */
  modelLoads?: boolean;
  picked?: { skill: Skill; by: LoadedBy };
}

/** Decides what the model learns of the catalogue this turn, and in two of the modes picks a skill for it. */
export async function selectSkills(request: SelectionRequest): Promise<Selection> {
  const { mode, catalogue, model, prompt, previous, signal, emit } = request;
  const offer = ({ skills, listing }: Ballot): void =>
    emit({
      type: "skills_offered",
      select: mode,
      skills: skills.map(({ name }) => name),
      tokens: estimateTokens(listing),
    });
  const all = invocableSkills(catalogue);
  const preloaded = (skill: Skill | undefined, by: LoadedBy): Selection => ({
    system: all.length === 0 ? plainPrompt() : preloadedPrompt(all),
    picked: skill && { skill, by },
  });
  if (all.length === 0 || (mode !== "tools" && request.alreadyChosen)) {
    offer({ skills: [], listing: "" });
    return preloaded(undefined, "user");
  }
  if (mode === "router") {
    offer({ skills: all, listing: "" });
    return preloaded(await catalogue.router.choose(prompt, signal), "router");
  }

  const budget = catalogueBudget((await model.profile(signal)).contextWindow);
  const options = { budget, recent: previous?.skills ?? [], signal };
  const whole = withinBudget(all, budget).length === all.length;
  const ballot = mode === "preselect" && request.small
    ? await smallModelBallot(catalogue, prompt, options)
    : described(whole ? all : await shortlist(catalogue, prompt, options));
  offer(ballot);
  if (mode === "tools") {
    return whole
      ? { system: cataloguePrompt(ballot.listing), modelLoads: true }
      : { system: shortlistPrompt(), note: shortlistNote(ballot.listing), modelLoads: true };
  }

  const pick = await preselect(model, { ballot, prompt, previousPrompt: previous?.prompt, signal });
  if (pick !== "unusable") return preloaded(pick === "none" ? undefined : pick, "preselect");
  emit({ type: "notice", message: "The model gave no usable choice of skill, so the router chose." });
  return preloaded(await catalogue.router.choose(prompt, signal), "router");
}

function described(skills: readonly Skill[]): Ballot {
  return { skills, listing: listSkills(skills) };
}
