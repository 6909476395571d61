/** The rules for the types of front-matter values, and for keys that the specification does not have. */
import { distance } from "fastest-levenshtein";
import { CODEX_SETTINGS, keysOf, RUNTIMES } from "../../runtimes/table.ts";
import { childrenOf, type Field, findField } from "../../skill/front_matter.ts";
import { findExtension, LIST_EXTENSIONS, listItems, TEXT_EXTENSIONS } from "../../skill/load.ts";
import { listed } from "../../support/numbers.ts";
import { nearest } from "../../support/text.ts";
import { asStringField, indented, lineRangeOf, quoteField, startOfComments } from "../edits.ts";
import { afterLine, countCodePoints, lineEndOf, startOfLine } from "../positions.ts";
import { defineRule, type Problem, type Rule, type RuleGroup, type SkillFile } from "../rule.ts";

export const MAX_COMPATIBILITY_LENGTH = 500;
const REQUIRED_KEYS = ["name", "description"];
const TEXT_KEYS = [...REQUIRED_KEYS, "license", "compatibility", "allowed-tools"];
export const SPECIFIED_KEYS = [...TEXT_KEYS, "metadata"];
export const EXTENSIONS = [...TEXT_EXTENSIONS, ...LIST_EXTENSIONS];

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
  fix: `Quotes numbers and booleans, and joins a list under \`${LIST_EXTENSIONS.join("`, `")}\`.`,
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
    yield { ...notText(metadataType, "metadata", metadata), message, hint, edits: undefined };
  }
  for (const field of childrenOf(metadata).filter(({ type }) => type !== "string")) {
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

/** The keys outside the specification that each runtime reads. */
const READERS: Record<string, string[]> = {
  ...Object.fromEntries(Object.values(RUNTIMES).map((runtime) => [runtime.title, keysOf(runtime)])),
  "VS Code": ["disable-model-invocation", "user-invocable", "argument-hint"],
  "OpenClaw": ["homepage", "command-dispatch", "command-tool", "command-arg-mode"],
  "OpenHands": ["triggers"],
  "this agent": ["when_to_use", "disable-model-invocation", "user-invocable", "context"],
};
/** Codex's settings file is listed among its keys, but it is not a front-matter key. */
const KNOWN = [...SPECIFIED_KEYS, ...Object.values(READERS).flat(), ...EXTENSIONS]
  .filter((key) => key !== CODEX_SETTINGS);
/**
 * Any key is allowed under `metadata`, so only misspellings of these are reported there. They change what loads,
 * and they are so long that a near miss is no accident.
 */
const COSTLY_TO_MISSPELL = ["requires_skills", "when_to_use", "disable-model-invocation", "user-invocable"];

const extensionKey = defineRule("extension-key", "warning", {
  summary: "A key such as `version` or `tags` stands at the top level, not under `metadata`.",
  explanation:
    "It works here in both places. Validators that follow the specification reject it at the top level.",
  fix: "Moves it under `metadata` as a string, with its comments.",
});

const runtimeKey = defineRule("runtime-key", "warning", {
  summary: "A key is not in the specification, but a known runtime reads it.",
  explanation:
    "The finding names the runtime. If you write for it, list the key under `allowed_keys` in agent-validate.yaml. `--fix` leaves " +
    "such keys alone, because they would stop working under `metadata`.",
});

const unknownKey = defineRule("unknown-key", "warning", {
  summary: "No known runtime reads a key.",
  explanation: "It is either a misspelling, for which the finding suggests the key that was meant, " +
    "or your own data, which belongs under `metadata`. There, only a near miss of a key that changes what loads, " +
    "such as `requires-skills`, is reported.",
});

function moveUnderMetadata({ document: { text, close }, fields }: SkillFile, field: Field) {
  // Capitalised names, as in `tools: Read, Bash`, are another runtime's tools and not ours to move.
  if (field.key === "tools" && listItems(field.value).some((tool) => !/^[a-z]+_[a-z_]+$/.test(tool))) return;
  const metadata = findField(fields, "metadata");
  const [first] = childrenOf(metadata);
  const indent = first ? text.slice(startOfLine(text, first.start), first.start) : "  ";
  const canTakeKeys = !metadata || metadata.type === "null" || (first && indent.trim() === "");
  const moved = canTakeKeys ? asStringField(text, field, indent) : undefined;
  if (!moved) return undefined;
  const at = metadata ? afterLine(text, metadata.valueEnd) : close;
  const heading = metadata ? "" : `metadata:${lineEndOf(moved)}`;
  const start = startOfComments(text, fields, field);
  const lines = lineRangeOf(text, field);
  const comments = indented(text.slice(start, lines.start), indent);
  return [{ start, end: lines.end, text: "" }, { start: at, end: at, text: heading + comments + moved }];
}

function checkKey(skill: SkillFile, field: Field): Problem {
  const { key } = field;
  const place = { at: field.start, end: field.valueEnd, subject: key };
  if (EXTENSIONS.includes(key)) {
    const message = `"${key}" is not a top-level key of the specification.`;
    const twin = findField(childrenOf(findField(skill.fields, "metadata")), key);
    if (twin) {
      const lines = lineRangeOf(skill.document.text, field);
      const isRepeat = typeof field.value === "string" && field.value === twin.value &&
        !skill.document.text.slice(lines.start, lines.end).includes("#");
      const hint = `Remove it: metadata.${key} is there too, and wins.`;
      const edits = isRepeat ? [{ ...lines, text: "" }] : undefined;
      return { rule: extensionKey, ...place, message, hint, edits };
    }
    const hint = "Move it under `metadata`, as a string.";
    return { rule: extensionKey, ...place, message, hint, edits: moveUnderMetadata(skill, field) };
  }
  const readers = Object.keys(READERS).filter((runtime) => READERS[runtime]!.includes(key));
  if (KNOWN.includes(key)) {
    const message = `"${key}" is not in the specification. It is read by ${listed(readers)}.`;
    const hint =
      "If you write for that runtime, list it under allowed_keys in agent-validate.yaml. Strict validators reject it.";
    return { rule: runtimeKey, ...place, message, hint };
  }
  const meant = nearest(key, KNOWN);
  // Swapped letters count as two edits, so short keys need the same letters to match.
  const isTypo = meant !== undefined && distance(key.toLowerCase(), meant) <= 2 &&
    (key.length > 5 || [...key.toLowerCase()].every((letter) => meant.includes(letter)));
  const hint = isTypo ? `Did you mean "${meant}"?` : "Move it under `metadata`, or remove it.";
  return { rule: unknownKey, ...place, message: `No known runtime reads the key "${key}".`, hint };
}

export const keys: RuleGroup = {
  title: "Keys",
  rules: [extensionKey, runtimeKey, unknownKey],
  *checkDocument(skill) {
    const { fields } = skill;
    for (const field of fields) if (!SPECIFIED_KEYS.includes(field.key)) yield checkKey(skill, field);
    for (const { key, start: at, valueEnd: end } of childrenOf(findField(fields, "metadata"))) {
      const meant = COSTLY_TO_MISSPELL.find((known) => distance(key.toLowerCase(), known) <= 2);
      if (meant === undefined || findExtension(fields, meant)) continue;
      const subject = `metadata.${key}`;
      const message = `The key "${subject}" has no effect.`;
      yield { rule: unknownKey, at, end, subject, message, hint: `Did you mean "${meant}"?` };
    }
  },
};
