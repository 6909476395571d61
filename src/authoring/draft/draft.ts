/** `skills draft`: has the model write a first dataset for a skill, and keeps the cases that test something. */
import { lstatSync } from "node:fs";
import { dirname, extname, join, resolve } from "node:path";
import { Budget } from "../../eval/run/limits.ts";
import { createModel } from "../../model/provider.ts";
import { stemOf } from "../../project/dataset_files.ts";
import { findEmbedder, requireProvider } from "../../project/model.ts";
import type { Settings } from "../../project/settings.ts";
import { catalogueOf } from "../../routing/catalogue.ts";
import { withRequired } from "../../skill/registry.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import {
  type AuthoringConfig,
  datasetFilesOf,
  neighboursOf,
  openSkill,
  readValidDatasets,
  requireWritable,
} from "../skill.ts";
import { Writer } from "../writer.ts";
import { askForRequests, askForTask, passagesOf, type Voice, VOICES } from "./ask.ts";
import { type Cases, datasetText, type Query } from "./file.ts";
import { type DropReason, termsToCheck, whyDrop } from "./filter.ts";

const TRIGGER_SHARE = 0.6;
const NEIGHBOURS = 3;
/** A small model repeats itself if it is asked for more requests than this at once. */
const MOST_PER_QUESTION = 6;
/** A model may hand back the question's sample rubric unfilled. */
const BLANK_RUBRIC = /^\s*(the answer)?[\s.…]*$/i;
const ALL_VOICES = Object.keys(VOICES) as Voice[];

export interface DraftConfig extends AuthoringConfig {
  /** The new dataset. By default, `evals/drafted.yaml` in the skill's folder. */
  output?: string;
  /** How many triggers and near misses to write together. The default is 60. */
  queries?: number;
  /** How many cases to write that check the answer. The default is 3. */
  tasks?: number;
  onProgress?: (draft: Draft) => void;
}

export interface Draft extends Cases {
  skill: string;
  /** The model that wrote the cases. */
  model: string;
  /** How many of each were asked for. */
  wanted: { queries: number; tasks: number };
  dropped: Record<DropReason, number>;
  /** Absent if the model wrote no usable trigger. With a `saveError`, the file could not be created. */
  dataset?: { file: string; text: string; saveError?: string };
  /** What cut the work short. The cases are those that were written until then. */
  failure?: unknown;
}

export async function draftDataset(name: string, config: DraftConfig, settings: Settings): Promise<Draft> {
  const { queries = 60, tasks = 3 } = config;
  const { skill, registry } = openSkill(name, settings, config.includeSkills);
  const file = chooseFile(skill, config.output);
  const model = createModel(await requireProvider(settings));
  const writer = new Writer(model, new Budget(config.maxCost, config.price), config.signal);
  const embedder = await findEmbedder(settings);
  const catalogue = catalogueOf(registry, { cacheFolder: settings.cacheFolder, embedder });
  const existing = readValidDatasets(datasetFilesOf([skill.folder]), registry, settings)
    .flatMap(({ cases }) => cases.flatMap(({ turns }) => turns));
  const kept = [...existing, ...Object.values(VOICES).map(({ sample }) => sample)];
  const dropped = { "named a skill": 0, "repeated another": 0, "tested nothing": 0 };
  const cases: Cases = { triggers: [], nearMisses: [], tasks: [] };
  const draft: Draft = {
    ...cases,
    skill: skill.name,
    model: model.name,
    wanted: { queries, tasks },
    dropped,
  };

  function keep(prompt: string, writtenFor: Skill = skill): boolean {
    const reason = whyDrop(prompt, [skill.name, writtenFor.name], kept);
    if (reason) dropped[reason]++;
    else kept.push(prompt);
    return !reason;
  }

  /** Cycles through the voices and the `sources`. With no sources, it asks for work that the skill does not do. */
  async function addQueries(into: Query[], wanted: number, sources: Skill[]): Promise<void> {
    const count = Math.min(MOST_PER_QUESTION, Math.ceil(wanted / ALL_VOICES.length));
    const aim = sources.length > 0 ? "triggers" : "otherWork";
    // It asks at most twice as often as it would have to if nothing were dropped.
    for (let turn = 0; into.length < wanted && turn < 2 * wanted / count; turn++) {
      const voice = ALL_VOICES[turn % ALL_VOICES.length]!;
      const source = sources[Math.floor(turn * count * sources.length / wanted) % sources.length] ?? skill;
      const neighbour = source === skill ? undefined : source.name;
      for (const prompt of await askForRequests(writer, source, aim, voice, count)) {
        if (into.length < wanted && keep(prompt, source)) into.push({ prompt, voice, neighbour });
      }
      config.onProgress?.(draft);
    }
  }

  async function addTasks(): Promise<void> {
    const passages = passagesOf(skill.body).map((text) => ({ text, asked: [] as string[] }));
    for (let turn = 0; draft.tasks.length < tasks && turn < 3 * tasks; turn++) {
      const { text, asked } = passages[turn % passages.length]!;
      const task = await askForTask(writer, skill, text, asked);
      if (!task) continue;
      const prompt = task.request.trim();
      asked.push(prompt);
      if (!keep(prompt)) continue;
      const terms = await termsToCheck(task, skill);
      const rubric = BLANK_RUBRIC.test(task.rubric) ? "" : task.rubric.trim();
      if (terms.length === 0) dropped["tested nothing"]++;
      else draft.tasks.push({ prompt, rubric, terms });
      config.onProgress?.(draft);
    }
  }

  try {
    const triggers = Math.round(queries * TRIGGER_SHARE);
    await addQueries(draft.triggers, triggers, [skill]);
    await addTasks();
    const prompts = draft.triggers.map(({ prompt }) => prompt);
    // A skill that requires this one loads it, so that skill's requests are not near misses.
    const neighbours = (await neighboursOf(skill, prompts, catalogue, NEIGHBOURS))
      .filter((other) => !withRequired([other], registry.find).has(skill));
    await addQueries(draft.nearMisses, queries - triggers, neighbours);
  } catch (failure) {
    // Whatever went wrong, the cases that have been paid for are still saved.
    draft.failure = failure;
  }
  if (draft.triggers.length > 0) {
    draft.dataset = save(file, datasetText(draft, skill.name, stemOf(file), model.name));
  }
  return draft;
}

function chooseFile(skill: Skill, output?: string): string {
  const flag = option("output");
  if (output === undefined) requireWritable(skill, `Name a file for the dataset with ${flag}.`);
  const file = resolve(output ?? join(skill.folder, "evals", "drafted.yaml"));
  if (![".yaml", ".yml"].includes(extname(file).toLowerCase())) {
    throw new InputError(`The dataset is YAML, so ${flag} must end in .yaml. Got ${displayPath(file)}.`);
  }
  if (!lstatSync(file, { throwIfNoEntry: false })) return file;
  throw new InputError(`${displayPath(file)} already exists. Delete it, or name another file with ${flag}.`);
}

function save(file: string, text: string): Draft["dataset"] {
  try {
    Deno.mkdirSync(dirname(file), { recursive: true });
    Deno.writeTextFileSync(file, text, { createNew: true });
    return { file, text };
  } catch (error) {
    return { file, text, saveError: messageOf(error) };
  }
}
