import { dirname, join, resolve } from "node:path";
import type { TargetName } from "../../runtimes/names.ts";
import { TABLE } from "../../runtimes/table.ts";
import { loadRegistry } from "../../skill/load.ts";
import { readSkill } from "../../skill/read.ts";
import { withRequired } from "../../skill/registry.ts";
import { inheritedRoots, ownRoots } from "../../skill/roots.ts";
import type { SkillRoot } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { statOrNothing } from "../../support/files.ts";
import { didYouMean } from "../../support/nearest.ts";
import { routeBetween } from "../../validate/paths.ts";
import { explainRule } from "../../validate/reference.ts";
import type { Rule } from "../../validate/rule.ts";
import {
  DEFAULT_RULES,
  type Level,
  LEVELS,
  type RuleConfig,
  withLevels,
} from "../../validate/rule_config.ts";
import { RULES } from "../../validate/rules/all.ts";
import { pathScope, projectScope } from "../../validate/scope.ts";
import { validate } from "../../validate/validate.ts";
import { BUNDLED_SKILLS } from "../bundled.ts";
import { EXIT } from "../exit_codes.ts";
import { OutputClosed, print, remark, style } from "../output.ts";
import { githubReport } from "../reports/validate/github.ts";
import { junitReport } from "../reports/validate/junit.ts";
import { createReport, jsonReport } from "../reports/validate/report.ts";
import { sarifReport } from "../reports/validate/sarif.ts";
import { textReport } from "../reports/validate/text.ts";
import { loadSettings, type Settings } from "../settings.ts";
import type { SkillFlags } from "../usage/shared.ts";

const CONFIG_FILE = "agent-validate.yaml";
const REPORTS = {
  text: textReport,
  json: jsonReport,
  github: githubReport,
  sarif: sarifReport,
  junit: junitReport,
};

export interface ValidateFlags extends SkillFlags {
  format: keyof typeof REPORTS;
  strict?: boolean;
  fix?: boolean;
  tools?: boolean;
  target?: TargetName[];
  audit?: boolean;
  quiet?: boolean;
  rule?: string[];
  config?: string;
  explain?: string | true;
}

export async function validateCommand(paths: string[], flags: ValidateFlags): Promise<number> {
  if (flags.explain !== undefined) return explain(flags.explain);
  const settings = loadSettings(flags);
  const { workingFolder, skillsDirs } = settings;
  const rules = withLevels(
    await readRules(workingFolder, flags.config),
    new Map(flags.rule?.map(parseLevel)),
  );
  const custom = skillsDirs.length > 0 ? (await import("../skill_setup.ts")).skillRoots(settings) : undefined;
  const theirs = flags.target?.flatMap((name) => name === "claude-api" ? [] : TABLE[name].folders);
  const roots = custom ?? ownRoots(workingFolder, theirs);
  const scope = paths.length > 0 ? pathScope(paths, workingFolder) : projectScope(workingFolder, roots);
  const mayDoWithoutSkills = paths.length > 0 && scope.datasets.length > 0;
  if (scope.skillFiles.length + scope.problems.length === 0 && !mayDoWithoutSkills) {
    const where = paths.join(", ") || skillsDirs.join(", ") ||
      roots.map(({ path }) => `${routeBetween(workingFolder, path)}/`).join(", ").replace(
        /, (?!.*, )/,
        " or ",
      );
    const [stray] = scope.strays;
    const remedy = stray ? `rename or move ${routeBetween(workingFolder, stray)}` : "give a path to some";
    throw new InputError(`No skills found in ${where}. A skill is a folder with a SKILL.md; ${remedy}.`);
  }
  const surroundings = custom ?? surroundingsOf(scope.skillFiles, settings);
  const { fix, tools: runTools, target: targets, audit } = flags;
  const validation = await validate(scope, { surroundings, rules, fix, runTools, targets, audit });
  // Named paths may all be ignored, as when a hook passes a vendored file. A whole project may not.
  if (
    paths.length === 0 &&
    validation.skillFiles.length + validation.datasets.length + validation.findings.length === 0
  ) {
    throw new InputError(
      `Every skill is ignored, so nothing was checked. Narrow "ignore" in ${flags.config ?? CONFIG_FILE}.`,
    );
  }
  const report = createReport(validation, workingFolder, flags);
  for (const line of report.fixed) remark(line);
  try {
    print(await REPORTS[flags.format](report));
  } catch (error) {
    // `agent validate | head` must not turn a failure into a pass.
    if (!(error instanceof OutputClosed)) throw error;
  }
  return report.findings.some(report.fails) ? EXIT.findings : EXIT.ok;
}

/** What checked skills and datasets may name. As in `eval`, an inherited skill counts only if it is required. */
function surroundingsOf(skillFiles: string[], { workingFolder, homeFolder }: Settings): SkillRoot[] {
  const inherited = loadRegistry(inheritedRoots(workingFolder, homeFolder));
  const checked = inherited.skills.length === 0
    ? []
    : skillFiles.flatMap((file) => readSkill(file, "project").skill ?? []);
  const required = [...withRequired(checked, inherited.find)].slice(checked.length);
  return [
    ...ownRoots(workingFolder),
    ...required.map(({ folder, source }) => ({ path: folder, source })),
    { path: BUNDLED_SKILLS, source: "bundled" },
  ];
}

function getRule(id: string): Rule {
  const rule = RULES.find((rule) => rule.id === id);
  if (rule) return rule;
  const suggestion = didYouMean(id, RULES.map((rule) => rule.id));
  throw new InputError(`There is no rule "${id}".${suggestion || ' "agent validate --explain" lists them.'}`);
}

function explain(id: string | true): number {
  if (id === true) {
    const width = Math.max(...RULES.map((rule) => rule.id.length));
    for (const rule of RULES) {
      print(`${style.bold(rule.id.padEnd(width))}  ${rule.severity.padEnd(7)}  ${rule.summary}`);
    }
  } else {
    const rule = getRule(id);
    print(`${style.bold(rule.id)} (${rule.severity})\n\n${explainRule(rule)}`);
  }
  return EXIT.ok;
}

function parseLevel(setting: string): [string, Level] {
  const [id, word] = setting.split("=");
  const level = LEVELS.find((level) => level === word);
  if (level) return [getRule(id!).id, level];
  throw new InputError(`--rule ${setting} is not ID=LEVEL. The level is one of ${LEVELS.join(", ")}.`);
}

/** The search goes up from the working folder, and ends at a repository's root. */
function nearestConfig(folder: string): string | undefined {
  const file = [CONFIG_FILE, CONFIG_FILE.replace(".yaml", ".yml")].map((name) => join(folder, name)).find(
    statOrNothing,
  );
  const isTop = folder === dirname(folder) || statOrNothing(join(folder, ".git"));
  return file ?? (isTop ? undefined : nearestConfig(dirname(folder)));
}

async function readRules(workingFolder: string, named?: string): Promise<RuleConfig> {
  const file = named === undefined ? nearestConfig(workingFolder) : resolve(workingFolder, named);
  if (file === undefined) return DEFAULT_RULES;
  if (!statOrNothing(file)) throw new InputError(`${named} does not exist. Check --config.`);
  return (await import("../../validate/config.ts")).readConfig(file);
}
