import { Buffer } from "node:buffer";
import { join } from "node:path";
import { Type } from "@sinclair/typebox";
import { formatBytes, statOrNothing } from "../../support/files.ts";
import { requireFolder, sortedEntries, writeText } from "../file_access.ts";
import type { FilePolicy } from "../policy/file_policy.ts";
import type { Tool } from "../tool.ts";
import { defineTool } from "./define.ts";
import { filePage, listPage, OFFSET } from "./pages.ts";
import { relativeToSkill } from "./skill_files.ts";

export function fileTools(files: FilePolicy): Tool[] {
  return [
    defineTool({
      name: "read_file",
      description: "Read one of the user's text files. Paths start at the working folder.",
      parameters: Type.Object({ path: Type.String(), offset: OFFSET }),
      readOnly: true,
      async run({ path, offset }, { signal, onSkillFileRead }) {
        const real = await files.readable(path, signal);
        const text = filePage(real, path, offset);
        const skill = files.skillHolding(real);
        if (skill) onSkillFileRead?.(skill, relativeToSkill(skill, real), text);
        return text;
      },
    }),
    defineTool({
      name: "list_files",
      description: "List one of the user's folders; by default the working folder.",
      parameters: Type.Object({ path: Type.Optional(Type.String()), offset: OFFSET }),
      readOnly: true,
      async run({ path = ".", offset = 0 }, { signal }) {
        const folder = await files.readable(path, signal);
        requireFolder(folder, path);
        const entries = sortedEntries(folder).filter(({ name }) => !files.isWithheld(join(folder, name)));
        return listPage(entries, offset, ({ name, isDirectory, isSymlink }) => {
          if (isDirectory) return `${name}/`;
          return `${name} (${
            isSymlink ? "link" : formatBytes(statOrNothing(join(folder, name))?.size ?? 0)
          })`;
        });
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
  ];
}
