/** Reads the datasets of a run, refuses them if one has a mistake, and keeps the cases that were asked for. */
import { basename, dirname, relative } from "node:path";
import type { DatasetSource } from "../../project/datasets.ts";
import type { Catalogue } from "../../routing/router.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import { isRecord } from "../../support/json.ts";
import { option } from "../../support/options.ts";
import { ALL_EVALUATORS } from "../evaluators/all.ts";
import type { Evaluator } from "../evaluators/evaluator.ts";
import { identities, promptOf } from "../trial/identity.ts";
import type { Case, Dataset, DatasetProblem } from "./dataset.ts";
import { readDataset, type ReadOptions } from "./read.ts";

const MOST_PROBLEMS_SHOWN = 20;

export class NoCases extends InputError {}

/** A dataset, with the skills that it runs against and the evaluators that it may name. */
export interface Suite {
  dataset: Dataset;
  catalogue: Catalogue;
  evaluators: ReadonlyMap<string, Evaluator>;
}

export interface LoadOptions extends Pick<ReadOptions, "workingFolder"> {
  /** Custom evaluators, added to the built-in ones. */
  evaluators?: Evaluator[];
  /** Keeps only these skills' cases. If there is just one, trigger queries that name no other are taken to be about it. */
  skill?: string | string[];
  /** Keeps only the cases whose names match one of these, or that have the metadata KEY=VALUE. */
  filter?: string[];
  onNotice?: (message: string) => void;
}

/** A suite with its skill registry, before a router has been built for it. */
export type LoadedSuite = Omit<Suite, "catalogue"> & { registry: SkillRegistry };

/** Any mistake in a dataset is an `InputError`, so that a run stops before it starts. */
export function loadDatasets(sources: DatasetSource[], options: LoadOptions): LoadedSuite[] {
  const { filter = [], onNotice, workingFolder = Deno.cwd() } = options;
  const skills = [options.skill || []].flat();
  const evaluators = new Map(ALL_EVALUATORS);
  for (const own of options.evaluators ?? []) evaluators.set(own.name, own);
  const reading = { skill: skills.length === 1 ? skills[0] : undefined, evaluators, workingFolder };
  const read = sources.map(({ file, registry }) => ({ registry, ...readDataset(file, registry, reading) }));
  refuse(read.flatMap(({ problems }) => problems));
  for (const line of describeFirst(read.flatMap(({ cautions }) => cautions))) onNotice?.(line);

  renameDuplicates(read.map(({ dataset }) => dataset), workingFolder);
  const suites = read.flatMap(({ dataset, registry }) => {
    for (const warning of dataset.warnings) onNotice?.(`${displayPath(dataset.file)}: ${warning}`);
    const ids = identities(dataset.cases.map((item) => ({ ...item, dataset: "", prompt: promptOf(item) })));
    const cases = dataset.cases.map((item, index) => ({ ...item, id: ids[index] }))
      .filter((item) => skills.length === 0 || skills.some((skill) => isAbout(skill, item, dataset)))
      .filter((item) => filter.length === 0 || filter.some((pattern) => matches(item, pattern)));
    return cases.length > 0 ? { dataset: { ...dataset, cases }, registry, evaluators } : [];
  });
  if (suites.length === 0) {
    const by: string[] = [];
    if (filter.length > 0) by.push(option("filter"));
    if (skills.length > 0) by.push(option("skill"));
    throw new NoCases(by.length > 0 ? `No case matches ${by.join(" and ")}.` : "There are no cases to run.");
  }
  // Warn of a requested skill that has no case, or the user would assume that it was tested.
  for (const skill of skills) {
    const isTested = suites.some(({ dataset }) => dataset.cases.some((one) => isAbout(skill, one, dataset)));
    if (!isTested) onNotice?.(`No case is about ${skill}.`);
  }
  return suites;
}

function describe({ file, line, column, message, hint }: DatasetProblem): string {
  return `${displayPath(file)}:${line}:${column}: ${message} ${hint}`.replace(/\s+/g, " ").trim();
}

function describeFirst(problems: DatasetProblem[]): string[] {
  const lines = problems.slice(0, MOST_PROBLEMS_SHOWN).map(describe);
  return problems.length > lines.length ? [...lines, `and ${problems.length - lines.length} more`] : lines;
}

function refuse(problems: DatasetProblem[]): void {
  if (problems.length === 0) return;
  const lines = describeFirst(problems);
  if (problems.length === 1) throw new InputError(lines[0]);
  throw new InputError(`Nothing was run, as there are ${problems.length} mistakes:\n${lines.join("\n")}`);
}

/** Results and recordings are keyed by dataset name, so datasets with the same name are renamed to their paths. */
function renameDuplicates(datasets: Dataset[], workingFolder: string): void {
  for (const same of Map.groupBy(datasets, ({ name }) => name).values()) {
    if (same.length === 1) continue;
    // A dataset directly in an evals folder keeps its name, so that a new duplicate does not orphan its recordings.
    const atTop = same.filter(({ file, skill }) =>
      basename(dirname(file)) === "evals" && !(skill && basename(dirname(dirname(file))) === "tests")
    );
    for (const dataset of same.filter((dataset) => atTop.length !== 1 || dataset !== atTop[0])) {
      dataset.name = relative(workingFolder, dataset.file).replaceAll("\\", "/");
    }
  }
}

function matches({ name, metadata }: Case, filter: string): boolean {
  const [, key, value] = /^([\w.-]+)=(.*)$/s.exec(filter) ?? [];
  if (key && isRecord(metadata) && [metadata[key] ?? []].flat().map(String).includes(value!)) return true;
  const wildcard = filter.toLowerCase().split("*").map(RegExp.escape).join(".*");
  if (new RegExp(wildcard, "s").test(name.toLowerCase())) return true;
  try {
    return new RegExp(filter, "i").test(name);
  } catch {
    return false; // It was meant as plain text.
  }
}

export function isAbout(skill: string, { checks }: Case, dataset: Dataset): boolean {
  return dataset.skill === skill ||
    checks.some(({ args }) => [args.skill_name, args.skill_names].flat().includes(skill));
}
