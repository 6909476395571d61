/** The oddities for which some runtimes leave a skill out, and how to find them in a SKILL.md. */
import { basename, dirname } from "node:path";
import { type DocumentProblem, type SkillDocument, textOf } from "../skill/document.ts";
import { SKILL_FILE } from "../skill/files.ts";
import { findField } from "../skill/front_matter.ts";

const FLATTEN = "Put its folder, or a link to it, directly in the skills folder.";

/** `has` completes "a skill with …". */
export const QUIRKS = {
  bom: { has: "a byte order mark", remedy: 'Save it as "UTF-8", not "UTF-8 with BOM".' },
  crlf: { has: "CRLF line ends", remedy: "Save it with LF line ends." },
  cr: { has: "CR line ends", remedy: "Save it with LF line ends." },
  utf16: { has: "its SKILL.md in UTF-16", remedy: "Save it as UTF-8." },
  text_above: { has: "a line above its front matter", remedy: "Make `---` the first line." },
  no_front_matter: {
    has: "no front matter, or no end to it",
    remedy: "Put `name` and `description` between two `---` lines.",
  },
  colon: { has: "an unquoted colon in a value", remedy: "Put the value in quotes." },
  bad_yaml: {
    has: "front matter that is not YAML",
    remedy: "Check the quotes, the brackets and the indentation.",
  },
  duplicate_key: { has: "a key given twice", remedy: "Keep one of the two." },
  no_name: { has: "no name", remedy: "Add a `name`." },
  name_differs: { has: "a name unlike its folder's", remedy: "Rename one to match the other." },
  name_format: {
    has: "a name that is not lower-case words and hyphens",
    remedy: "Use lower-case letters, digits and hyphens.",
  },
  number_name: { has: "a name that YAML does not read as text", remedy: "Put the name in quotes." },
  long_name: { has: "a name of over 64 characters", remedy: "Shorten it." },
  no_description: { has: "no description", remedy: "Add a `description`." },
  list_description: {
    has: "a description that YAML reads as a list",
    remedy: "Put the description in quotes.",
  },
  map_description: {
    has: "a description that YAML reads as a map or a number",
    remedy: "Put the description in quotes, on the line of its key.",
  },
  long_description: { has: "a description of over 1,024 characters", remedy: "Shorten it." },
  bad_metadata: { has: "`metadata` that is not a map", remedy: "Put indented `key: value` lines under it." },
  lowercase_file: { has: "a file name in other case than SKILL.md", remedy: "Rename it to SKILL.md." },
  nested: { has: "its folder in a subfolder of the skills folder", remedy: FLATTEN },
  deep: { has: "its folder seven or more levels down", remedy: FLATTEN },
  inside_skill: { has: "its folder inside another skill", remedy: FLATTEN },
  hidden_folder: { has: "a folder whose name starts with a dot", remedy: "Rename the folder." },
  linked_folder: { has: "a link for its folder", remedy: "Copy the folder." },
  linked_file: { has: "a link for its SKILL.md", remedy: "Link the whole folder, or copy the file." },
} as const;
export type Quirk = keyof typeof QUIRKS;

const [MAX_NAME_LENGTH, MAX_DESCRIPTION_LENGTH] = [64, 1_024];
const NAME = /^[\p{Ll}\p{Lo}\p{M}\p{N}]+(-[\p{Ll}\p{Lo}\p{M}\p{N}]+)*$/u;

/** Each quirk, with its offset in the file. */
export type FoundQuirks = Map<Quirk, number>;

function quirkOf({ kind, offset }: DocumentProblem, { fields = [] }: SkillDocument): Quirk | undefined {
  if (kind === "no-front-matter" || kind === "unclosed-front-matter") return "no_front_matter";
  if (kind === "text-above-front-matter") return "text_above";
  if (kind === "duplicate-key") return "duplicate_key";
  if (kind !== "invalid-yaml") return undefined;
  const field = fields.findLast(({ start }) => start <= offset);
  const isColon = field?.style === "recovered" && /^[\p{L}\p{N}].*: .*$/u.test(field.value as string);
  return isColon ? "colon" : "bad_yaml";
}

/** The quirks that do not depend on where the skill is installed. */
export function findQuirks(file: string, document: SkillDocument): FoundQuirks {
  const { text, fields, problems, open, close } = document;
  const found: FoundQuirks = new Map();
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
  const [name, description] = [textOf(document, "name").normalize("NFKC"), textOf(document, "description")];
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
