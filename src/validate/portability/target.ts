/** What a target would do with a skill that it has found: drop it, cut its description, or ignore a part of it. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Quirk, QUIRKS } from "../../runtimes/quirks.ts";
import { CODEX_SETTINGS, keysOf, type KnownRuntime, reads, RUNTIMES } from "../../runtimes/table.ts";
import { textOf } from "../../skill/document.ts";
import { findExtension, readExtensions } from "../../skill/load.ts";
import { findField } from "../../skill/front_matter.ts";
import { matchesInCode } from "../markdown.ts";
import { countCodePoints, START } from "../positions.ts";
import { MAX_COMPATIBILITY_LENGTH, SPECIFIED_KEYS } from "../rules/front_matter.ts";
import * as rules from "../rules/targets.ts";
import { type Difference, type ExaminedSkill, ignoring, leftOut } from "./difference.ts";
import { checkClaudeKeys } from "./settings.ts";

const USER_ONLY = "disable-model-invocation";
const CODEX_USER_ONLY = "policy.allow_implicit_invocation: false";
/** The keys that change what some runtime does, ours included. */
const ACTIVE_KEYS = [...new Set(Object.values(RUNTIMES).flatMap(keysOf)), "requires_skills"]
  .filter((key) => key !== USER_ONLY && key !== CODEX_SETTINGS);
const PLACEHOLDERS: Record<string, RegExp> = {
  $ARGUMENTS: /\$ARGUMENTS\b/,
  "${CLAUDE_…}": /\$\{CLAUDE_(SKILL_DIR|PLUGIN_ROOT|SESSION_ID)\}/,
  "!`command`": /!(?<!\S!)`[^`\n]+`/,
};
const CHECK_WITHOUT = "Make sure that the skill works without it.";

export function checkRuntime(skill: ExaminedSkill, runtime: KnownRuntime): Difference[] {
  const drops = [...skill.quirks].filter(([quirk]) => runtime.drops.includes(quirk));
  if (drops.length > 0) return drops.map(([quirk, at]) => leftOut(quirk, at));
  return [
    ...checkDescription(skill, runtime),
    ...checkIgnored(skill, runtime),
    ...checkInvocation(skill, runtime),
    ...runtime.name === "claude" ? checkClaudeKeys(skill) : [],
    ...runtime.name === "codex" ? skill.codex.differences : [],
    ...runtime.fillsArguments ? checkArguments(skill) : [],
  ];
}

/** How many characters the skill takes in the runtime's list of skills. */
export function listedSize(skill: ExaminedSkill, runtime: KnownRuntime): number {
  if (isHidden(skill, runtime) || (reads(runtime, "paths") && findField(skill.fields, "paths"))) return 0;
  const shown = Math.min(describedLength(skill, runtime), runtime.description ?? Infinity);
  return textOf(skill.document, "name").length + shown;
}

function describedLength({ document }: ExaminedSkill, runtime: KnownRuntime): number {
  const keys = ["description", "when_to_use"].filter((key) => reads(runtime, key));
  return countCodePoints(keys.map((key) => textOf(document, key)).filter(Boolean).join(" - "));
}

function* checkDescription(skill: ExaminedSkill, runtime: KnownRuntime): Generator<Difference> {
  const rule = rules.shortened;
  const quirks = [...skill.quirks].filter(([quirk]) => runtime.hidesDescription.includes(quirk));
  for (const [subject, at] of quirks) {
    const [has, hint] = QUIRKS[subject];
    const effect = `would not show the description of a skill with ${has}.`;
    yield { rule, at, subject, effect, hint, brief: "no description" };
  }
  const length = describedLength(skill, runtime);
  if (quirks.length > 0 || length <= (runtime.description ?? Infinity)) return;
  const at = findField(skill.fields, "description")?.valueStart ?? 0;
  const effect = `would cut the description from ${length} characters to ${runtime.description}.`;
  const hint = "Shorten it, and put first when to use the skill.";
  yield { rule, at, effect, hint, brief: "description cut" };
}

function* checkArguments({ document: { text, bodyStart }, fields }: ExaminedSkill): Generator<Difference> {
  if (fields.some(({ key }) => key === "argument-hint" || key === "arguments")) return;
  for (const { 0: subject, index } of matchesInCode(text.slice(bodyStart), /(?<!\\)\$\d(?!\w)/g)) {
    const at = bodyStart + index;
    const effect = `would replace ${subject} with an argument.`;
    const digit = subject[1];
    const hint = `Move the code to a script, or write \${${digit}} in a shell and $(${digit}) in awk.`;
    yield { rule: rules.filled, at, end: at + subject.length, subject, effect, hint, brief: "replaces $N" };
  }
}

function* checkIgnored(skill: ExaminedSkill, runtime: KnownRuntime): Generator<Difference> {
  const { file, fields, document: { text, bodyStart } } = skill;
  for (const key of ACTIVE_KEYS) {
    const [top, anywhere] = [findField(fields, key), findExtension(fields, key)];
    if (top && !reads(runtime, key)) yield ignoring(key, top.start, CHECK_WITHOUT);
    if (!top && anywhere) {
      const hint = reads(runtime, key) ? "Move it out of `metadata`." : CHECK_WITHOUT;
      yield ignoring(`metadata.${key}`, anywhere.start, hint);
    }
  }
  for (const [name, pattern] of runtime.fillsArguments ? [] : Object.entries(PLACEHOLDERS)) {
    const at = text.slice(bodyStart).search(pattern);
    if (at >= 0) yield ignoring(name, bodyStart + at, "Its model reads it as it is written.");
  }
  const tools = { file: join(dirname(file), "tools.ts"), ...START };
  const hint = "Offer the same as a script, or through `agent mcp`.";
  if (existsSync(tools.file)) yield ignoring("tools.ts", tools, hint);
}

function isHidden({ fields, codex }: ExaminedSkill, runtime: KnownRuntime): boolean {
  const field = findField(fields, USER_ONLY);
  const isSet = !!field && (runtime.takesYes || field.type === "boolean") &&
    !readExtensions([field]).modelInvocable;
  return (reads(runtime, USER_ONLY) && isSet) || (reads(runtime, CODEX_SETTINGS) && codex.hidesSkill);
}

function* checkInvocation(skill: ExaminedSkill, runtime: KnownRuntime): Generator<Difference> {
  const { fields, codex } = skill;
  if (isHidden(skill, runtime) || (readExtensions(fields).modelInvocable && !codex.hidesSkill)) return;
  let hint = "Have the body ask the user before it acts.";
  if (reads(runtime, USER_ONLY)) hint = `Put \`${USER_ONLY}: true\` at the top level, with no quotes.`;
  else if (reads(runtime, CODEX_SETTINGS)) hint = `Set \`${CODEX_USER_ONLY}\` in ${CODEX_SETTINGS}.`;
  const at = findExtension(fields, USER_ONLY)?.start ?? 0;
  const effect = "would let the model start this skill.";
  yield { rule: rules.invocable, at, effect, hint, brief: "model may start it" };
}

const REFUSED_QUIRKS: Quirk[] = [
  ...["bom", "utf16", "text_above", "no_front_matter", "colon", "bad_yaml", "lowercase_file"] as const,
  ...["no_name", "name_format", "number_name", "long_name"] as const,
  ...["no_description", "list_description", "map_description", "long_description"] as const,
];

const RESERVED_WORDS = '"claude" or "anthropic"';
/** Each entry says what a key must not hold. Its name is the `subject` of the finding. */
const REFUSED_TEXT: Record<string, [key: string, pattern: RegExp, has: string, hint: string]> = {
  non_ascii: ["name", /[^ -~]/, "a name that is not ASCII", "Use a to z, digits and hyphens."],
  reserved: ["name", /claude|anthropic/i, `a reserved word, ${RESERVED_WORDS}, in its name`, "Rename it."],
  bracket: ["description", /[<>]/, "an angle bracket in its description", "Say it in words."],
};
const MOVE_KEY = "Move it under `metadata`, or leave it out of the upload.";

function refusal(at: number, subject: string, has: string, hint: string): Difference {
  const effect = `would refuse a skill with ${has}.`;
  return { rule: rules.dropped, at, subject, effect, hint, brief: "refused" };
}

/** Why Anthropic would refuse an uploaded skill. This comes from its docs and its skill-creator, and was not measured. */
export function* checkUpload({ document, fields, quirks }: ExaminedSkill): Generator<Difference> {
  for (const [quirk, at] of quirks) {
    if (REFUSED_QUIRKS.includes(quirk)) yield refusal(at, quirk, ...QUIRKS[quirk]);
  }
  for (const [code, [key, pattern, has, hint]] of Object.entries(REFUSED_TEXT)) {
    if (pattern.test(textOf(document, key))) {
      yield refusal(findField(fields, key)!.valueStart, code, has, hint);
    }
  }
  for (const { key, start } of fields) {
    if (!SPECIFIED_KEYS.includes(key)) yield refusal(start, key, `the key "${key}"`, MOVE_KEY);
    if (key === "compatibility" && countCodePoints(textOf(document, key)) > MAX_COMPATIBILITY_LENGTH) {
      yield refusal(start, key, `"${key}" of over ${MAX_COMPATIBILITY_LENGTH} characters`, "Shorten it.");
    }
  }
}
