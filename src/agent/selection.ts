import { textMessage } from "../model/message.ts";
import type { Model } from "../model/model.ts";
import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { estimateTokens } from "../support/numbers.ts";
import { option } from "../support/options.ts";
import type { EventListener, ListingMode, LoadedBy, SelectMode } from "./events.ts";
import type { History } from "./history.ts";
import { catalogueBudget, invocableSkills, listing, shortlist, withinBudget } from "./listing.ts";
import { type Candidates, preselect } from "./preselect.ts";
import {
  BREVITY,
  cataloguePrompt,
  plainPrompt,
  preloadedPrompt,
  shortlistNote,
  shortlistPrompt,
} from "./prompts.ts";
import { candidatesFor, EVERYDAY } from "./small/candidates.ts";

/** The rest is for the instructions of a skill, the task and the answer. */
const FULL_LIST_SHARE = 0.75;

export interface OfferRequest {
  mode: SelectMode;
  listing: ListingMode;
  catalogue: Catalogue;
  model: Pick<Model, "profile">;
  /** The model cannot be trusted with free-form tool calls. */
  small: boolean;
  prompt: string;
  previous?: { prompt: string; skills: readonly Skill[] };
  signal: AbortSignal;
}

/** Either the router decides, or the model is shown skills to choose from. */
export type Offer = { routed: Skill | undefined } | { candidates: Candidates; isWhole: boolean };

export interface SelectionRequest extends OfferRequest {
  history: History;
  model: Model;
  /** Paragraphs that end the system prompt. */
  context: string[];
  /** The user named a skill, so nothing is picked for them. */
  alreadyChosen: boolean;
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

function tooMany({ skills, text }: Candidates): InputError {
  return new InputError(
    `The ${skills.length} skills take about ${
      estimateTokens(text)
    } tokens, too many for the model's window. ` +
      `Leave out ${option("listing", "full")}, or raise ${option("config.contextWindow")}.`,
  );
}

export function modeOf({ mode, small }: Pick<OfferRequest, "mode" | "small">): Exclude<SelectMode, "auto"> {
  return mode !== "auto" ? mode : small ? "preselect" : "tools";
}

/** Asks the model nothing, so that a replay can tell whether the model would still be shown the same skills. */
export async function offerSkills(request: OfferRequest): Promise<Offer> {
  const { catalogue, small, prompt, previous, signal } = request;
  const [mode, isFull] = [modeOf(request), request.listing === "full"];
  if (mode === "router") return { routed: await catalogue.router.choose(prompt, signal) };
  const sure = request.mode === "auto" && small && !isFull &&
    await catalogue.router.choose(prompt, signal, "sure");
  if (sure) return { routed: sure };

  const all = invocableSkills(catalogue);
  const { contextWindow } = await request.model.profile(signal);
  const options = { budget: catalogueBudget(contextWindow), recent: previous?.skills ?? [], signal };
  const isWhole = isFull || withinBudget(all, options.budget).length === all.length;
  const candidates = mode === "preselect" && small && !isFull
    ? await candidatesFor(catalogue, prompt, options)
    : {
      ...listing(isWhole ? all : await shortlist(catalogue, prompt, options)),
      others: small ? EVERYDAY : undefined,
    };
  if (isFull && estimateTokens(candidates.text) > FULL_LIST_SHARE * (contextWindow ?? Infinity)) {
    throw tooMany(candidates);
  }
  return { candidates, isWhole };
}

/** Decides what the model learns of the catalogue this turn, and in two of the modes picks a skill for it. */
export async function selectSkills(request: SelectionRequest): Promise<Selection> {
  const { catalogue, model, small, prompt, previous, signal, emit } = request;
  const mode = modeOf(request);
  const announce = ({ skills, text, hint = "" }: Candidates): void =>
    emit({
      type: "skills_offered",
      select: mode,
      skills: skills.map(({ name }) => name),
      tokens: estimateTokens(text + hint),
    });
  const all = invocableSkills(catalogue);
  const inContext = (start: string): string => [start, ...request.context].filter(Boolean).join("\n\n");
  const system = inContext(
    (all.length === 0 ? plainPrompt() : preloadedPrompt(all)) + (small ? ` ${BREVITY}` : ""),
  );
  const preloaded = (skill: Skill | undefined, by: LoadedBy): Selection => ({
    system,
    picked: skill && { skill, by },
  });
  if (all.length === 0 || (mode !== "tools" && request.alreadyChosen)) {
    announce({ skills: [], text: "" });
    return { system };
  }
  const offer = await offerSkills(request);
  if ("routed" in offer) {
    announce({ skills: all, text: "" });
    return preloaded(offer.routed, "router");
  }

  const { candidates, isWhole } = offer;
  announce(candidates);
  if (mode === "tools") {
    return isWhole
      ? { system: inContext(cataloguePrompt(candidates.text)), modelLoads: true }
      : { system: inContext(shortlistPrompt()), note: shortlistNote(candidates.text), modelLoads: true };
  }

  const pick = await preselect(model, {
    system: textMessage("system", system),
    candidates,
    prompt,
    previousPrompt: previous?.prompt,
    // A large model's list is long and is not needed again, so it is asked on the side.
    history: small ? request.history : undefined,
    signal,
  });
  if (typeof pick !== "string" || pick === "none") {
    return preloaded(pick === "none" ? undefined : pick, "preselect");
  }
  if (request.listing === "full" && pick === "too_long") throw tooMany(candidates);
  emit({ type: "notice", message: "The model gave no usable choice of skill, so the router chose." });
  return preloaded(await catalogue.router.choose(prompt, signal), "router");
}
