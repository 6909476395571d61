import { basename, dirname, relative } from "node:path";
import type { Catalogue } from "../../routing/router.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import { isRecord } from "../../support/json.ts";
import { option } from "../../support/options.ts";
import { EVALUATORS } from "../evaluators/all.ts";
import type { Evaluator } from "../evaluators/evaluator.ts";
import { UNCHECKED } from "../evaluators/unchecked.ts";
import { identities, promptOf } from "../identity.ts";
import type { Case, Dataset, DatasetProblem } from "./dataset.ts";
import { readDataset } from "./read.ts";

const MOST_PROBLEMS_SHOWN = 20;

export class NoCases extends InputError {}

/** A dataset, with the skills that it runs against and the evaluators that it may name. */
export interface Suite {
  dataset: Dataset;
  catalogue: Catalogue;
  evaluators: ReadonlyMap<string, Evaluator>;
}

export interface LoadOptions {
  /** A program's own, beside the built-in ones. */
  evaluators?: Evaluator[];
  /** Keeps only the cases of these skills. One alone also names the skill of trigger queries. */
  skill?: string | string[];
  /** Keeps only the cases whose names match one of these, or that have the metadata KEY=VALUE. */
  filter?: string[];
  onNotice?: (message: string) => void;
}

/** Reads and narrows datasets. Any mistake in one is an `InputError`, so that a run stops before it starts. */
export function loadDatasets(
  sources: { file: string; registry: SkillRegistry }[],
  options: LoadOptions,
): (Omit<Suite, "catalogue"> & { registry: SkillRegistry })[] {
  const { filter, onNotice } = options;
  const skills = [options.skill || []].flat();
  const evaluators = new Map([
    ...EVALUATORS,
    ...[UNCHECKED, ...options.evaluators ?? []].map((own) => [own.name, own] as const),
  ]);
  const read = sources.map(({ file, registry }) => ({
    registry,
    ...readDataset(file, registry, skills.length === 1 ? skills[0] : undefined, evaluators),
  }));
  refuse(read.flatMap(({ problems }) => problems));
  for (const caution of read.flatMap(({ cautions }) => cautions).slice(0, MOST_PROBLEMS_SHOWN)) {
    onNotice?.(describe(caution));
  }
  const datasets = read.map(({ dataset }) => dataset);
  nameApart(datasets);
  for (const dataset of datasets) {
    for (const warning of dataset.warnings) onNotice?.(`${displayPath(dataset.file)}: ${warning}`);
    const ids = identities(
      dataset.cases.map((item) => ({ dataset: "", name: item.name, prompt: promptOf(item) })),
    );
    dataset.cases = dataset.cases.map((testCase, index) => ({ ...testCase, id: ids[index] }))
      .filter((testCase) =>
        skills.length === 0 || skills.some((skill) => dataset.skill === skill || concerns(testCase, skill))
      )
      .filter((testCase) => filter?.some((pattern) => matches(testCase, pattern)) ?? true);
  }
  // Of several skills, one with no case would go untested in silence.
  const untested = skills.filter((skill) =>
    !datasets.some(({ cases, ...dataset }) =>
      cases.some((item) => dataset.skill === skill || concerns(item, skill))
    )
  );
  if (untested.length < skills.length) {
    for (const skill of untested) onNotice?.(`No case is about ${skill}.`);
  }
  const left = read.filter(({ dataset }) => dataset.cases.length > 0);
  if (left.length > 0) return left.map(({ dataset, registry }) => ({ dataset, registry, evaluators }));
  const narrowing = [filter && option("filter"), skills.length > 0 && option("skill")].filter(Boolean).join(
    " and ",
  );
  throw new NoCases(narrowing ? `No case matches ${narrowing}.` : "There are no cases to run.");
}

function describe({ file, line, column, message, hint }: DatasetProblem): string {
  return `${displayPath(file)}:${line}:${column}: ${message} ${hint}`.replace(/\s+/g, " ").trim();
}

function refuse(problems: DatasetProblem[]): void {
  if (problems.length === 0) return;
  const lines = problems.slice(0, MOST_PROBLEMS_SHOWN).map(describe);
  if (problems.length === 1) throw new InputError(lines[0]);
  const more = problems.length > lines.length ? [`and ${problems.length - lines.length} more`] : [];
  throw new InputError(
    [`Nothing was run, as there are ${problems.length} mistakes:`, ...lines, ...more].join("\n"),
  );
}

/** Results and recordings go by the dataset's name, so datasets that share one go by their paths. */
function nameApart(datasets: Dataset[]): void {
  for (const same of Map.groupBy(datasets, ({ name }) => name).values()) {
    if (same.length === 1) continue;
    // A namesake in a subfolder, or in a skill's tests/evals, must not cost the one at the top its recordings.
    const atTop = same.filter(({ file, skill }) =>
      basename(dirname(file)) === "evals" && !(skill && basename(dirname(dirname(file))) === "tests")
    );
    for (const dataset of same.filter((dataset) => atTop.length !== 1 || dataset !== atTop[0])) {
      dataset.name = relative(Deno.cwd(), dataset.file).replaceAll("\\", "/");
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

function concerns({ checks }: Case, skill: string): boolean {
  return checks.some(({ args }) => [args.skill_name, args.skill_names].flat().includes(skill));
}
