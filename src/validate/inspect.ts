/** Runs every check on a scope, and changes nothing. */
import type { TargetName } from "../runtimes/table.ts";
import type { Archives } from "../skill/archive.ts";
import { createRegistry } from "../skill/registry.ts";
import type { SkillRegistry } from "../skill/skill.ts";
import type { Abilities } from "./audit/abilities.ts";
import { type CheckedSkill, checkSkill, skillFileOf, type Tokens } from "./check_skill.ts";
import { addFindings, type FullFinding } from "./findings.ts";
import type { Portability } from "./portability/check.ts";
import { type Collection, type Finding, isLower, type RuleConfig, type SkillFile } from "./rule.ts";
import { GROUPS } from "./rules/all.ts";
import { unreadFile } from "./rules/audit.ts";
import { uncheckedInArchive } from "./rules/strays.ts";
import { unreadable } from "./rules/syntax.ts";
import { loadNeighbours, type Scope } from "./scope.ts";

/** The checks that run only on request. */
export interface Checks {
  /** Loads each tools.ts in the isolate. Without it, no skill code runs. */
  runTools?: boolean;
  /** Adds what these runtimes would drop, cut, ignore or refuse. */
  targets?: TargetName[];
  /** Adds what each skill can do to the machine that installs it, and flags what is risky. */
  audit?: boolean;
}

/** All that a run finds, before a baseline or `since` leaves anything out. Paths are absolute. */
export interface Inspection {
  /** Where the paths of unpacked files came from. */
  archives: Archives;
  skillFiles: string[];
  datasets: string[];
  /** Sorted by file, then by position. */
  findings: FullFinding[];
  /** The findings that the rule settings lowered, turned off or ignored, at their original severity. */
  muted: Finding[];
  /** Keyed by SKILL.md. */
  tokens: Map<string, Tokens>;
  /** With `targets`, a row for each skill. */
  portability?: Portability[];
  /** With `audit`, a row for each skill. */
  abilities?: Abilities[];
}

export async function inspect(scope: Scope, rules: RuleConfig, checks: Checks = {}): Promise<Inspection> {
  const skillFiles = scope.skillFiles.filter((file) => !rules.ignores(file));
  const targets = [...new Set(checks.targets)];
  const audit = checks.audit && (await import("./audit/audit.ts")).createAuditor(scope.skillFiles);
  const [checked, opened]: [CheckedSkill[], SkillFile[]] = [[], []];
  const audits: { findings: FullFinding[]; abilities: Abilities }[] = [];
  for (const file of skillFiles) {
    const [skill, texts] = [skillFileOf(file), audit ? new Map<string, string>() : undefined];
    checked.push(await checkSkill(skill, { scope, allowedKeys: rules.allowedKeys, texts }));
    if (audit) audits.push(audit(file, texts!));
    // Only the targets need a SKILL.md again. Without them, none is kept in memory.
    if (targets.length > 0) opened.push(skill);
  }
  const datasets = [...new Set([...scope.datasets, ...checked.flatMap(({ datasets }) => datasets)])]
    .filter((file) => !rules.ignores(file));
  const ofCollection = await checkCollection(checked, { ...scope, skillFiles, datasets }, checks);
  const ofTargets = targets.length > 0
    ? (await import("./portability/check.ts")).checkTargets(opened, targets, rules)
    : undefined;

  const findings = [...checked, ...audits].flatMap(({ findings }) => findings)
    .concat(ofCollection, ofTargets?.findings ?? []);
  return {
    archives: scope.archives,
    skillFiles,
    datasets,
    ...applyLevels(findings, rules, scope.archives),
    tokens: new Map(checked.map(({ tokens }, index) => [skillFiles[index]!, tokens])),
    portability: ofTargets?.portability,
    abilities: audit ? audits.map(({ abilities }) => abilities) : undefined,
  };
}

/** Runs the rules that look at all the skills and datasets together. */
async function checkCollection(
  checked: CheckedSkill[],
  scope: Scope,
  checks: Checks,
): Promise<FullFinding[]> {
  const entries = checked.flatMap(({ entry }) => entry ?? []);
  const own = createRegistry(entries.map(({ skill }) => skill));
  let whole: SkillRegistry | undefined;
  const registry = (): SkillRegistry =>
    whole ??= createRegistry(
      [...own.skills, ...loadNeighbours(scope, own.skills)],
      checked.flatMap(({ loadProblems }) => loadProblems),
    );
  const find: Collection["find"] = (name) => own.find(name) ?? registry().find(name);
  const { datasets, strays, archives, project: { workingFolder } } = scope;
  const { runTools = false } = checks;
  const collection = { entries, datasets, strays, archives, registry, find, runTools, workingFolder };

  const findings: FullFinding[] = [];
  for (const { file, reason: message } of scope.problems) {
    addFindings(findings, [{ rule: unreadable, at: 0, message, hint: "Repair it, or remove it." }], file);
  }
  for (const group of GROUPS) addFindings(findings, await group.checkCollection?.(collection) ?? []);
  // In an audit, the unchecked parts of an archive are as serious as any other file that could not be read.
  const asUnread = { rule: unreadFile.id, severity: unreadFile.severity };
  return findings.map((one) =>
    checks.audit && one.rule === uncheckedInArchive.id ? { ...one, ...asUnread } : one
  );
}

function applyLevels(
  all: FullFinding[],
  rules: RuleConfig,
  { asArchived }: Archives,
): Pick<Inspection, "findings" | "muted"> {
  const [findings, muted]: [FullFinding[], Finding[]] = [[], []];
  for (const found of all) {
    const { rule, file, message, hint, subject } = found;
    const finding = {
      ...found,
      message: asArchived(message),
      hint: asArchived(hint),
      subject: subject && asArchived(subject),
    };
    const severity = rules.ignores(file) ? "off" : rules.levelOf(rule, file) ?? finding.severity;
    if (severity !== "off") findings.push({ ...finding, severity });
    if (isLower(severity, finding.severity)) muted.push(finding);
  }
  const byPlace = (a: Finding, b: Finding): number =>
    a.file === b.file
      ? a.line - b.line || a.column - b.column
      : asArchived(a.file) < asArchived(b.file)
      ? -1
      : 1;
  return { findings: findings.sort(byPlace), muted };
}
