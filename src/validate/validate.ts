import { join } from "node:path";
import { datasetFilesIn } from "../eval/dataset/find.ts";
import type { SearchHooks } from "../skill/discover.ts";
import { rememberingReader } from "../skill/folders.ts";
import { createRegistry } from "../skill/registry.ts";
import type { SkillRegistry, SkillRoot } from "../skill/skill.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { writeAtomically } from "../support/files.ts";
import { listFolder, type Listing } from "./check_folder.ts";
import { createFolderChecks, type FolderChecks } from "./check_folders.ts";
import { type CheckedSkill, checkSkill } from "./check_skill.ts";
import { addFindings } from "./findings.ts";
import { fixSkillFile } from "./fix.ts";
import { DEFAULT_GRADING, type Grading } from "./grading.ts";
import { loadNeighbours } from "./neighbours.ts";
import type { Catalogue, Finding } from "./rule.ts";
import { GROUPS } from "./rules/all.ts";
import { unreadable } from "./rules/syntax.ts";
import { openSkillFile } from "./skill_file.ts";
import type { Targets } from "./targets.ts";

export interface ValidateOptions {
  /** Where else a required skill may be. */
  surroundings?: SkillRoot[];
  grading?: Grading;
  fix?: boolean;
  /** Loads each tools.ts in the sandbox. Without it, no skill code runs. */
  runTools?: boolean;
  /** How many threads may share the work on a large catalogue. The default is one. */
  threads?: number;
}

/** Estimated tokens at each level of disclosure: always in the prompt, once loaded, and on demand. */
export interface Tokens {
  descriptions: number;
  bodies: number;
  files: number;
}

export interface Validation {
  skillFiles: string[];
  datasets: string[];
  /** By file, then by position. With `fix`, those that remain. */
  findings: Finding[];
  tokens: Tokens;
  /** How many problems were mended in each file. */
  fixed: Map<string, number>;
}

/** Finds what to check. It is run by `validate`, so that checking can start before it ends. */
export type Search = (hooks: SearchHooks) => Targets;

export async function validate(search: Search, options: ValidateOptions = {}): Promise<Validation> {
  const folderChecks = await createFolderChecks(options.threads ?? 1);
  try {
    return await runChecks(search, folderChecks, options);
  } finally {
    folderChecks.stop();
  }
}

async function runChecks(
  search: Search,
  folderChecks: FolderChecks,
  options: ValidateOptions,
): Promise<Validation> {
  const { grading = DEFAULT_GRADING } = options;
  const read = rememberingReader();
  const listed = new Map<string, Listing>();
  function enqueue(file: string): void {
    if (listed.has(file) || grading.ignores(file)) return;
    listed.set(file, listFolder(file, read));
    folderChecks.add(listed.get(file)!);
  }
  // A file must be fixed before it is checked.
  const targets = search({ read, onSkill: options.fix ? undefined : enqueue });
  const skillFiles = targets.skillFiles.filter((file) => !grading.ignores(file));
  const fixed = fixFiles(options.fix ? skillFiles : [], grading);
  skillFiles.forEach(enqueue);
  folderChecks.close();
  const checked = skillFiles.map(checkSkill);
  const datasets = [
    ...new Set([...targets.datasets, ...skillFiles.flatMap((file) => datasetsOf(listed.get(file)!))]),
  ]
    .filter((file) => !grading.ignores(file));
  const catalogue = { ...lookUps(checked, { ...targets, skillFiles }, options), datasets };
  const overall = await checkCatalogue(catalogue, targets.problems);
  const folders = await folderChecks.finish();

  const findings = [...checked, ...folders].flatMap(({ findings }) => findings).concat(overall);
  const tokens = {
    descriptions: sum(checked.map(({ tokens }) => tokens.description)),
    bodies: sum(checked.map(({ tokens }) => tokens.body)),
    files: sum(folders.map(({ tokens }) => tokens)),
  };
  return { skillFiles, datasets, findings: graded(findings, grading).sort(byPlace), tokens, fixed };
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

async function checkCatalogue(catalogue: Catalogue, unsearched: Targets["problems"]): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { file, reason: message } of unsearched) {
    addFindings(findings, [{ rule: unreadable, at: 0, message, hint: "Repair it, or remove it." }], file);
  }
  for (const group of GROUPS) addFindings(findings, await group.checkCatalogue?.(catalogue) ?? []);
  return findings;
}

function datasetsOf({ folder, paths }: Listing): string[] {
  return paths.some((path) => path.startsWith("evals/")) ? datasetFilesIn(join(folder, "evals")) : [];
}

function fixFiles(files: string[], grading: Grading): Validation["fixed"] {
  const fixed = new Map<string, number>();
  for (const file of files) {
    const result = fixSkillFile(openSkillFile(file), ({ id }) => grading.levelOf(id, file) !== "off");
    if (!result) continue;
    try {
      writeAtomically(file, result.content);
    } catch (error) {
      throw new InputError(
        `${file} could not be fixed, and is unchanged: ${messageOf(error).split(": ")[0]}.`,
      );
    }
    fixed.set(file, result.fixed);
  }
  return fixed;
}

function graded(findings: Finding[], grading: Grading): Finding[] {
  return findings.flatMap((finding) => {
    const severity = grading.levelOf(finding.rule, finding.file) ?? finding.severity;
    return severity === "off" || grading.ignores(finding.file) ? [] : { ...finding, severity };
  });
}

function lookUps(
  checked: CheckedSkill[],
  targets: Targets,
  options: ValidateOptions,
): Omit<Catalogue, "datasets"> {
  const entries = checked.flatMap(({ entry }) => entry ?? []);
  const own = createRegistry(entries.map(({ skill }) => skill));
  let whole: SkillRegistry | undefined;
  const registry = (): SkillRegistry =>
    whole ??= createRegistry(
      [...own.skills, ...loadNeighbours(targets, options.surroundings ?? [])],
      checked.flatMap(({ loadProblems }) => loadProblems),
    );
  return {
    entries,
    strays: targets.strays,
    registry,
    find: (name) => own.find(name) ?? registry().find(name),
    runTools: options.runTools ?? false,
  };
}

function byPlace(a: Finding, b: Finding): number {
  return a.file === b.file ? a.line - b.line || a.column - b.column : a.file < b.file ? -1 : 1;
}
