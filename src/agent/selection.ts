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
import { EVERYDAY } from "./small/candidates.ts";
import type { SmallModelProtocol } from "./small/protocol.ts";

/** The rest is for the instructions of a skill, the task and the answer. */
const FULL_LIST_SHARE = 0.75;

export interface SelectionRequest {
  mode: SelectMode;
  listing: ListingMode;
  catalogueTokens: number;
  catalogue: Catalogue;
  history: History;
  model: Model;
  /** Given for a model that cannot be trusted with free-form tool calls. */
  small?: SmallModelProtocol;
  /** Paragraphs that end the system prompt. */
  context: string[];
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

function tooMany({ skills, text }: Candidates): InputError {
  return new InputError(
    `The ${skills.length} skills take about ${
      estimateTokens(text)
    } tokens, too many for the model's window. ` +
      `Leave out ${option("listing", "full")}, or raise ${option("config.contextWindow")}.`,
  );
}

/** Decides what the model learns of the catalogue this turn, and in two of the modes picks a skill for it. */
export async function selectSkills(request: SelectionRequest): Promise<Selection> {
  const { catalogue, model, small, prompt, previous, signal, emit } = request;
  const mode = request.mode !== "auto" ? request.mode : small ? "preselect" : "tools";
  const offer = ({ skills, text, hint = "" }: Candidates): void =>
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
    offer({ skills: [], text: "" });
    return { system };
  }
  const isFull = request.listing === "full";
  const sure = request.mode === "auto" && !isFull && small?.alwaysAsks === false &&
    await catalogue.router.choose(prompt, signal, "sure");
  if (sure || mode === "router") {
    offer({ skills: all, text: "" });
    return preloaded(sure || await catalogue.router.choose(prompt, signal), "router");
  }

  const { contextWindow } = await model.profile(signal);
  const budget = Math.min(catalogueBudget(contextWindow), request.catalogueTokens);
  const options = { budget, recent: previous?.skills ?? [], signal };
  const whole = isFull || withinBudget(all, budget).length === all.length;
  const candidates = mode === "preselect" && small && !isFull
    ? await small.candidates(catalogue, prompt, options)
    : { ...listing(whole ? all : await shortlist(catalogue, prompt, options)), others: small && EVERYDAY };
  if (isFull && estimateTokens(candidates.text) > FULL_LIST_SHARE * (contextWindow ?? Infinity)) {
    throw tooMany(candidates);
  }
  offer(candidates);
  if (mode === "tools") {
    return whole
      ? { system: inContext(cataloguePrompt(candidates.text)), modelLoads: true }
      : { system: inContext(shortlistPrompt()), note: shortlistNote(candidates.text), modelLoads: true };
  }

  const pick = await preselect(model, {
    system: textMessage("system", system),
    candidates,
    prompt,
    previousPrompt: previous?.prompt,
    // A large model's list is long and is not needed again, so it is asked on the side.
    history: small && request.history,
    signal,
  });
  if (typeof pick !== "string" || pick === "none") {
    return preloaded(pick === "none" ? undefined : pick, "preselect");
  }
  if (isFull && pick === "too_long") throw tooMany(candidates);
  emit({ type: "notice", message: "The model gave no usable choice of skill, so the router chose." });
  return preloaded(await catalogue.router.choose(prompt, signal), "router");
}
