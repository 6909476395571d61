/** The folders around skills: those that are searched for them, and the plugin that one came in. */
import { basename, dirname, join, resolve } from "node:path";
import { statOrNothing } from "../support/files.ts";
import { foldersUpToRepository, realPathOrNothing } from "../support/paths.ts";
import type { Skill, SkillRoot, SkillSource } from "./skill.ts";

const HOME_FOLDERS = [".agents/skills", ".claude/skills"];
const PROJECT_FOLDERS = ["skills", ...HOME_FOLDERS];

function under(base: string | undefined, folders: string[], source: SkillSource): SkillRoot[] {
  return base ? folders.map((folder) => ({ path: join(base, folder), source })) : [];
}

/** The skills of one folder, without those that it inherits. `validate` and `eval` check no others. */
export function ownRoots(folder: string, moreFolders: string[] = []): SkillRoot[] {
  return under(folder, [...new Set([...PROJECT_FOLDERS, ...moreFolders])], "project");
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
