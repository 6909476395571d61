/** `skills draft`: has the model write a first dataset for a skill, and keeps the cases that test something. */
import { lstatSync } from "node:fs";
import { dirname, extname, join, resolve } from "node:path";
import { isAbout } from "../../eval/dataset/load.ts";
import { readDataset } from "../../eval/dataset/read.ts";
import { hashOf } from "../../eval/trial/hash.ts";
import { MAX_DATASET_BYTES, stemOf } from "../../project/dataset_files.ts";
import type { Settings } from "../../project/settings.ts";
import { withRequired } from "../../skill/registry.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { displayPath, textOrNothing } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { ablate } from "../ablate/ablate.ts";
import { partsOf } from "../parts.ts";
import {
  datasetFilesOf,
  neighboursOf,
  openSkill,
  readValidDatasets,
  requireWritable,
  tasksIn,
} from "../skill.ts";
import { type AuthoringConfig, SkillTester } from "../tester.ts";
import { askForRequests, type Voice, VOICES } from "./ask.ts";
import { type Cases, datasetText, type DraftedTask, type Query } from "./file.ts";
import { type DropReason, whyDrop } from "./filter.ts";
import { allowsExactCheck, writeTask } from "./task.ts";

const TRIGGER_SHARE = 0.6;
const NEIGHBOURS = 3;
/** A small model repeats itself if it is asked for more requests than this at once. */
const MOST_PER_QUESTION = 6;
const MOST_TASKS_BY_DEFAULT = 20;
/** How many tasks may be written for each that is wanted. */
const TRIES = 3;
const ALL_VOICES = Object.keys(VOICES) as Voice[];

export interface DraftConfig extends AuthoringConfig {
  /** The new dataset. By default, `evals/drafted.yaml` in the skill's folder. */
  output?: string;
  /** How many triggers and near misses to write together. The default is 60. */
  queries?: number;
  /** How many cases to write that check the work. By default, one for each untested part, up to 20. */
  tasks?: number;
  /** The model that writes the cases. By default, the provider's. */
  writerModel?: string;
  onProgress?: (draft: Draft) => void;
}

export interface Draft extends Cases {
  skill: string;
  /** The model that wrote the cases. */
  model: string;
  /** How many of each were asked for. */
  wanted: { queries: number; tasks: number };
  dropped: Record<DropReason, number>;
  /** How many parts got no task because they allow no exact check, and the writer is a small model. */
  partsLeftOut?: number;
  /** Absent if the model wrote no usable case. With a `saveError`, the file could not be created. */
  dataset?: { file: string; text: string; saveError?: string };
  /** What cut the work short. The cases are those that were written until then. */
  failure?: unknown;
}

export async function draftDataset(name: string, config: DraftConfig, settings: Settings): Promise<Draft> {
  const { queries = 60, tasks = 0 } = config;
  const { skill, registry } = openSkill(name, settings, config.includeSkills);
  const file = chooseFile(skill, config.output);
  if (!config.resume) refuseExisting(file);
  const files = datasetFilesOf([skill.folder, settings.workingFolder]).filter((other) => other !== file);
  const datasets = readValidDatasets(files, registry, settings).map((dataset) => ({
    ...dataset,
    cases: dataset.cases.filter((item) => isAbout(skill.name, item, dataset)),
  }));
  const existingTasks = config.tasks === 0 ? [] : tasksIn(datasets);
  const subject = { command: `draft ${file}`, skill, registry, cases: existingTasks, isJudged: true };
  await using tester = await SkillTester.open(subject, config, settings);
  // A resumed draft may replace the file that it saved when it was stopped, unless that was edited.
  const isOwn = (): boolean => tester.log.get("dataset") === (textOrNothing(file, MAX_DATASET_BYTES) ?? null);
  if (!isOwn()) refuseExisting(file);
  const writer = await tester.openWriter(config.writerModel);
  const existing = datasets.flatMap(({ cases }) => cases.flatMap(({ turns }) => turns));
  const known = [...existing, ...Object.values(VOICES).map(({ sample }) => sample)];
  const dropped = {
    "named a skill": 0,
    "repeated another": 0,
    "tested nothing": 0,
    "did not need the skill": 0,
  };
  const cases: Cases = { triggers: [], nearMisses: [], tasks: [] };
  const draft: Draft = {
    ...cases,
    skill: skill.name,
    model: writer.name,
    wanted: { queries, tasks },
    dropped,
  };

  function isUsable(prompt: string, writtenFor: Skill = skill): boolean {
    const kept = [...draft.triggers, ...draft.nearMisses, ...draft.tasks].map(({ prompt }) => prompt);
    const reason = whyDrop(prompt, [skill.name, writtenFor.name], [...known, ...kept]);
    if (reason) dropped[reason]++;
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
        if (into.length < wanted && isUsable(prompt, source)) into.push({ prompt, voice, neighbour });
      }
      config.onProgress?.(draft);
    }
  }

  /** Runs the task as its dataset will have it, with the skill and without, and says whether it was kept. */
  async function tryOut(task: DraftedTask): Promise<boolean> {
    const text = datasetText({ triggers: [], nearMisses: [], tasks: [task] }, skill.name, "", "");
    const { dataset, problems } = readDataset(file, registry, {
      text,
      workingFolder: settings.workingFolder,
    });
    if (task.checks.length === 0 || problems.length > 0) {
      dropped["tested nothing"]++;
      return false;
    }
    const testCase = { ...dataset.cases[0]!, name: `task-${hashOf(task)}` };
    const results = (await tester.run(tester.copyWith(), [{ testCase, file }], { baseline: true })).flat();
    const without = results.find(({ baseline }) => baseline);
    // If the same request were tried again, it could fail without the skill by chance.
    if (without?.status === "pass") known.push(task.prompt);
    // A run that a limit cut short does not show that the skill is needed.
    if (without?.status !== "fail" || without.limit) {
      dropped[without?.status === "pass" ? "did not need the skill" : "tested nothing"]++;
      return false;
    }
    draft.tasks.push({
      ...task,
      passes: results.some(({ baseline, status }) => !baseline && status === "pass"),
    });
    return true;
  }

  /** Each task is for the untested part that has had the fewest tries. */
  async function addTasks(): Promise<void> {
    const divided = partsOf(skill);
    const { parts } = existingTasks.length > 0
      ? await ablate(skill, divided, existingTasks, tester)
      : divided;
    const untested = parts.filter((part) => !("effect" in part) || part.effect === "untested");
    const open = untested.length > 0 || config.tasks === undefined ? untested : parts;
    // A small model's rubrics are vague, or its request gives them away.
    const isSmall = await writer.isSmall();
    const queue = open.filter((part) => !isSmall || allowsExactCheck(part, skill))
      .map((part) => ({ part, asked: [] as string[] }));
    draft.partsLeftOut = open.length - queue.length;
    const wanted = draft.wanted.tasks = config.tasks ?? Math.min(queue.length, MOST_TASKS_BY_DEFAULT);
    for (let turn = 0; queue.length > 0 && draft.tasks.length < wanted && turn < TRIES * wanted; turn++) {
      const { part, asked } = queue.shift()!;
      const task = await writeTask(writer, skill, part, asked);
      if (task) asked.push(task.prompt);
      const isKept = task && isUsable(task.prompt) && await tryOut(task);
      if (!isKept || config.tasks !== undefined) queue.push({ part, asked });
      config.onProgress?.(draft);
    }
  }

  try {
    const triggers = Math.round(queries * TRIGGER_SHARE);
    await addQueries(draft.triggers, triggers, [skill]);
    const prompts = draft.triggers.map(({ prompt }) => prompt);
    // A skill that requires this one loads it, so that skill's requests are not near misses.
    const neighbours = (await neighboursOf(skill, prompts, tester.copyWith().catalogue!, NEIGHBOURS))
      .filter((other) => !withRequired([other], registry.find).has(skill));
    await addQueries(draft.nearMisses, queries - triggers, neighbours);
    if (config.tasks !== 0) await addTasks();
  } catch (failure) {
    // Whatever went wrong, the cases that have been paid for are still saved.
    draft.failure = failure;
  }
  if (draft.triggers.length + draft.tasks.length > 0) {
    const text = datasetText(draft, skill.name, stemOf(file), writer.name);
    draft.dataset = save(file, text, isOwn());
    if (!draft.dataset?.saveError) tester.log.set("dataset", text);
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
  return file;
}

function refuseExisting(file: string): void {
  if (!lstatSync(file, { throwIfNoEntry: false })) return;
  const remedy = `Delete it, or name another file with ${option("output")}.`;
  throw new InputError(`${displayPath(file)} already exists. ${remedy}`);
}

function save(file: string, text: string, mayReplace: boolean): Draft["dataset"] {
  try {
    Deno.mkdirSync(dirname(file), { recursive: true });
    Deno.writeTextFileSync(file, text, { createNew: !mayReplace });
    return { file, text };
  } catch (error) {
    return { file, text, saveError: messageOf(error) };
  }
}
