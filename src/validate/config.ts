/** Chooses the rule settings for a run, and says what they hid from an audit. */
import { join, resolve } from "node:path";
import { InputError } from "../support/errors.ts";
import { statOrNothing } from "../support/files.ts";
import { counted, listed } from "../support/numbers.ts";
import { option } from "../support/options.ts";
import { upwardsFrom } from "../support/paths.ts";
import { oneLine } from "../support/terminal_text.ts";
import type { Inspection } from "./inspect.ts";
import { shownFrom } from "./paths.ts";
import { DEFAULT_RULES, type Level, LEVELS, type RuleConfig } from "./rule.ts";
import { getRule, isAboutSafety } from "./rules/all.ts";
import type { Scope } from "./scope.ts";

const CONFIG_FILES = ["agent-validate.yaml", "agent-validate.yml"];
const MAX_NAMED = 5;

export interface ConfigOptions {
  /** The file of rule settings, or `true` for the nearest agent-validate.yaml. By default none is read. */
  config?: string | boolean;
  /** Rule settings that are used when no file is read. */
  rules?: RuleConfig;
  /** Levels by rule id, which win over the other settings. */
  levels?: Record<string, Level>;
  /** Whether `skillsDirs` comes from a .env file, which the author of the skills may have written. */
  skillsDirsFromDotEnv?: boolean;
}

export interface Config extends RuleConfig {
  file?: string;
  /** Each file that would have been read if it existed. */
  candidates: string[];
}

function candidatesFor(config: ConfigOptions["config"], workingFolder: string): string[] {
  if (typeof config === "string") return [resolve(workingFolder, config)];
  const folders = config ? upwardsFrom(workingFolder) : [];
  const root = folders.findIndex((folder) => statOrNothing(join(folder, ".git")));
  return (root === -1 ? folders : folders.slice(0, root + 1))
    .flatMap((folder) => CONFIG_FILES.map((name) => join(folder, name)));
}

export async function chooseRules(options: ConfigOptions & { workingFolder: string }): Promise<Config> {
  const { config, rules = DEFAULT_RULES, levels = {} } = options;
  for (const [id, level] of Object.entries(levels)) {
    getRule(id);
    if (!LEVELS.includes(level)) {
      throw new InputError(`The level of ${id} must be one of ${LEVELS.join(", ")}.`);
    }
  }
  const candidates = candidatesFor(config, options.workingFolder);
  const file = candidates.find(statOrNothing);
  if (config && config !== true && !file) {
    throw new InputError(`${config} does not exist. Check ${option("config")}.`);
  }
  const base = file ? (await import("./config_file.ts")).readConfig(file) : rules;
  return { ...base, levelOf: (id, path) => levels[id] ?? base.levelOf(id, path), file, candidates };
}

function firstFew(names: string[]): string {
  const all = [...new Set(names)];
  return all.slice(0, MAX_NAMED).join(", ") + (all.length > MAX_NAMED ? ", …" : "");
}

/**
 * Warns about what was hidden from an audit by settings that the user did not explicitly choose. The skills' author
 * may have written those, so each warning fails the run.
 */
export function hiddenFromAudit(
  inspection: Inspection,
  { skillFiles, paths, project }: Scope,
  { file, ignores }: Config,
  { config, levels = {}, skillsDirsFromDotEnv }: ConfigOptions,
): string[] {
  const shown = (path: string): string => shownFrom(project.workingFolder, path);
  const ignored = skillFiles.filter(ignores).map(shown);
  const muted = inspection.muted.filter(({ rule, severity, file }) =>
    isAboutSafety(rule) && severity !== "note" && (!(rule in levels) || ignores(file))
  ).map(({ rule }) => rule);
  const effects: string[] = [];
  if (ignored.length > 0) {
    effects.push(`kept ${counted(ignored.length, "skill")} from the audit (${firstFew(ignored)})`);
  }
  if (muted.length > 0) {
    effects.push(`hid or lowered ${counted(muted.length, "finding")} (${firstFew(muted)})`);
  }
  const warnings: string[] = [];
  if (file && config === true && effects.length > 0) {
    const remedy = `name it with ${option("config")}; if not, add ${option("config: false")}`;
    warnings.push(`${shown(file)} ${listed(effects)}. If you wrote it, ${remedy}.`);
  }
  if (paths.length === 0 && skillsDirsFromDotEnv) {
    const audited = firstFew(project.skillsDirs.map(shown));
    warnings.push(`.env sets SKILLS_DIR, so only ${audited} was audited. Give the folder to audit.`);
  }
  return warnings.map((text) => oneLine(text));
}
