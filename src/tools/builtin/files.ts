/** The tools that read, write and edit the user's files, and those that read a skill's files. */
import { Buffer } from "node:buffer";
import { relative, sep } from "node:path";
import { Type } from "@sinclair/typebox";
import type { Skill, SkillRegistry } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { formatBytes, statOrNothing } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { realPath } from "../../support/paths.ts";
import { didYouMean } from "../../support/text.ts";
import { requireFile, requireFolder, writeText } from "../files/access.ts";
import { applyEdit, nameLines } from "../files/edit.ts";
import { filePage, listPage, OFFSET } from "../files/pages.ts";
import type { FilePolicy } from "../policy/files.ts";
import { type CallContext, defineTool, type Tool } from "../tool.ts";

export function fileTools(files: FilePolicy, registry: () => SkillRegistry): Tool[] {
  return [
    defineTool({
      name: "read_file",
      description: "Read one of the user's text files. Paths start at the working folder.",
      parameters: Type.Object({
        path: Type.String(),
        start_line: Type.Optional(Type.Integer({ minimum: 0, description: "The first line is 1" })),
        line_count: Type.Optional(Type.Integer({ minimum: 1 })),
        offset: OFFSET,
      }),
      readOnly: true,
      async run({ path, ...part }, context) {
        const real = await files.readable(path, context.signal);
        const text = await filePage(real, path, part, context);
        noteRead(context, files.skillHolding(real), real, text);
        return text;
      },
    }),
    defineTool({
      name: "write_file",
      description: "Create a text file, or replace all of its content. Use only when a file is wanted.",
      parameters: Type.Object({ path: Type.String({ minLength: 1 }), content: Type.String() }),
      async run({ path, content }, { signal }) {
        writeText(await files.writable(path, content, signal), path, content);
        return `Wrote ${formatBytes(Buffer.byteLength(content))} to ${path}.`;
      },
    }),
    defineTool({
      name: "edit_file",
      description: "Change a part of a file that you have read: replace old_text with new_text.",
      parameters: Type.Object({
        path: Type.String({ minLength: 1 }),
        old_text: Type.String({ minLength: 1, description: "Copied exactly from the file" }),
        new_text: Type.String(),
        replace_all: Type.Optional(Type.Boolean()),
      }),
      async run({ path, ...edit }, { signal }) {
        const real = await files.readable(path, signal);
        requireFile(real, path, LIMITS.wholeFileBytes);
        const original = Deno.readFileSync(real);
        const { before, after, bytes, lines } = applyEdit(original, path, edit);
        await files.writable(path, after, signal, before);
        writeText(real, path, bytes, () => {
          const conflict = `${path} was changed by someone else meanwhile, so it was left. Read it again.`;
          if (Buffer.compare(original, Deno.readFileSync(real)) !== 0) throw new InputError(conflict);
        });
        return `Edited ${path} at ${nameLines(lines)}.`;
      },
    }),
    defineTool({
      name: "read_skill_file",
      description: "Read a file that belongs to a skill, such as a reference that its instructions name.",
      parameters: Type.Object({ skill_name: Type.String(), file_path: Type.String(), offset: OFFSET }),
      readOnly: true,
      async run({ skill_name, file_path, offset }, context) {
        const skill = registry().get(skill_name);
        const real = findSkillFile(files, skill, file_path);
        const text = await filePage(real, file_path, { offset }, context);
        noteRead(context, skill, real, text);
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

export function relativeToSkill(skill: Skill, real: string): string {
  return relative(realPath(skill.folder), real).replaceAll(sep, "/");
}

export function noteRead(context: CallContext, skill: Skill | undefined, real: string, text: string): void {
  if (skill) context.onSkillFileRead?.(skill, relativeToSkill(skill, real), text);
}

/** The real path of a skill's file. Models often omit the folder, so an unambiguous file name is accepted too. */
export function findSkillFile(files: FilePolicy, skill: Skill, path: string): string {
  const real = files.inSkill(skill, path);
  if (statOrNothing(real)) return real;
  const known = files.filesOf(skill);
  const [only, another] = known.filter((file) => file.endsWith(`/${path}`));
  if (only && !another) return files.inSkill(skill, only);
  const listing = known.length > 0 ? `Its files: ${known.slice(0, 30).join(", ")}` : "It has no other files.";
  throw new InputError(`The skill ${skill.name} has no file ${path}.${didYouMean(path, known)} ${listing}`);
}
