import { dirname, join, resolve } from "node:path";
import { InputError } from "../../support/errors.ts";
import { statOrNothing } from "../../support/files.ts";
import { didYouMean } from "../../support/text.ts";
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
import { EXIT } from "../exit_codes.ts";
import { print, style } from "../output.ts";
import type { ValidateFlags } from "./flags.ts";

const CONFIG_FILES = ["agent-validate.yaml", "agent-validate.yml"];

export interface ChosenRules {
  rules: RuleConfig;
  /** The file that they come from. */
  file?: string;
  /** Each file that could have been it. */
  candidates: string[];
  /** The rules that `--rule` sets. */
  byFlag: Set<string>;
}

function getRule(id: string): Rule {
  const rule = RULES.find((rule) => rule.id === id);
  if (rule) return rule;
  const suggestion = didYouMean(id, RULES.map((rule) => rule.id));
  throw new InputError(`There is no rule "${id}".${suggestion || ' "agent validate --explain" lists them.'}`);
}

export function explain(id: string | true): number {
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
function configsAbove(folder: string): string[] {
  const isTop = folder === dirname(folder) || statOrNothing(join(folder, ".git"));
  return [...CONFIG_FILES.map((name) => join(folder, name)), ...isTop ? [] : configsAbove(dirname(folder))];
}

export async function chooseRules(
  { config, rule }: ValidateFlags,
  workingFolder: string,
): Promise<ChosenRules> {
  const candidates = config === undefined
    ? configsAbove(workingFolder)
    : config === false
    ? []
    : [resolve(workingFolder, config)];
  const file = candidates.find(statOrNothing);
  if (config && !file) throw new InputError(`${config} does not exist. Check --config.`);
  const own = file ? (await import("../../validate/config.ts")).readConfig(file) : DEFAULT_RULES;
  const levels = new Map(rule?.map(parseLevel));
  return { rules: withLevels(own, levels), file, candidates, byFlag: new Set(levels.keys()) };
}
