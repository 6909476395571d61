/** The rules for the types and lengths of front-matter values. */
import { LIST_EXTENSIONS } from "../../skill/extensions.ts";
import { childrenOf, type Field, findField } from "../../skill/front_matter.ts";
import { asStringField, lineRangeOf, quoteField } from "../edits.ts";
import { countCodePoints } from "../positions.ts";
import { defineRule, type Problem, type Rule, type RuleGroup } from "../rule.ts";

export const MAX_COMPATIBILITY_LENGTH = 500;
const REQUIRED_KEYS = ["name", "description"];
const TEXT_KEYS = [...REQUIRED_KEYS, "license", "compatibility", "allowed-tools"];

const fieldType = defineRule("field-type", "warning", {
  summary: "A key of the specification is not a string.",
  explanation: "`name`, `description`, `license`, `compatibility` and `allowed-tools` are strings. " +
    "YAML reads `1040` as a number and `[draft]` as a list, and runtimes that check types reject those.",
  fix: "Quotes a number or a boolean.",
});

const metadataType = defineRule("metadata-type", "warning", {
  summary: "`metadata` is not a map from keys to strings.",
  explanation: "Other readers turn `version: 1.10` into 1.1, and some reject lists and nested maps. " +
    'Write a list as one string: `tags: "pdf, forms"`.',
  fix: `Quotes numbers and booleans, and joins a list under ${
    LIST_EXTENSIONS.map((key) => `\`${key}\``).join(", ")
  }.`,
});

const compatibilityLength = defineRule("compatibility-length", "warning", {
  summary: `\`compatibility\` is empty or over ${MAX_COMPATIBILITY_LENGTH} characters.`,
  explanation:
    "The specification keeps it to a short statement of what the skill needs. Most skills need none.",
});

function notText(rule: Rule, key: string, field: Field): Problem {
  const place = { rule, at: field.start, end: field.valueEnd };
  if (field.type === "null") {
    return { ...place, subject: key, message: `"${key}" has no value.`, hint: "Give it one, or remove it." };
  }
  const message = `"${key}" is a ${field.type}, not a string.`;
  const problem = { ...place, subject: `${key}, ${field.type}`, message };
  if (field.type === "map") {
    return { ...problem, hint: "Put the value in quotes, or give each part a key of its own." };
  }
  if (field.type !== "list") {
    return { ...problem, hint: `Quote it: "${field.value}".`, edits: quoteField(field) };
  }
  if (REQUIRED_KEYS.includes(field.key)) return { ...problem, hint: "Put the text in quotes." };
  const separator = field.key === "allowed-tools" ? "spaces" : "commas";
  return { ...problem, hint: `Write one quoted string, with ${separator} between the items.` };
}

function* checkMetadata(text: string, metadata: Field): Generator<Problem> {
  if (metadata.type !== "map" && metadata.type !== "null") {
    const message = `"metadata" is a ${metadata.type}, not a map.`;
    const hint = "Put indented `key: value` lines under it.";
    const subject = `metadata, ${metadata.type}`;
    yield { rule: metadataType, at: metadata.start, end: metadata.valueEnd, subject, message, hint };
  }
  for (const field of childrenOf(metadata)) {
    if (field.type === "string") continue;
    const problem = notText(metadataType, `metadata.${field.key}`, field);
    if (field.type === "list" && LIST_EXTENSIONS.includes(field.key)) {
      const lines = lineRangeOf(text, field);
      const joined = asStringField(text, field, text.slice(lines.start, field.start));
      if (joined) problem.edits = [{ ...lines, text: joined }];
    }
    yield problem;
  }
}

export const values: RuleGroup = {
  title: "Values",
  rules: [fieldType, metadataType, compatibilityLength],
  *checkDocument({ document, fields }) {
    for (const field of fields) {
      if (field.key === "metadata") yield* checkMetadata(document.text, field);
      const isMissing = field.type === "null" && REQUIRED_KEYS.includes(field.key);
      if (TEXT_KEYS.includes(field.key) && field.type !== "string" && !isMissing) {
        yield notText(fieldType, field.key, field);
      }
    }
    const compatibility = findField(fields, "compatibility");
    if (compatibility?.type !== "string") return;
    const length = countCodePoints((compatibility.value as string).trim());
    if (length === 0 || length > MAX_COMPATIBILITY_LENGTH) {
      const message = `"compatibility" has ${length} characters; it takes 1 to ${MAX_COMPATIBILITY_LENGTH}.`;
      const hint = length === 0 ? "Remove the key." : "Move the details to the body.";
      const { valueStart: at, valueEnd: end } = compatibility;
      yield { rule: compatibilityLength, at, end, message, hint };
    }
  },
};
