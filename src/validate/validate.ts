/** `validate()`, which does everything that `agent validate` does except printing. */
import { resolve } from "node:path";
import type { EarlierTree } from "../project/changes.ts";
import type { Project } from "../project/settings.ts";
import { Archives, isArchive } from "../skill/archive.ts";
import { InputError } from "../support/errors.ts";
import { displayPath, statOrNothing } from "../support/files.ts";
import { sum } from "../support/numbers.ts";
import { option } from "../support/options.ts";
import { realPath } from "../support/paths.ts";
import type { BaselineUse } from "./baseline/baseline.ts";
import type { Tokens } from "./check_skill.ts";
import { chooseRules, type ConfigOptions, hiddenFromAudit } from "./config.ts";
import { shownFindings } from "./findings.ts";
import { fixFiles, planFixes } from "./fix.ts";
import { type Checks, inspect, type Inspection } from "./inspect.ts";
import type { Patch } from "./patch.ts";
import { failsRun, type Finding, type RuleConfig } from "./rule.ts";
import { findScope, refuseEmpty, type Scope } from "./scope.ts";
import type { Narrowing } from "./since.ts";

/** Relative paths start at `workingFolder`, which is the process's own by default. */
export interface ValidateOptions extends Partial<Project>, ConfigOptions, Checks {
  /** Warnings fail the run too. */
  strict?: boolean;
  /** Fixes what is mechanical, in place. */
  fix?: boolean;
  /** With `fix`, changes nothing and returns the changes as a `patch`. */
  diff?: boolean;
  /** The file of accepted findings. */
  baseline?: string;
  /** Writes the current findings to `baseline`. */
  updateBaseline?: boolean;
  /** Reports only on what the changes since this git ref can affect. */
  since?: string;
}

/** Paths are absolute. A file in an archive is named as `/folder/name.skill/inner/path`. */
export interface Validation
  extends Pick<Inspection, "skillFiles" | "datasets" | "portability" | "abilities"> {
  /** False if there is an error, a warning under `strict`, or anything in `warnings`. */
  passed: boolean;
  /** Whether warnings fail the run, which a report needs in order to mark them. */
  strict?: boolean;
  /** Sorted by file, then by position. With `fix`, these are the ones that remain. */
  findings: Finding[];
  /** Why an audit cannot be trusted: settings that the user did not name hid something from it. */
  warnings: string[];
  tokens: Tokens;
  /** How many problems were fixed in each file. */
  fixed: Map<string, number>;
  /** Where each file with a finding can be read. For a file in an archive, that is a temporary copy. */
  sources: Map<string, string>;
  patch?: Patch;
  baseline?: BaselineUse;
  since?: Narrowing;
}

/**
 * Checks skills, folders or archives of skills, and datasets. With no paths, it checks those of the project.
 * It throws an `InputError` if a path is missing or there is nothing to check.
 */
export async function validate(paths: string[] = [], options: ValidateOptions = {}): Promise<Validation> {
  refuseClashes(options);
  // git and baselines work with real paths.
  const workingFolder = realPath(resolve(options.workingFolder ?? "."));
  const skillsDirs = (options.skillsDirs ?? []).map((path) => resolve(workingFolder, path));
  const { archives = new Archives() } = options;
  const project = { ...options, workingFolder, skillsDirs, archives };
  await archives.unpack([...skillsDirs, ...paths.map((path) => resolve(workingFolder, path))]);
  const rules = await chooseRules(project);
  const scope = findScope(paths, project, options.targets);
  refuseEmpty(scope);
  // The baseline and the git ref are read first, so that a wrong path or ref fails before the checks run.
  const baseline = options.baseline === undefined
    ? undefined
    : new (await import("./baseline/baseline.ts")).Baseline(options.baseline, scope, rules, options);
  const changes = options.since === undefined
    ? undefined
    : await (await import("../project/changes.ts")).Changes.since(options.since, workingFolder);

  /** Every run checks all that it is given. The baseline and `since` only choose what is reported. */
  async function check() {
    const inspection = await inspect(scope, rules, options);
    refuseAllIgnored(inspection, scope, rules.file, options.audit);
    const coverage = changes && await (await import("./since.ts")).coverageSince(changes, {
      inspection,
      configFiles: [...rules.candidates, ...baseline ? [baseline.file] : []],
      workingFolder,
      open: baseline?.match(inspection.findings).open ?? inspection.findings,
      inspectEarlier: (tree) => inspectEarlier(tree, scope, rules, options),
    });
    return { inspection, since: coverage?.since, covers: coverage?.covers ?? (() => true) };
  }

  const isFixing = options.fix && !options.diff;
  const toFix = isFixing && changes ? scope.skillFiles.filter((await check()).covers) : scope.skillFiles;
  const fixed = isFixing ? fixFiles(toFix, rules, archives) : new Map();
  const { inspection, since, covers } = await check();
  const outcome = baseline?.apply(inspection, covers);
  const findings = (outcome ?? inspection).findings
    // Whatever is left after fixing could not be fixed safely.
    .map((finding) => isFixing ? { ...finding, fixable: false, edits: [] } : finding);
  const warnings = options.audit ? hiddenFromAudit(inspection, scope, rules, options) : [];
  const validation = validationOf({ ...inspection, findings }, covers, options.strict);
  const planned = options.diff ? planFixes(inspection.skillFiles.filter(covers), rules, archives) : undefined;
  const patch = planned && (await import("./patch.ts")).patchOf(planned, workingFolder);
  const passed = validation.passed && warnings.length === 0;
  return { ...validation, passed, warnings, fixed, patch, baseline: outcome?.baseline, since };
}

/** Ignoring everything is an error, except for paths named outside an audit: a git hook may pass a vendored file. */
function refuseAllIgnored(found: Inspection, { paths }: Scope, configFile?: string, audit?: boolean): void {
  const isEmpty = found.skillFiles.length + found.datasets.length + found.findings.length === 0;
  if (!configFile || !isEmpty || (paths.length > 0 && !audit)) return;
  const remedy = `Narrow "ignore" in ${displayPath(configFile)}, or add ${option("config: false")}.`;
  throw new InputError(`Every skill is ignored, so nothing was checked. ${remedy}`);
}

function refuseClashes({ fix, diff, baseline, updateBaseline }: ValidateOptions): void {
  const [update, patch] = [option("updateBaseline"), option("diff")];
  if (updateBaseline && !baseline) {
    throw new InputError(`${update} needs a file to write. Add ${option("baseline", "FILE")}.`);
  }
  if (diff && !fix) throw new InputError(`${patch} shows what ${option("fix")} would change. Give both.`);
  if (diff && updateBaseline) {
    throw new InputError(`${patch} changes nothing, and ${update} writes a file. Give one.`);
  }
}

/** Does the same run on a copy of the repository as it was before the changes. */
async function inspectEarlier(
  { toCopy, fromCopy }: EarlierTree,
  { paths, project }: Scope,
  rules: RuleConfig,
  checks: Checks,
): Promise<Finding[]> {
  // An archive is not opened again, so all that is found in one counts as new.
  const thatExisted = (paths: string[]): string[] =>
    paths.map((path) => toCopy(resolve(project.workingFolder, path)))
      .filter((path) => statOrNothing(path) && !isArchive(path));
  const [oldPaths, skillsDirs] = [thatExisted(paths), thatExisted(project.skillsDirs)];
  // With none left, the run would fall back on the project's skills.
  if (oldPaths.length === 0 && paths.length > 0) return [];
  if (skillsDirs.length === 0 && project.skillsDirs.length > 0) return [];
  const oldProject = { ...project, skillsDirs, workingFolder: toCopy(project.workingFolder) };
  const oldRules: RuleConfig = {
    ...rules,
    ignores: (file) => rules.ignores(fromCopy(file)),
    levelOf: (rule, file) => rules.levelOf(rule, fromCopy(file)),
  };
  return (await inspect(findScope(oldPaths, oldProject, checks.targets), oldRules, checks)).findings;
}

/** Sums up an inspection, or only the files of it that `covers` keeps. */
export function validationOf(
  inspection: Inspection,
  covers = (_: string) => true,
  strict?: boolean,
): Validation {
  const covered = <Row extends { file: string }>(rows: Row[]): Row[] =>
    rows.filter(({ file }) => covers(file));
  const { asArchived } = inspection.archives;
  const archived = <Row extends { file: string }>(row: Row): Row => ({ ...row, file: asArchived(row.file) });
  const skillFiles = inspection.skillFiles.filter(covers);
  const findings = shownFindings(covered(inspection.findings));
  const total = (level: keyof Tokens): number =>
    sum(skillFiles.map((file) => inspection.tokens.get(file)![level]));
  return {
    passed: !findings.some((finding) => failsRun(finding, strict)),
    strict,
    skillFiles: skillFiles.map(asArchived),
    datasets: inspection.datasets.filter(covers).map(asArchived),
    findings: findings.map(archived),
    warnings: [],
    tokens: { descriptions: total("descriptions"), bodies: total("bodies"), files: total("files") },
    fixed: new Map(),
    sources: new Map(findings.map(({ file }) => [asArchived(file), file])),
    portability: inspection.portability && covered(inspection.portability).map(archived),
    abilities: inspection.abilities && covered(inspection.abilities).map(archived),
  };
}
