import { join, resolve } from "node:path";
import { BUNDLED_SKILLS } from "../../project/bundled.ts";
import { type Settings, skillRoots } from "../../project/settings.ts";
import { RUNTIMES } from "../../runtimes/table.ts";
import { asArchived, isZipName } from "../../skill/archive.ts";
import { loadRegistry } from "../../skill/load.ts";
import { readSkill } from "../../skill/read.ts";
import { withRequired } from "../../skill/registry.ts";
import { inheritedRoots, ownRoots } from "../../skill/roots.ts";
import type { SkillRoot } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { routeBetween } from "../../validate/paths.ts";
import type { RuleConfig } from "../../validate/rule_config.ts";
import { pathScope, projectScope, type Scope } from "../../validate/scope.ts";
import type { ValidateOptions } from "../../validate/validate.ts";
import type { ValidateFlags } from "./flags.ts";

/** A command line, read. */
export interface Request {
  paths: string[];
  flags: ValidateFlags;
  settings: Settings;
  rules: RuleConfig;
}

/** What a request checks, and how. */
export interface Subject {
  scope: Scope;
  options: ValidateOptions;
  /** Where skills are looked for when no path is given. */
  roots: SkillRoot[];
  /** The files and folders that it takes in, whether or not they still hold anything. */
  asked: string[];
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

export function subjectOf({ paths, flags, settings, rules }: Request): Subject {
  const { workingFolder, skillsDirs } = settings;
  const custom = skillsDirs.length > 0 ? skillRoots(settings) : undefined;
  const theirs = flags.target?.flatMap((name) => name === "claude-api" ? [] : RUNTIMES[name].folders);
  const roots = custom ?? ownRoots(workingFolder, theirs);
  const scope = paths.length > 0 ? pathScope(paths, workingFolder) : projectScope(workingFolder, roots);
  const surroundings = custom ?? surroundingsOf(scope.skillFiles, settings);
  const asked = paths.length > 0 ? paths.map((path) => resolve(workingFolder, path)) : [
    ...roots.map(({ path }) => path),
    ...["evals", "tests/evals"].map((name) => join(workingFolder, name)),
  ];
  const { tools: runTools, target: targets, audit } = flags;
  return { scope, options: { surroundings, rules, runTools, targets, audit }, roots, asked };
}

export function refuseEmpty({ paths, settings }: Request, { scope, roots }: Subject): void {
  const { workingFolder, skillsDirs } = settings;
  const mayDoWithoutSkills = paths.length > 0 && scope.datasets.length > 0;
  if (scope.skillFiles.length + scope.problems.length > 0 || mayDoWithoutSkills) return;
  const where = paths.join(", ") || skillsDirs.join(", ") ||
    roots.map(({ path }) => `${routeBetween(workingFolder, path)}/`).join(", ").replace(
      /, (?!.*, )/,
      " or ",
    );
  const [stray] = scope.strays;
  const remedy = stray
    ? `${isZipName(stray) ? "give the path" : "rename or move"} ${
      routeBetween(workingFolder, asArchived(stray))
    }`
    : `give a path to some${paths.length === 0 ? ', such as "."' : ""}`;
  throw new InputError(`No skills found in ${where}. A skill is a folder with a SKILL.md; ${remedy}.`);
}
