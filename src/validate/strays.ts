import { basename, join } from "node:path";
import { readDocument, textOf } from "../skill/document.ts";

/** Windows editors add `.txt` and hide it. */
const NEARLY_SKILL_FILE = /^skills?(\.(md|mdx|markdown|txt))*$/i;

/** The files in a folder with no SKILL.md that were meant to be a skill, going by their name and front matter. */
export function straysIn(folder: string, entries: Deno.DirEntry[]): string[] {
  const holdsSkills = basename(folder) === "skills";
  return entries
    .filter(({ name, isFile }) =>
      isFile && (NEARLY_SKILL_FILE.test(name) || (holdsSkills && name.endsWith(".md")))
    )
    .map(({ name }) => join(folder, name))
    .filter((file) => {
      const document = readDocument(file);
      return textOf(document, "name") !== "" && textOf(document, "description") !== "";
    });
}
