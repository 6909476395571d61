import { Buffer } from "node:buffer";
import { Type } from "@sinclair/typebox";
import { InputError } from "../../support/errors.ts";
import { formatBytes } from "../../support/files.ts";
import { requireFile, writeText } from "../file_access.ts";
import { applyEdit, nameLines } from "../files/edit.ts";
import { LIMITS } from "../limits.ts";
import type { FilePolicy } from "../policy/file_policy.ts";
import type { Tool } from "../tool.ts";
import { defineTool } from "./define.ts";
import { filePage, OFFSET } from "./pages.ts";
import { relativeToSkill } from "./skill_files.ts";

export function fileTools(files: FilePolicy): Tool[] {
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
        const skill = files.skillHolding(real);
        if (skill) context.onSkillFileRead?.(skill, relativeToSkill(skill, real), text);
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
          if (Buffer.compare(original, Deno.readFileSync(real)) === 0) return;
          throw new InputError(
            `${path} was changed by someone else meanwhile, so it was left. Read it again.`,
          );
        });
        return `Edited ${path} at ${nameLines(lines)}.`;
      },
    }),
  ];
}
