/** Decides what the model learns of the catalogue in a turn, and in two of the modes picks a skill for it. */
import { type Message, textMessage, textOf } from "../model/message.ts";
import { confidenceIn, type Model, ModelError, type ModelReply } from "../model/model.ts";
import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { isRecord, parseJson, unfenced } from "../support/json.ts";
import type { JsonSchema } from "../support/json_schema.ts";
import { estimateTokens } from "../support/numbers.ts";
import { option } from "../support/options.ts";
import type { ListingMode, LoadedBy, SelectMode } from "./events.ts";
import {
  bestMatches,
  type Candidates,
  candidatesForSmallModel,
  catalogueBudget,
  invocableSkills,
  listSkills,
  SHARING_WORDS,
  shortlist,
  topMatches,
  withinBudget,
} from "./listing.ts";
import { abridge, loadingPrompt, preloadedPrompt } from "./prompts.ts";
import { objectSchema, plainMessages } from "./small/calls.ts";
import { withoutSkills } from "./small/prompt.ts";
import type { TurnContext } from "./state.ts";

/** The share of the window that a full list may take. The rest is for a skill, the task and the answer. */
const FULL_LIST_SHARE = 0.75;
const NO_SKILL = { none: "Chat, general knowledge, advice, creative writing or any other task." };
/** Decoy choices that load no skill. A small model rarely answers "none", but it will pick one of these. */
const DECOY_CHOICES = {
  "chat": "Greetings, thanks and small talk.",
  "general-knowledge": "Explains a topic or answers a general question from memory.",
  "advice": "Gives personal advice or an opinion.",
  "creative-writing": "Writes poems, stories, jokes and slogans.",
};

const WHICH_SKILL = "Which skill does what the request asks for? Name it.";
const WHICH_WORK =
  'What kind of work does the request ask for, and on what kind of material? Reply {"work": a few English words}.';
/** On the tuning requests, 9 in 10 picks above this probability were right, and 4 in 10 of those below it. */
const SURE = 0.6;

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

/** Asks the model to pick a skill, or none. Undefined if it cannot give a usable answer. */
async function preselect(turn: TurnContext, system: Message, candidates: Candidates) {
  const { state, prompt, signal, meter } = turn;
  const { skills, text, hint } = candidates;
  if (skills.length === 0) return { skill: undefined };
  const others = Object.entries(state.constrained ? DECOY_CHOICES : NO_SKILL)
    .filter(([name]) => !skills.some((skill) => skill.name === name));
  const list = ["Skills:", text, ...others.map(([name, use]) => `- ${name}: ${use}`)].join("\n");
  const earlier = state.previous?.prompt && `Earlier request: ${abridge(state.previous.prompt)}`;
  // A small model is asked after the conversation so far, which a local server then keeps in its cache.
  const before = state.constrained ? withoutSkills(state.history) : [];
  const request = [earlier, `Request: ${abridge(prompt)}`];

  function ask(schema: JsonSchema, ...parts: (string | undefined)[]): Promise<ModelReply | undefined> {
    const messages = plainMessages([system, ...before, textMessage("user", list, ...parts)]);
    const asked = {
      messages,
      schema,
      temperature: 0,
      ...state.constrained && { logprobs: true, maxOutputTokens: 40 },
    };
    return meter.modelFor("select").complete(asked, { signal }).catch((error) => {
      const kind = error instanceof ModelError ? error.kind : undefined;
      if (kind === "context_overflow" && state.listing === "full") throw tooMany(candidates);
      if (kind !== "context_overflow" && kind !== "bad_request") throw error;
      return undefined;
    });
  }

  async function pickFrom(skills: readonly Skill[], ...parts: (string | undefined)[]) {
    const choices = [
      ...new Set([...skills.map(({ name }) => name), ...others.map(([name]) => name), "none"]),
    ];
    const reply = await ask(
      objectSchema({ skill: { type: "string", enum: choices } }),
      ...parts,
      WHICH_SKILL,
    );
    const name = reply && choiceIn(textOf(reply.message), choices);
    if (name === undefined) return undefined;
    return {
      name,
      skill: skills.find((skill) => skill.name === name),
      confidence: confidenceIn(reply!, "skill"),
    };
  }

  const first = await pickFrom(skills, hint, ...request);
  if (first?.confidence === undefined || first.confidence >= SURE) return first;
  // A small model is better at naming the work than at finding it in a list, and the router can find it by those words.
  const reply = await ask(objectSchema({ work: { type: "string" } }), ...request, WHICH_WORK);
  const value = reply && parseJson(textOf(reply.message));
  if (!isRecord(value)) return first;
  // Some skill always shares a word, so a pick of none is questioned only if the router is convinced.
  const likely = await (first.skill ? topMatches : bestMatches)(
    state.catalogue,
    `${value.work} ${prompt}`,
    signal,
  );
  if (likely.length === 0) return first;
  const matches = `${SHARING_WORDS}:\n${listSkills(likely)}`;
  return await pickFrom([...skills, ...likely], ...request, `Kind of work: ${value.work}`, matches) ?? first;
}

/** Where the server ignores the schema, the model may answer in prose. That counts if it names one choice and denies nothing. */
function choiceIn(reply: string, choices: string[]): string | undefined {
  const value = parseJson(unfenced(reply));
  const said = isRecord(value) ? String(value.skill) : reply;
  const words = said.toLowerCase().split(/[.:]*(?:[^\p{L}\p{N}.:_-]+|$)/u);
  const named = choices.filter((choice) => words.includes(choice.toLowerCase()));
  const denies = /\b(no|not|cannot|neither)\s|n['’]t\b/i.test(said);
  return choices.find((choice) => choice === said) ?? (named.length === 1 && !denies ? named[0] : undefined);
}

function tooMany({ skills, text }: Candidates): InputError {
  const size = `The ${skills.length} skills take about ${estimateTokens(text)} tokens`;
  const remedy = `Leave out ${option("listing", "full")}, or raise ${option("config.contextWindow")}.`;
  return new InputError(`${size}, too many for the model's window. ${remedy}`);
}
