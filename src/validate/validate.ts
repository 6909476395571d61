import { createRegistry } from "../skill/registry.ts";
import type { SkillRegistry, SkillRoot } from "../skill/skill.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { writeAtomically } from "../support/files.ts";
import { type CheckedSkill, checkSkill, type Tokens } from "./check_skill.ts";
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

export async function validate(targets: Targets, options: ValidateOptions = {}): Promise<Validation> {
  const { grading = DEFAULT_GRADING } = options;
  const skillFiles = targets.skillFiles.filter((file) => !grading.ignores(file));
  const fixed = fixFiles(options.fix ? skillFiles : [], grading);
  const checked: CheckedSkill[] = [];
  for (const file of skillFiles) checked.push(await checkSkill(file, targets.readFolder));
  const findings = checked.flatMap((skill) => skill.findings);
  for (const { file, reason } of targets.problems) {
    addFindings(
      findings,
      [{ rule: unreadable, at: 0, message: reason, hint: "Repair it, or remove it." }],
      file,
    );
  }

  const datasets = [...new Set([...targets.datasets, ...checked.flatMap((skill) => skill.datasets)])]
    .filter((file) => !grading.ignores(file));
  const catalogue = { ...lookUps(checked, { ...targets, skillFiles }, options), datasets };
  for (const group of GROUPS) addFindings(findings, await group.checkCatalogue?.(catalogue) ?? []);

  const total = (level: keyof Tokens): number => checked.reduce((sum, { tokens }) => sum + tokens[level], 0);
  const tokens = { descriptions: total("descriptions"), bodies: total("bodies"), files: total("files") };
  return { skillFiles, datasets, findings: graded(findings, grading).sort(byPlace), tokens, fixed };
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
    registry,
    find: (name) => own.find(name) ?? registry().find(name),
    runTools: options.runTools ?? false,
  };
}

function byPlace(a: Finding, b: Finding): number {
  return a.file === b.file ? a.line - b.line || a.column - b.column : a.file < b.file ? -1 : 1;
}
