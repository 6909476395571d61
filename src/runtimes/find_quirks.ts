import { basename, dirname } from "node:path";
import { type DocumentProblem, type SkillDocument, textOf } from "../skill/document.ts";
import { SKILL_FILE } from "../skill/folders.ts";
import { findField } from "../skill/front_matter.ts";
import type { Quirk } from "./quirks.ts";

const [MAX_NAME_LENGTH, MAX_DESCRIPTION_LENGTH] = [64, 1_024];
const NAME = /^[\p{Ll}\p{Lo}\p{M}\p{N}]+(-[\p{Ll}\p{Lo}\p{M}\p{N}]+)*$/u;

/** With the offset at which each shows. */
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

/** What is odd about a SKILL.md, wherever it is installed. */
export function findQuirks(file: string, document: SkillDocument): FoundQuirks {
  const { text, fields, problems, open, close } = document;
  const found: FoundQuirks = new Map();
  const add = (quirk: Quirk | undefined, isSo: unknown = true, at = 0): unknown =>
    quirk && isSo && !found.has(quirk) && found.set(quirk, at);
  add("lowercase_file", basename(file) !== SKILL_FILE);
  add("utf16", document.isUtf16 === true);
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
