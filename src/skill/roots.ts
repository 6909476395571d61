import { join, resolve } from "node:path";
import { foldersUpToRepository } from "../support/paths.ts";
import type { SkillRoot, SkillSource } from "./skill.ts";

const HOME_FOLDERS = [".agents/skills", ".claude/skills"];
const PROJECT_FOLDERS = ["skills", ...HOME_FOLDERS];

function under(base: string | undefined, folders: string[], source: SkillSource): SkillRoot[] {
  return base ? folders.map((folder) => ({ path: join(base, folder), source })) : [];
}

/** The skills of one folder, without those that it inherits. `validate` and `eval` answer for no others. */
export function ownRoots(folder: string, moreFolders: string[] = []): SkillRoot[] {
  return under(folder, [...new Set([...PROJECT_FOLDERS, ...moreFolders])], "project");
}

/** Those of the folders above it in its repository, nearest first. A home folder kept in git is no project. */
export function inheritedRoots(folder: string, homeFolder?: string): SkillRoot[] {
  const home = homeFolder && resolve(homeFolder);
  return foldersUpToRepository(folder).slice(1).filter((above) => above !== home).flatMap((above) =>
    ownRoots(above)
  );
}

/** Where skills are looked for, strongest first. The folders need not exist. */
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
