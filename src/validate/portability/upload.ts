/** Why Anthropic would refuse an uploaded skill. This comes from its docs and its skill-creator, and was not measured. */
import { type Quirk, QUIRKS } from "../../runtimes/quirks.ts";
import { textOf } from "../../skill/document.ts";
import { findField } from "../../skill/front_matter.ts";
import { countCodePoints } from "../positions.ts";
import { MAX_COMPATIBILITY_LENGTH, SPECIFIED_KEYS } from "../rules/front_matter.ts";
import { dropped } from "../rules/targets.ts";
import type { Difference, ExaminedSkill } from "./difference.ts";

export const UPLOAD_TITLE = "The Claude API";
const REFUSED_QUIRKS: Quirk[] = [
  ...["bom", "utf16", "text_above", "no_front_matter", "colon", "bad_yaml", "lowercase_file"] as const,
  ...["no_name", "name_format", "number_name", "long_name"] as const,
  ...["no_description", "list_description", "map_description", "long_description"] as const,
];

/** Each entry says what a key must not hold. Its name is the `subject` of the finding. */
const REFUSED_TEXT: Record<string, [key: string, pattern: RegExp, has: string, hint: string]> = {
  non_ascii: ["name", /[^ -~]/, "a name that is not ASCII", "Use a to z, digits and hyphens."],
  reserved: [
    "name",
    /claude|anthropic/i,
    'a reserved word, "claude" or "anthropic", in its name',
    "Rename it.",
  ],
  bracket: ["description", /[<>]/, "an angle bracket in its description", "Say it in words."],
};

function refusal(at: number, subject: string, has: string, hint: string): Difference {
  return { rule: dropped, at, subject, effect: `would refuse a skill with ${has}.`, hint, brief: "refused" };
}

export function* checkUpload({ document, fields, quirks }: ExaminedSkill): Generator<Difference> {
  for (const [quirk, at] of quirks) {
    if (REFUSED_QUIRKS.includes(quirk)) yield refusal(at, quirk, QUIRKS[quirk].has, QUIRKS[quirk].remedy);
  }
  for (const [subject, [key, pattern, has, hint]] of Object.entries(REFUSED_TEXT)) {
    if (pattern.test(textOf(document, key))) {
      yield refusal(findField(fields, key)!.valueStart, subject, has, hint);
    }
  }
  for (const { key, start } of fields) {
    if (!SPECIFIED_KEYS.includes(key)) {
      yield refusal(
        start,
        key,
        `the key "${key}"`,
        "Move it under `metadata`, or leave it out of the upload.",
      );
    } else if (key === "compatibility" && countCodePoints(textOf(document, key)) > MAX_COMPATIBILITY_LENGTH) {
      yield refusal(start, key, `"${key}" of over ${MAX_COMPATIBILITY_LENGTH} characters`, "Shorten it.");
    }
  }
}
