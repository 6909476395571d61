/** Decides what the model learns of the catalogue in a turn, and in two of the modes picks a skill for it. */
import { type Message, textMessage } from "../model/message.ts";
import type { Model } from "../model/model.ts";
import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import { estimateTokens } from "../support/numbers.ts";
import type { ListingMode, LoadedBy, SelectMode } from "./events.ts";
import {
  type Candidates,
  candidatesForSmallModel,
  catalogueBudget,
  invocableSkills,
  listSkills,
  shortlist,
  withinBudget,
} from "./listing.ts";
import { preselect, tooMany } from "./preselect.ts";
import { loadingPrompt, preloadedPrompt } from "./prompts.ts";
import type { TurnContext } from "./state.ts";

/** The share of the window that a full list may take. The rest is for a skill, the task and the answer. */
const FULL_LIST_SHARE = 0.75;

export interface OfferRequest {
  mode: SelectMode;
  listing: ListingMode;
  catalogue: Catalogue;
  model: Pick<Model, "profile">;
  /** The model cannot be trusted with free-form tool calls. */
  small: boolean;
  prompt: string;
  recent?: readonly Skill[];
  signal: AbortSignal;
}

/** Either the router decides, or the model is shown skills to choose from. */
export type Offer = { routed: Skill | undefined } | { candidates: Candidates; isWhole?: boolean };

export interface Selection {
  system: Message;
  /** Goes with the user's message, which keeps the system prompt cacheable. */
  note?: string;
  /** Whether the model gets `load_skill` and `search_skills`. */
  modelLoads?: boolean;
  picked?: { skill: Skill | undefined; by: LoadedBy };
}

export function modeOf({ mode, small }: Pick<OfferRequest, "mode" | "small">): Exclude<SelectMode, "auto"> {
  if (mode !== "auto") return mode;
  return small ? "preselect" : "tools";
}

/** Makes no model call, so replay can use it to check that the same skills would still be offered. */
export async function offerSkills(request: OfferRequest): Promise<Offer> {
  const { catalogue, small, prompt, recent = [], signal } = request;
  const mode = modeOf(request);
  const isFull = request.listing === "full";
  if (mode === "router") return { routed: await catalogue.router.choose(prompt, signal) };
  const triesRouterFirst = request.mode === "auto" && small && !isFull;
  const sure = triesRouterFirst ? await catalogue.router.choose(prompt, signal, "sure") : undefined;
  if (sure) return { routed: sure };

  const { contextWindow } = await request.model.profile(signal);
  const options = { budget: catalogueBudget(contextWindow), recent, signal };
  if (mode === "preselect" && small && !isFull) {
    return { candidates: await candidatesForSmallModel(catalogue, prompt, options) };
  }
  const all = invocableSkills(catalogue);
  const isWhole = isFull || withinBudget(all, options.budget).length === all.length;
  const skills = isWhole ? all : await shortlist(catalogue, prompt, options);
  const candidates = { skills, text: listSkills(skills) };
  if (isFull && estimateTokens(candidates.text) > FULL_LIST_SHARE * (contextWindow ?? Infinity)) {
    throw tooMany(candidates);
  }
  return { candidates, isWhole };
}

/** `tail` is the paragraphs that end the system prompt. If the user named a skill, nothing is picked for them. */
export async function selectSkills(turn: TurnContext, tail: string[], isNamed: boolean): Promise<Selection> {
  const { state, prompt, signal, emit } = turn;
  const { catalogue, listing, model, constrained: small = false } = state;
  const recent = state.previous?.skills.flatMap((name) => catalogue.registry.find(name) ?? []);
  const request = { mode: state.select, listing, catalogue, model, small, prompt, recent, signal };
  const select = modeOf(request);
  function announce(offered: readonly Skill[], text = ""): void {
    const skills = offered.map(({ name }) => name);
    emit({ type: "skills_offered", select, skills, tokens: estimateTokens(text) });
  }

  const all = invocableSkills(catalogue);
  const system = textMessage("system", preloadedPrompt(all, small), ...tail);
  if (all.length === 0 || (select !== "tools" && isNamed)) {
    announce([]);
    return { system };
  }
  const offer = await offerSkills(request);
  if ("routed" in offer) {
    announce(all);
    return { system, picked: { skill: offer.routed, by: "router" } };
  }

  const { candidates, isWhole } = offer;
  const { skills, text, hint = "" } = candidates;
  announce(skills, text + hint);
  if (select === "tools") {
    return {
      system: textMessage("system", loadingPrompt(isWhole ? text : undefined), ...tail),
      note: isWhole || !text ? undefined : `<likely_skills>\n${text}\n</likely_skills>`,
      modelLoads: true,
    };
  }
  const pick = await preselect(turn, system, candidates);
  if (pick) return { system, picked: { skill: pick.skill, by: "preselect" } };
  emit({ type: "notice", message: "The model gave no usable choice of skill, so the router chose." });
  return { system, picked: { skill: await catalogue.router.choose(prompt, signal), by: "router" } };
}
