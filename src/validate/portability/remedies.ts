import type { Quirk } from "../../runtimes/quirks.ts";

const FLATTEN = "Put its folder, or a link to it, directly in the skills folder.";

export const REMEDIES: Record<Quirk, string> = {
  bom: 'Save it as "UTF-8", not "UTF-8 with BOM".',
  crlf: "Save it with LF line ends.",
  cr: "Save it with LF line ends.",
  utf16: "Save it as UTF-8.",
  text_above: "Make `---` the first line.",
  no_front_matter: "Put `name` and `description` between two `---` lines.",
  colon: "Put the value in quotes.",
  bad_yaml: "Check the quotes, the brackets and the indentation.",
  duplicate_key: "Keep one of the two.",
  no_name: "Add a `name`.",
  name_differs: "Rename one to match the other.",
  name_format: "Use lower-case letters, digits and hyphens.",
  number_name: "Put the name in quotes.",
  long_name: "Shorten it.",
  no_description: "Add a `description`.",
  list_description: "Put the description in quotes.",
  map_description: "Put the description in quotes, on the line of its key.",
  long_description: "Shorten it.",
  bad_metadata: "Put indented `key: value` lines under it.",
  lowercase_file: "Rename it to SKILL.md.",
  nested: FLATTEN,
  deep: FLATTEN,
  inside_skill: FLATTEN,
  hidden_folder: "Rename the folder.",
  linked_folder: "Copy the folder.",
  linked_file: "Link the whole folder, or copy the file.",
};
