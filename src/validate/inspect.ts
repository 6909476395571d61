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
import { type Scope, withNeighbours } from "./scope.ts";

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
  const auditor = checks.audit ? new (await import("./audit/audit.ts")).Auditor(scope.skillFiles) : undefined;
  const checked: CheckedSkill[] = [];
  const opened: SkillFile[] = [];
  for (const file of skillFiles) {
    const skill = skillFileOf(file);
    const texts = new Map<string, string>();
    checked.push(await checkSkill(skill, rules, auditor && texts));
    auditor?.audit(file, texts);
    // Only the target checks need the parsed SKILL.md later, so it is not kept in memory otherwise.
    if (targets.length > 0) opened.push(skill);
  }
  const datasets = [...new Set([...scope.datasets, ...checked.flatMap(({ datasets }) => datasets)])]
    .filter((file) => !rules.ignores(file));
  const ofCollection = await checkCollection(checked, { ...scope, skillFiles, datasets }, checks);
  const ofTargets = targets.length > 0
    ? (await import("./portability/check.ts")).checkTargets(opened, targets, rules)
    : undefined;

  const findings = checked.flatMap(({ findings }) => findings)
    .concat(auditor?.findings ?? [], ofCollection, ofTargets?.findings ?? []);
  return {
    archives: scope.archives,
    skillFiles,
    datasets,
    ...applyLevels(findings, rules, scope.archives),
    tokens: new Map(checked.map(({ tokens }, index) => [skillFiles[index]!, tokens])),
    portability: ofTargets?.portability,
    abilities: auditor?.abilities,
  };
}

async function checkCollection(checked: CheckedSkill[], scope: Scope, checks: Checks): Promise<Finding[]> {
  const entries = checked.flatMap(({ entry }) => entry ?? []);
  const own = createRegistry(entries.map(({ skill }) => skill));
  const problems = checked.flatMap(({ loadProblems }) => loadProblems);
  let whole: SkillRegistry | undefined;
  const registry = () => whole ??= createRegistry(withNeighbours(own.skills, scope), problems);
  const find: Collection["find"] = (name) => own.find(name) ?? registry().find(name);
  const collection = { ...scope, entries, registry, find, runTools: checks.runTools };

  const findings: FullFinding[] = [];
  for (const { file, reason: message } of scope.problems) {
    addFindings(findings, [{ rule: unreadable, at: 0, message, hint: "Repair it, or remove it." }], file);
  }
  for (const group of GROUPS) addFindings(findings, await group.checkCollection?.(collection) ?? []);
  // In an audit, the unchecked parts of an archive are as serious as any other file that could not be read.
  const asUnread = { rule: unreadFile.id, severity: unreadFile.severity };
  const isUnread = ({ rule }: Finding) => checks.audit && rule === uncheckedInArchive.id;
  return findings.map((finding) => isUnread(finding) ? { ...finding, ...asUnread } : finding);
}

function applyLevels(all: FullFinding[], rules: RuleConfig, { asArchived }: Archives) {
  const findings: FullFinding[] = [];
  const muted: Finding[] = [];
  for (const finding of all) {
    const { rule, file, subject } = finding;
    finding.message = asArchived(finding.message);
    finding.hint = asArchived(finding.hint);
    finding.subject = subject && asArchived(subject);
    const severity = rules.ignores(file) ? "off" : rules.levelOf(rule, file) ?? finding.severity;
    if (severity !== "off") findings.push({ ...finding, severity });
    if (isLower(severity, finding.severity)) muted.push(finding);
  }
  const byFile = (a: Finding, b: Finding): number => asArchived(a.file) < asArchived(b.file) ? -1 : 1;
  findings.sort((a, b) => a.file === b.file ? a.line - b.line || a.column - b.column : byFile(a, b));
  return { findings, muted };
}
