/** What Anthropic refuses of an uploaded skill, from its docs and the check in its skill-creator. Not measured. */
import { type Quirk, QUIRKS } from "../../runtimes/quirks.ts";
import { textOf } from "../../skill/document.ts";
import { findField } from "../../skill/front_matter.ts";
import { countCodePoints } from "../positions.ts";
import { SPECIFIED_KEYS } from "../rules/keys.ts";
import { dropped } from "../rules/targets.ts";
import { MAX_COMPATIBILITY_LENGTH } from "../rules/values.ts";
import type { Difference, Subject } from "./difference.ts";
import { REMEDIES } from "./remedies.ts";

export const UPLOAD_TITLE = "The Claude API";
const REFUSED_QUIRKS: Quirk[] = [
  "bom",
  "utf16",
  "text_above",
  "no_front_matter",
  "colon",
  "bad_yaml",
  "lowercase_file",
  "no_name",
  "name_format",
  "number_name",
  "long_name",
  "no_description",
  "list_description",
  "map_description",
  "long_description",
];

const REFUSED_TEXT: [key: string, pattern: RegExp, cause: string, hint: string][] = [
  ["name", /[^ -~]/, "a name that is not ASCII", "Use a to z, digits and hyphens."],
  ["name", /claude|anthropic/i, 'a reserved word, "claude" or "anthropic", in its name', "Rename it."],
  ["description", /[<>]/, "an angle bracket in its description", "Say it in words."],
];

function refusal(at: number, cause: string, hint: string): Difference {
  return { rule: dropped, at, effect: `would refuse a skill with ${cause}.`, hint, brief: "refused" };
}

export function* checkUpload({ document, fields, quirks }: Subject): Generator<Difference> {
  for (const [quirk, at] of quirks) {
    if (REFUSED_QUIRKS.includes(quirk)) yield refusal(at, QUIRKS[quirk], REMEDIES[quirk]);
  }
  for (const [key, pattern, cause, hint] of REFUSED_TEXT) {
    if (pattern.test(textOf(document, key))) yield refusal(findField(fields, key)!.valueStart, cause, hint);
  }
  for (const { key, start } of fields) {
    if (!SPECIFIED_KEYS.includes(key)) {
      yield refusal(start, `the key "${key}"`, "Move it under `metadata`, or leave it out of the upload.");
    } else if (key === "compatibility" && countCodePoints(textOf(document, key)) > MAX_COMPATIBILITY_LENGTH) {
      yield refusal(start, `"${key}" of over ${MAX_COMPATIBILITY_LENGTH} characters`, "Shorten it.");
    }
  }
}
