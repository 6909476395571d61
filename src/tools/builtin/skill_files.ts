import { relative, sep } from "node:path";
import { Type } from "@sinclair/typebox";
import type { Skill, SkillRegistry } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { statOrNothing } from "../../support/files.ts";
import { didYouMean } from "../../support/nearest.ts";
import { requireFolder } from "../file_access.ts";
import type { FilePolicy } from "../policy/file_policy.ts";
import { realPath } from "../policy/paths.ts";
import type { Tool } from "../tool.ts";
import { defineTool } from "./define.ts";
import { filePage, listPage, OFFSET } from "./pages.ts";

export function relativeToSkill(skill: Skill, real: string): string {
  return relative(realPath(skill.folder), real).replaceAll(sep, "/");
}

/** The real path of a skill's file. Models often drop the folder, so a bare name that fits one file is taken. */
export function findSkillFile(files: FilePolicy, skill: Skill, path: string): string {
  const real = files.inSkill(skill, path);
  if (statOrNothing(real)) return real;
  const known = files.filesOf(skill);
  const [only, another] = known.filter((file) => file.endsWith(`/${path}`));
  if (only && !another) return files.inSkill(skill, only);
  const listing = known.length > 0 ? `Its files: ${known.slice(0, 30).join(", ")}` : "It has no other files.";
  throw new InputError(`The skill ${skill.name} has no file ${path}.${didYouMean(path, known)} ${listing}`);
}

export function skillFileTools(files: FilePolicy, registry: () => SkillRegistry): Tool[] {
  return [
    defineTool({
      name: "read_skill_file",
      description: "Read a file that belongs to a skill, such as a reference that its instructions name.",
      parameters: Type.Object({ skill_name: Type.String(), file_path: Type.String(), offset: OFFSET }),
      readOnly: true,
      async run({ skill_name, file_path, offset }, context) {
        const skill = registry().get(skill_name);
        const real = findSkillFile(files, skill, file_path);
        const text = await filePage(real, file_path, { offset }, context);
        context.onSkillFileRead?.(skill, relativeToSkill(skill, real), text);
        return text;
      },
    }),
    defineTool({
      name: "list_skill_files",
      description: "List the files that belong to a skill.",
      parameters: Type.Object({
        skill_name: Type.String(),
        directory: Type.Optional(Type.String()),
        offset: OFFSET,
      }),
      readOnly: true,
      run({ skill_name, directory = ".", offset = 0 }) {
        const skill = registry().get(skill_name);
        const folder = files.inSkill(skill, directory);
        requireFolder(folder, `${directory} in the skill ${skill.name}`);
        return listPage(files.filesOf(skill, relativeToSkill(skill, folder) || undefined), offset, String);
      },
    }),
  ];
}
