/** The oddities for which some runtimes leave a skill out, and how to find them in a SKILL.md. */
import { basename, dirname } from "node:path";
import { type DocumentProblem, type SkillDocument, textOf } from "../skill/document.ts";
import { SKILL_FILE } from "../skill/files.ts";
import { findField } from "../skill/front_matter.ts";

const FLATTEN = "Put its folder, or a link to it, directly in the skills folder.";
const ENCLOSE = "Put `name` and `description` between two `---` lines.";
const QUOTE_ON_ITS_LINE = "Put the description in quotes, on the line of its key.";

/** Each entry completes "a skill with …" and gives a remedy. Old baselines match on the first, so keep its wording. */
export const QUIRKS = {
  bom: ["a byte order mark", 'Save it as "UTF-8", not "UTF-8 with BOM".'],
  crlf: ["CRLF line ends", "Save it with LF line ends."],
  cr: ["CR line ends", "Save it with LF line ends."],
  utf16: ["its SKILL.md in UTF-16", "Save it as UTF-8."],
  text_above: ["a line above its front matter", "Make `---` the first line."],
  no_front_matter: ["no front matter, or no end to it", ENCLOSE],
  colon: ["an unquoted colon in a value", "Put the value in quotes."],
  bad_yaml: ["front matter that is not YAML", "Check the quotes, the brackets and the indentation."],
  duplicate_key: ["a key given twice", "Keep one of the two."],
  no_name: ["no name", "Add a `name`."],
  name_differs: ["a name unlike its folder's", "Rename one to match the other."],
  name_format: [
    "a name that is not lower-case words and hyphens",
    "Use lower-case letters, digits and hyphens.",
  ],
  number_name: ["a name that YAML does not read as text", "Put the name in quotes."],
  long_name: ["a name of over 64 characters", "Shorten it."],
  no_description: ["no description", "Add a `description`."],
  list_description: ["a description that YAML reads as a list", "Put the description in quotes."],
  map_description: ["a description that YAML reads as a map or a number", QUOTE_ON_ITS_LINE],
  long_description: ["a description of over 1,024 characters", "Shorten it."],
  bad_metadata: ["`metadata` that is not a map", "Put indented `key: value` lines under it."],
  lowercase_file: ["a file name in other case than SKILL.md", "Rename it to SKILL.md."],
  nested: ["its folder in a subfolder of the skills folder", FLATTEN],
  deep: ["its folder seven or more levels down", FLATTEN],
  inside_skill: ["its folder inside another skill", FLATTEN],
  hidden_folder: ["a folder whose name starts with a dot", "Rename the folder."],
  linked_folder: ["a link for its folder", "Copy the folder."],
  linked_file: ["a link for its SKILL.md", "Link the whole folder, or copy the file."],
} satisfies Record<string, [has: string, remedy: string]>;
export type Quirk = keyof typeof QUIRKS;

const MAX_NAME_LENGTH = 64;
const MAX_DESCRIPTION_LENGTH = 1_024;
const NAME = /^[\p{Ll}\p{Lo}\p{M}\p{N}]+(-[\p{Ll}\p{Lo}\p{M}\p{N}]+)*$/u;

function quirkOf({ kind, offset }: DocumentProblem, { fields = [] }: SkillDocument): Quirk | undefined {
  if (kind === "no-front-matter" || kind === "unclosed-front-matter") return "no_front_matter";
  if (kind === "text-above-front-matter") return "text_above";
  if (kind === "duplicate-key") return "duplicate_key";
  if (kind !== "invalid-yaml") return undefined;
  const field = fields.findLast(({ start }) => start <= offset);
  const isColon = field?.style === "recovered" && /^[\p{L}\p{N}].*: .*$/u.test(field.value as string);
  return isColon ? "colon" : "bad_yaml";
}

/** The quirks that do not depend on where the skill is installed, each with its offset in the file. */
export function findQuirks(file: string, document: SkillDocument): Map<Quirk, number> {
  const { text, fields, problems, open, close } = document;
  const found = new Map<Quirk, number>();
  function add(quirk: Quirk | undefined, applies: boolean | undefined, at = 0): void {
    if (quirk && applies && !found.has(quirk)) found.set(quirk, at);
  }
  add("lowercase_file", basename(file) !== SKILL_FILE);
  add("utf16", document.isUtf16);
  add("bom", document.hasByteOrderMark);
  add("crlf", text.slice(0, close).includes("\r\n"));
  add("cr", /\r(?!\n)/.test(text.slice(0, close)));
  for (const problem of problems) add(quirkOf(problem, document), true, problem.offset);
  if (!fields) return found;

  const at = (key: string): number => findField(fields, key)?.valueStart ?? open;
  const typeOf = (key: string): string => findField(fields, key)?.type ?? "null";
  const name = textOf(document, "name").normalize("NFKC");
  const description = textOf(document, "description");
  add("no_name", name === "", at("name"));
  add("name_differs", name !== "" && name !== basename(dirname(file)).normalize("NFKC"), at("name"));
  add("name_format", name !== "" && !NAME.test(name), at("name"));
  add("number_name", name !== "" && typeOf("name") !== "string", at("name"));
  add("long_name", [...name].length > MAX_NAME_LENGTH, at("name"));
  add("no_description", description === "", at("description"));
  const notText = typeOf("description") === "list" ? "list_description" : "map_description";
  add(notText, description !== "" && typeOf("description") !== "string", at("description"));
  add("long_description", [...description].length > MAX_DESCRIPTION_LENGTH, at("description"));
  add("bad_metadata", !["map", "null"].includes(typeOf("metadata")), at("metadata"));
  return found;
}
