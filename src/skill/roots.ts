import { join } from "node:path";
import type { SkillRoot, SkillSource } from "./skill.ts";

const HOME_FOLDERS = [".agents/skills", ".claude/skills"];
const PROJECT_FOLDERS = ["skills", ...HOME_FOLDERS];

/** Where skills are looked for, strongest first. The folders need not exist. */
export function defaultRoots(
  { workingFolder, homeFolder, bundledFolder }: {
    workingFolder: string;
    homeFolder?: string;
    bundledFolder?: string;
  },
): SkillRoot[] {
  const under = (base: string | undefined, folders: string[], source: SkillSource): SkillRoot[] =>
    base ? folders.map((folder) => ({ path: join(base, folder), source })) : [];
  return [
    ...under(workingFolder, PROJECT_FOLDERS, "project"),
    ...under(homeFolder, HOME_FOLDERS, "home"),
    ...under(bundledFolder, ["."], "bundled"),
  ];
}
