import type { Model } from "../model/model.ts";
import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import { estimateTokens } from "../support/tokens.ts";
import type { EventListener, LoadedBy, SelectMode } from "./events.ts";
import { catalogueBudget, invocableSkills, listSkills, shortlist, withinBudget } from "./listing.ts";
import { preselect } from "./preselect.ts";
import { cataloguePrompt, plainPrompt, preloadedPrompt, shortlistNote, shortlistPrompt } from "./prompts.ts";

const SHORTLIST_SIZE = 12;
const SMALL_MODEL_SHORTLIST_SIZE = 5;

export interface SelectionRequest {
  mode: Exclude<SelectMode, "auto">;
  catalogue: Catalogue;
  model: Model;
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
  modelLoads: boolean;
  picked?: { skill: Skill; by: LoadedBy };
}

/** Decides what the model learns of the catalogue this turn, and in two of the modes picks a skill for it. */
export async function selectSkills(request: SelectionRequest): Promise<Selection> {
  const { mode, catalogue, model, prompt, previous, signal, emit } = request;
  const offer = (skills: readonly Skill[], shown: string): void =>
    emit({
      type: "skills_offered",
      select: mode,
      skills: skills.map(({ name }) => name),
      tokens: estimateTokens(shown),
    });
  const all = invocableSkills(catalogue);
  if (all.length === 0 || (mode !== "tools" && request.alreadyChosen)) {
    offer([], "");
    return { system: all.length === 0 ? plainPrompt() : preloadedPrompt(all), modelLoads: false };
  }

  const byRouter = async (): Promise<Selection> => {
    const skill = await catalogue.router.choose(prompt, signal);
    return { system: preloadedPrompt(all), modelLoads: false, picked: skill && { skill, by: "router" } };
  };
  if (mode === "router") {
    offer(all, "");
    return await byRouter();
  }

  const { contextWindow, toolCalls } = await model.profile(signal);
  const budget = catalogueBudget(contextWindow);
  const small = mode === "preselect" && toolCalls !== "native";
  const size = small ? SMALL_MODEL_SHORTLIST_SIZE : SHORTLIST_SIZE;
  const whole = small ? all.length <= size : withinBudget(all, budget).length === all.length;
  const listed = whole
    ? all
    : await shortlist(catalogue, prompt, { size, budget, recent: previous?.skills ?? [], signal });
  offer(listed, listSkills(listed));
  if (mode === "tools") {
    return whole
      ? { system: cataloguePrompt(all), modelLoads: true }
      : { system: shortlistPrompt(), note: shortlistNote(listed), modelLoads: true };
  }

  const pick = listed.length === 0
    ? "none"
    : await preselect(model, { candidates: listed, prompt, previousPrompt: previous?.prompt, signal });
  if (pick === "unusable") {
    emit({ type: "notice", message: "The model gave no usable choice of skill, so the router chose." });
    return await byRouter();
  }
  const picked = pick === "none" ? undefined : { skill: pick, by: "preselect" as const };
  return { system: preloadedPrompt(all), modelLoads: false, picked };
}
