import type { TargetName } from "../runtimes/names.ts";
import { createRegistry } from "../skill/registry.ts";
import type { SkillRegistry, SkillRoot } from "../skill/skill.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { writeAtomically } from "../support/files.ts";
import { sum } from "../support/numbers.ts";
import type { Abilities } from "./audit/abilities.ts";
import { type CheckedFolder, checkFolder } from "./check_folder.ts";
import { type CheckedSkill, checkSkill } from "./check_skill.ts";
import { addFindings } from "./findings.ts";
import { fixSkillFile } from "./fix.ts";
import { loadNeighbours } from "./neighbours.ts";
import type { Portability } from "./portability/check.ts";
import type { Collection, Finding } from "./rule.ts";
import { DEFAULT_RULES, type RuleConfig } from "./rule_config.ts";
import { GROUPS } from "./rules/all.ts";
import { unreadable } from "./rules/syntax.ts";
import { openSkillFile } from "./skill_file.ts";
import type { Scope } from "./scope.ts";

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

export async function validate(scope: Scope, options: ValidateOptions = {}): Promise<Validation> {
  const { rules = DEFAULT_RULES } = options;
  const skillFiles = scope.skillFiles.filter((file) => !rules.ignores(file));
  const fixed = fixFiles(options.fix ? skillFiles : [], rules);
  const checked = skillFiles.map(checkSkill);
  const folders: CheckedFolder[] = [];
  for (const file of skillFiles) folders.push(await checkFolder(file, scope, options.audit));
  const datasets = [...new Set([...scope.datasets, ...folders.flatMap(({ datasets }) => datasets)])]
    .filter((file) => !rules.ignores(file));
  const collection = { ...lookUps(checked, { ...scope, skillFiles }, options), datasets };
  const overall = await checkCollection(collection, scope.problems);
  const elsewhere = options.targets?.length
    ? (await import("./portability/check.ts")).checkTargets(skillFiles, [...new Set(options.targets)], rules)
    : undefined;

  const findings = [...checked, ...folders].flatMap(({ findings }) => findings)
    .concat(overall, elsewhere?.findings ?? []);
  const tokens = {
    descriptions: sum(checked.map(({ tokens }) => tokens.description)),
    bodies: sum(checked.map(({ tokens }) => tokens.body)),
    files: sum(folders.map(({ tokens }) => tokens)),
  };
  const shown = atTheirLevels(findings, rules).sort(byPlace);
  const abilities = options.audit ? folders.flatMap(({ abilities }) => abilities ?? []) : undefined;
  const { portability } = elsewhere ?? {};
  return { skillFiles, datasets, findings: shown, tokens, fixed, portability, abilities };
}

async function checkCollection(collection: Collection, unsearched: Scope["problems"]): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { file, reason: message } of unsearched) {
    addFindings(findings, [{ rule: unreadable, at: 0, message, hint: "Repair it, or remove it." }], file);
  }
  for (const group of GROUPS) addFindings(findings, await group.checkCollection?.(collection) ?? []);
  return findings;
}

function fixFiles(files: string[], rules: RuleConfig): Validation["fixed"] {
  const fixed = new Map<string, number>();
  for (const file of files) {
    const result = fixSkillFile(openSkillFile(file), ({ id }) => rules.levelOf(id, file) !== "off");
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

function atTheirLevels(findings: Finding[], rules: RuleConfig): Finding[] {
  return findings.flatMap((finding) => {
    const severity = rules.levelOf(finding.rule, finding.file) ?? finding.severity;
    return severity === "off" || rules.ignores(finding.file) ? [] : { ...finding, severity };
  });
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
  return a.file === b.file ? a.line - b.line || a.column - b.column : a.file < b.file ? -1 : 1;
}
