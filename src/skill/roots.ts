/** The folders around skills: those that are searched for them, and the plugins that they come in. */
import { basename, dirname, join, resolve } from "node:path";
import { orNothing } from "../support/errors.ts";
import { isInside, statOrNothing, textOrNothing } from "../support/files.ts";
import { isRecord, parseJson } from "../support/json.ts";
import { LIMITS } from "../support/limits.ts";
import { foldersUpToRepository, realPathOrNothing } from "../support/paths.ts";
import { readFolder, SKILL_FILE } from "./files.ts";
import type { Skill, SkillRoot, SkillSource } from "./skill.ts";

const HOME_FOLDERS = [".agents/skills", ".claude/skills"];
const MARKETPLACES = [
  ".claude-plugin/marketplace.json",
  ".github/plugin/marketplace.json",
  "marketplace.json",
];
const PROJECT_FOLDERS = ["skills", ...HOME_FOLDERS];

function under(base: string | undefined, folders: string[], source: SkillSource): SkillRoot[] {
  return base ? folders.map((folder) => ({ path: join(base, folder), source })) : [];
}

/** A plugin of a marketplace repository, and the folders that hold its skills. */
interface Plugin {
  folder: string;
  skills: string[];
}

/** The plugins that a repository's marketplace file lists within it, and those in its `plugins` folder. */
export function pluginsIn(repository: string): Plugin[] {
  const listed = MARKETPLACES.flatMap((name) => {
    const market = parseJson(textOrNothing(join(repository, name), LIMITS.sourceBytes) ?? "{}");
    return isRecord(market) && Array.isArray(market.plugins) ? market.plugins.filter(isRecord) : [];
  });
  const entries = orNothing(() => readFolder(join(repository, "plugins"), "")) ?? [];
  const laidOut = entries.map(({ name }) => ({ source: `plugins/${name}`, skills: [] }));
  return [...listed, ...laidOut].flatMap(({ source, skills = [] }) => {
    if (typeof source !== "string") return [];
    const folder = resolve(repository, source);
    const own = folder !== resolve(repository) && statOrNothing(join(folder, SKILL_FILE)) ? "." : "skills";
    const found = [own, skills].flat().flatMap((path) =>
      typeof path === "string" ? resolve(folder, path) : []
    )
      .filter((path) => isInside(repository, path) && statOrNothing(path)?.isDirectory);
    const isPlugin = found.length > 0 || statOrNothing(join(folder, ".claude-plugin"));
    return isPlugin && isInside(repository, folder) ? { folder, skills: found } : [];
  });
}

/** The skills of one folder and its plugins, without those that it inherits. `validate` and `eval` check no others. */
export function ownRoots(folder: string, moreFolders: string[] = []): SkillRoot[] {
  const usual = [...PROJECT_FOLDERS, ...moreFolders].map((name) => join(folder, name));
  const paths = new Set([...usual, ...pluginsIn(folder).flatMap(({ skills }) => skills)]);
  return [...paths].map((path) => ({ path, source: "project" }));
}

/** The skills of the folders above it in its repository, nearest first. A home folder that is kept in git does not count. */
export function inheritedRoots(folder: string, homeFolder?: string): SkillRoot[] {
  const home = homeFolder && resolve(homeFolder);
  const parents = foldersUpToRepository(folder).slice(1).filter((parent) => parent !== home);
  return parents.flatMap((parent) => ownRoots(parent));
}

/** Where skills are looked for, in order of precedence. The folders need not exist. */
export function defaultRoots(
  { workingFolder, homeFolder, bundledFolder }: {
    workingFolder: string;
    homeFolder?: string;
    bundledFolder?: string;
  },
): SkillRoot[] {
  return [
    ...ownRoots(workingFolder),
    ...inheritedRoots(workingFolder, homeFolder),
    ...under(homeFolder, HOME_FOLDERS, "home"),
    ...under(bundledFolder, ["."], "bundled"),
  ];
}

export const PLUGIN_ROOT = "${CLAUDE_PLUGIN_ROOT}";
const MAX_LEVELS = 4;

/** The folder of the plugin that a skill came in, or the skill's own folder if it is not in a plugin. */
export function pluginRootOf({ folder }: Pick<Skill, "folder">): string {
  const above = [realPathOrNothing(folder) ?? folder];
  while (above.length <= MAX_LEVELS) above.push(dirname(above.at(-1)!));
  const [, parent = "", grandparent = ""] = above;
  // A plugin with no manifest is recognised by its `skills` folder. Hidden folders such as ~/.claude do not count.
  const isLaidOut = basename(parent) === "skills" && !basename(grandparent).startsWith(".");
  const declared = above.find((path) => statOrNothing(join(path, ".claude-plugin", "plugin.json")));
  return declared ?? (isLaidOut ? grandparent : folder);
}
