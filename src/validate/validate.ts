import type { TargetName } from "../runtimes/table.ts";
import { asArchived } from "../skill/archive.ts";
import { createRegistry } from "../skill/registry.ts";
import type { SkillRegistry, SkillRoot } from "../skill/skill.ts";
import { sum } from "../support/numbers.ts";
import type { Abilities } from "./audit/abilities.ts";
import { type CheckedFolder, checkFolder } from "./check_folder.ts";
import { type CheckedSkill, checkSkill } from "./check_skill.ts";
import { abridged, addFindings, type FullFinding } from "./findings.ts";
import { fixFiles } from "./fix_files.ts";
import { loadNeighbours } from "./neighbours.ts";
import type { Portability } from "./portability/check.ts";
import type { Collection, Finding } from "./rule.ts";
import { DEFAULT_RULES, isLower, type RuleConfig } from "./rule_config.ts";
import { GROUPS } from "./rules/all.ts";
import { unreadFile } from "./rules/audit.ts";
import { uncheckedInArchive } from "./rules/strays.ts";
import { unreadable } from "./rules/syntax.ts";
import type { Scope } from "./scope.ts";
import { openSkillFile } from "./skill_file.ts";

export interface ValidateOptions {
  /** Where else a required skill may be. */
  surroundings?: SkillRoot[];
  rules?: RuleConfig;
  fix?: boolean;
  /** Loads each tools.ts in the sandbox. Without it, no skill code runs. */
  runTools?: boolean;
  /** Adds what these runtimes would drop, cut, ignore or refuse. */
  targets?: TargetName[];
  /** Adds what each skill can do to the machine that installs it. */
  audit?: boolean;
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
  /** How many problems were fixed in each file. */
  fixed: Map<string, number>;
  /** With `targets`, a row for each skill. */
  portability?: Portability[];
  /** With `audit`, a row for each skill. */
  abilities?: Abilities[];
}

/** A run before anything is left out of it. */
export interface Inspection
  extends Pick<Validation, "skillFiles" | "datasets" | "portability" | "abilities"> {
  findings: FullFinding[];
  /** By SKILL.md. */
  tokens: Map<string, Tokens>;
  /** The findings that `rules` lowered, turned off or ignored, at their own severity. */
  muted: Finding[];
}

export async function validate(scope: Scope, options: ValidateOptions = {}): Promise<Validation> {
  const fixed = fixFiles(options.fix ? scope.skillFiles : [], options.rules ?? DEFAULT_RULES);
  return { ...validationOf(await inspect(scope, options)), fixed };
}

/** Runs every check, and changes nothing. */
export async function inspect(scope: Scope, options: Omit<ValidateOptions, "fix">): Promise<Inspection> {
  const { rules = DEFAULT_RULES } = options;
  const skillFiles = scope.skillFiles.filter((file) => !rules.ignores(file));
  // Only the targets need a SKILL.md again. Without them, none is kept in memory.
  const opened = options.targets?.length ? skillFiles.map((file) => openSkillFile(file)) : undefined;
  const checked = skillFiles.map((file, at) =>
    checkSkill(opened?.[at] ?? openSkillFile(file), rules.allowedKeys)
  );
  const folders: CheckedFolder[] = [];
  for (const file of skillFiles) folders.push(await checkFolder(file, scope, options.audit));
  const datasets = [...new Set([...scope.datasets, ...folders.flatMap(({ datasets }) => datasets)])]
    .filter((file) => !rules.ignores(file));
  const collection = { ...lookUps(checked, { ...scope, skillFiles }, options), datasets };
  const overall = (await checkCollection(collection, scope.problems)).map((finding) =>
    options.audit && finding.rule === uncheckedInArchive.id
      ? { ...finding, rule: unreadFile.id, severity: unreadFile.severity }
      : finding
  );
  const elsewhere = opened
    ? (await import("./portability/check.ts")).checkTargets(opened, [...new Set(options.targets)], rules)
    : undefined;

  const findings = [...checked, ...folders].flatMap(({ findings }) => findings)
    .concat(overall, elsewhere?.findings ?? []);
  const tokens = checked.map(({ tokens: { description, body } }, index): [string, Tokens] => [
    skillFiles[index]!,
    { descriptions: description, bodies: body, files: folders[index]!.tokens },
  ]);
  return {
    skillFiles,
    datasets,
    ...atTheirLevels(findings, rules),
    tokens: new Map(tokens),
    portability: elsewhere?.portability,
    abilities: options.audit ? folders.flatMap(({ abilities }) => abilities ?? []) : undefined,
  };
}

/** What is shown of a run, or of the units that `covers` keeps. */
export function validationOf(
  inspection: Inspection,
  covers: (file: string) => boolean = () => true,
): Omit<Validation, "fixed"> {
  const isCovered = ({ file }: { file: string }): boolean => covers(file);
  const skillFiles = inspection.skillFiles.filter(covers);
  const total = (level: keyof Tokens): number =>
    sum(skillFiles.map((file) => inspection.tokens.get(file)![level]));
  return {
    skillFiles,
    datasets: inspection.datasets.filter(covers),
    findings: abridged(inspection.findings.filter(isCovered)),
    tokens: { descriptions: total("descriptions"), bodies: total("bodies"), files: total("files") },
    portability: inspection.portability?.filter(isCovered),
    abilities: inspection.abilities?.filter(isCovered),
  };
}

async function checkCollection(collection: Collection, unsearched: Scope["problems"]): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { file, reason: message } of unsearched) {
    addFindings(findings, [{ rule: unreadable, at: 0, message, hint: "Repair it, or remove it." }], file);
  }
  for (const group of GROUPS) addFindings(findings, await group.checkCollection?.(collection) ?? []);
  return findings;
}

function atTheirLevels(all: Finding[], rules: RuleConfig): Pick<Inspection, "findings" | "muted"> {
  const [findings, muted]: [Finding[], Finding[]] = [[], []];
  for (const finding of all) {
    const { rule, file } = finding;
    const severity = rules.ignores(file) ? "off" : rules.levelOf(rule, file) ?? finding.severity;
    if (severity !== "off") findings.push({ ...finding, severity });
    if (isLower(severity, finding.severity)) muted.push(finding);
  }
  return { findings: findings.sort(byPlace), muted };
}

function lookUps(
  checked: CheckedSkill[],
  scope: Scope,
  options: ValidateOptions,
): Omit<Collection, "datasets"> {
  const entries = checked.flatMap(({ entry }) => entry ?? []);
  const own = createRegistry(entries.map(({ skill }) => skill));
  let whole: SkillRegistry | undefined;
  const registry = (): SkillRegistry =>
    whole ??= createRegistry(
      [...own.skills, ...loadNeighbours(scope, options.surroundings ?? [])],
      checked.flatMap(({ loadProblems }) => loadProblems),
    );
  return {
    entries,
    strays: scope.strays,
    registry,
    find: (name) => own.find(name) ?? registry().find(name),
    runTools: options.runTools ?? false,
  };
}

function byPlace(a: Finding, b: Finding): number {
  if (a.file === b.file) return a.line - b.line || a.column - b.column;
  return asArchived(a.file) < asArchived(b.file) ? -1 : 1;
}
