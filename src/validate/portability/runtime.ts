/** What a runtime would do with a skill that it has found: drop it, cut its description, or ignore a part of it. */
import * as rules from "../rules/targets.ts";
import { QUIRKS } from "../../runtimes/quirks.ts";
import { CODEX_SETTINGS, keysOf, type KnownRuntime, reads, RUNTIMES } from "../../runtimes/table.ts";
import { type SkillDocument, textOf } from "../../skill/document.ts";
import { findField } from "../../skill/front_matter.ts";
import { findExtension, readExtensions } from "../../skill/load.ts";
import { matchesInCode } from "../markdown.ts";
import { countCodePoints, START } from "../positions.ts";
import { type Difference, type ExaminedSkill, ignoring, leftOut } from "./difference.ts";
import { checkClaudeKeys } from "./settings.ts";

/** Further checks for the runtimes that have settings of their own. */
const OWN_SETTINGS: Record<string, (skill: ExaminedSkill) => Iterable<Difference>> = {
  claude: checkClaudeKeys,
  codex: (skill) => skill.codex.differences,
};
const USER_ONLY = "disable-model-invocation";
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
    ...OWN_SETTINGS[runtime.name]?.(skill) ?? [],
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

function checkDescription(skill: ExaminedSkill, runtime: KnownRuntime): Difference[] {
  const quirks = [...skill.quirks].filter(([quirk]) => runtime.hidesDescription.includes(quirk));
  const hidden = quirks.map(([quirk, at]) => ({
    rule: rules.shortened,
    at,
    effect: `would not show the description of a skill with ${QUIRKS[quirk].has}.`,
    hint: QUIRKS[quirk].remedy,
    subject: quirk,
    brief: "no description",
  }));
  const length = describedLength(skill, runtime);
  if (hidden.length > 0 || length <= (runtime.description ?? Infinity)) return hidden;
  return [{
    rule: rules.shortened,
    at: findField(skill.fields, "description")?.valueStart ?? 0,
    effect: `would cut the description from ${length} characters to ${runtime.description}.`,
    hint: "Shorten it, and put first when to use the skill.",
    brief: "description cut",
  }];
}

function* checkArguments({ document: { text, bodyStart }, fields }: ExaminedSkill): Generator<Difference> {
  if (fields.some(({ key }) => key === "argument-hint" || key === "arguments")) return;
  for (const { 0: word, index } of matchesInCode(text.slice(bodyStart), /(?<!\\)\$\d(?!\w)/g)) {
    yield {
      rule: rules.filled,
      at: bodyStart + index,
      end: bodyStart + index + word.length,
      subject: word,
      effect: `would replace ${word} with an argument.`,
      hint: `Move the code to a script, or write \${${word[1]}} in a shell and $(${word[1]}) in awk.`,
      brief: "replaces $N",
    };
  }
}

export function placeholdersIn({ text, bodyStart }: SkillDocument): ExaminedSkill["placeholders"] {
  return Object.entries(PLACEHOLDERS).flatMap(([name, pattern]) => {
    const at = text.slice(bodyStart).search(pattern);
    return at >= 0 ? [[name, bodyStart + at]] : [];
  });
}

function* checkIgnored(skill: ExaminedSkill, runtime: KnownRuntime): Generator<Difference> {
  const { fields, placeholders, tools } = skill;
  for (const key of ACTIVE_KEYS) {
    const [top, anywhere] = [findField(fields, key), findExtension(fields, key)];
    if (top && !reads(runtime, key)) yield ignoring(key, top.start, CHECK_WITHOUT);
    if (!top && anywhere) {
      const hint = reads(runtime, key) ? "Move it out of `metadata`." : CHECK_WITHOUT;
      yield ignoring(`metadata.${key}`, anywhere.start, hint);
    }
  }
  for (const [name, at] of runtime.fillsArguments ? [] : placeholders) {
    yield ignoring(name, at, "Its model reads it as it is written.");
  }
  const hint = "Offer the same as a script, or through `agent mcp`.";
  if (tools) yield ignoring("tools.ts", { file: tools, ...START }, hint);
}

/** Whether the runtime keeps the skill from its model. */
function isHidden({ fields, codex }: ExaminedSkill, runtime: KnownRuntime): boolean {
  const field = findField(fields, USER_ONLY);
  const isSet = !!field && (runtime.takesYes || field.type === "boolean") &&
    !readExtensions([field]).modelInvocable;
  return (reads(runtime, USER_ONLY) && isSet) || (reads(runtime, CODEX_SETTINGS) && codex.hidesSkill);
}

function* checkInvocation(skill: ExaminedSkill, runtime: KnownRuntime): Generator<Difference> {
  const { fields, codex } = skill;
  if (isHidden(skill, runtime) || (readExtensions(fields).modelInvocable && !codex.hidesSkill)) return;
  const remedies = {
    [USER_ONLY]: `Put \`${USER_ONLY}: true\` at the top level, with no quotes.`,
    [CODEX_SETTINGS]: `Set \`policy.allow_implicit_invocation: false\` in ${CODEX_SETTINGS}.`,
  };
  yield {
    rule: rules.invocable,
    at: findExtension(fields, USER_ONLY)?.start ?? 0,
    effect: "would let the model start this skill.",
    hint: Object.entries(remedies).find(([key]) => reads(runtime, key))?.[1] ??
      "Have the body ask the user before it acts.",
    brief: "model may start it",
  };
}
