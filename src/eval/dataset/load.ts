/** Reads the datasets of a run, refuses them if one has a mistake, and keeps the cases that were asked for. */
import { basename, dirname, relative } from "node:path";
import type { DatasetSource } from "../../project/datasets.ts";
import type { Catalogue } from "../../routing/router.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import { isRecord } from "../../support/json.ts";
import { option } from "../../support/options.ts";
import { EVALUATORS, UNCHECKED } from "../evaluators/all.ts";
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
  /** A program's own, beside the built-in ones. */
  evaluators?: Evaluator[];
  /** Keeps only the cases of these skills. One alone also names the skill of trigger queries. */
  skill?: string | string[];
  /** Keeps only the cases whose names match one of these, or that have the metadata KEY=VALUE. */
  filter?: string[];
  onNotice?: (message: string) => void;
}

/** A suite before a router has been made for its skills. */
export type LoadedSuite = Omit<Suite, "catalogue"> & { registry: SkillRegistry };

/** Any mistake in a dataset is an `InputError`, so that a run stops before it starts. */
export function loadDatasets(sources: DatasetSource[], options: LoadOptions): LoadedSuite[] {
  const { filter, onNotice, workingFolder = Deno.cwd() } = options;
  const skills = [options.skill || []].flat();
  const evaluators = new Map(EVALUATORS);
  for (const own of [UNCHECKED, ...options.evaluators ?? []]) evaluators.set(own.name, own);
  const reading = { skill: skills.length === 1 ? skills[0] : undefined, evaluators, workingFolder };
  const read = sources.map(({ file, registry }) => ({ registry, ...readDataset(file, registry, reading) }));
  refuse(read.flatMap(({ problems }) => problems));
  const cautions = read.flatMap(({ cautions }) => cautions);
  for (const caution of cautions.slice(0, MOST_PROBLEMS_SHOWN)) onNotice?.(describe(caution));

  renameNamesakes(read.map(({ dataset }) => dataset), workingFolder);
  const suites = read.flatMap(({ dataset, registry }) => {
    for (const warning of dataset.warnings) onNotice?.(`${displayPath(dataset.file)}: ${warning}`);
    const ids = identities(dataset.cases.map((item) => ({ ...item, dataset: "", prompt: promptOf(item) })));
    const cases = dataset.cases.map((item, index) => ({ ...item, id: ids[index] }))
      .filter((item) => skills.length === 0 || skills.some((skill) => isAbout(skill, item, dataset)))
      .filter((item) => filter?.some((pattern) => matches(item, pattern)) ?? true);
    return cases.length > 0 ? { dataset: { ...dataset, cases }, registry, evaluators } : [];
  });
  if (suites.length === 0) {
    const by = [filter && option("filter"), skills.length > 0 && option("skill")].filter(Boolean);
    throw new NoCases(by.length > 0 ? `No case matches ${by.join(" and ")}.` : "There are no cases to run.");
  }
  // Of several skills, one with no case would otherwise go untested in silence.
  for (const skill of skills) {
    const isTested = suites.some(({ dataset }) => dataset.cases.some((one) => isAbout(skill, one, dataset)));
    if (!isTested) onNotice?.(`No case is about ${skill}.`);
  }
  return suites;
}

function describe({ file, line, column, message, hint }: DatasetProblem): string {
  return `${displayPath(file)}:${line}:${column}: ${message} ${hint}`.replace(/\s+/g, " ").trim();
}

function refuse(problems: DatasetProblem[]): void {
  if (problems.length === 0) return;
  const lines = problems.slice(0, MOST_PROBLEMS_SHOWN).map(describe);
  if (problems.length === 1) throw new InputError(lines[0]);
  if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more`);
  throw new InputError(`Nothing was run, as there are ${problems.length} mistakes:\n${lines.join("\n")}`);
}

/** Results and recordings go by the dataset's name, so datasets that share one go by their paths. */
function renameNamesakes(datasets: Dataset[], workingFolder: string): void {
  for (const same of Map.groupBy(datasets, ({ name }) => name).values()) {
    if (same.length === 1) continue;
    // The one at the top of an evals folder keeps its name, so that adding a namesake does not orphan its recordings.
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
  if (filter.toLowerCase().split("*").every((part) => name.toLowerCase().includes(part))) return true;
  try {
    return new RegExp(filter, "i").test(name);
  } catch {
    return false; // It was meant as plain text.
  }
}

function isAbout(skill: string, { checks }: Case, dataset: Dataset): boolean {
  return dataset.skill === skill ||
    checks.some(({ args }) => [args.skill_name, args.skill_names].flat().includes(skill));
}
