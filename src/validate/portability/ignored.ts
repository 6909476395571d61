/** What a skill says to other runtimes, and this one does not hear. */
import { CODEX_SETTINGS, type Facts, reads, TABLE } from "../../runtimes/table.ts";
import type { SkillDocument } from "../../skill/document.ts";
import { findExtension, readExtensions } from "../../skill/extensions.ts";
import { findField } from "../../skill/front_matter.ts";
import { START } from "../positions.ts";
import { invocable } from "../rules/targets.ts";
import { type Difference, ignoring, type Subject } from "./difference.ts";

const NO_MODEL = "disable-model-invocation";
/** The keys that change what some runtime does, ours included. */
const ACTIVE_KEYS = [...TABLE.claude.keys, ...TABLE.claude.heeds, "requires_skills"]
  .filter((key) => key !== NO_MODEL);
const PLACEHOLDERS: Record<string, RegExp> = {
  $ARGUMENTS: /\$ARGUMENTS\b/,
  "${CLAUDE_…}": /\$\{CLAUDE_(SKILL_DIR|PLUGIN_ROOT|SESSION_ID)\}/,
  "!`command`": /!(?<!\S!)`[^`\n]+`/,
};
const CHECK_WITHOUT = "Make sure that the skill works without it.";

export function placeholdersIn({ text, bodyStart }: SkillDocument): Subject["placeholders"] {
  return Object.entries(PLACEHOLDERS).flatMap(([name, pattern]) => {
    const at = text.slice(bodyStart).search(pattern);
    return at >= 0 ? [[name, bodyStart + at]] : [];
  });
}

export function* checkIgnored({ fields, placeholders, tools }: Subject, facts: Facts): Generator<Difference> {
  for (const key of ACTIVE_KEYS) {
    const [top, anywhere] = [findField(fields, key), findExtension(fields, key)];
    if (top && !reads(facts, key)) yield ignoring(key, top.start, CHECK_WITHOUT);
    if (!top && anywhere) {
      const hint = reads(facts, key) ? "Move it out of `metadata`." : CHECK_WITHOUT;
      yield ignoring(`metadata.${key}`, anywhere.start, hint);
    }
  }
  for (const [name, at] of facts.fillsArguments ? [] : placeholders) {
    yield ignoring(name, at, "Its model reads it as it is written.");
  }
  if (tools) {
    yield ignoring(
      "tools.ts",
      { file: tools, ...START },
      "Offer the same as a script, or through `agent mcp`.",
    );
  }
}

/** Whether the runtime keeps the skill from its model. */
export function isHidden({ fields, codex }: Subject, facts: Facts): boolean {
  const field = findField(fields, NO_MODEL);
  const isSet = !!field && (facts.takesYes || field.type === "boolean") &&
    !readExtensions([field]).modelInvocable;
  return (reads(facts, NO_MODEL) && isSet) || (reads(facts, CODEX_SETTINGS) && codex.hidesSkill);
}

export function* checkInvocation(skill: Subject, facts: Facts): Generator<Difference> {
  const { fields, codex } = skill;
  if (isHidden(skill, facts) || (readExtensions(fields).modelInvocable && !codex.hidesSkill)) return;
  const remedies = {
    [NO_MODEL]: `Put \`${NO_MODEL}: true\` at the top level, with no quotes.`,
    [CODEX_SETTINGS]: `Set \`policy.allow_implicit_invocation: false\` in ${CODEX_SETTINGS}.`,
  };
  yield {
    rule: invocable,
    at: findExtension(fields, NO_MODEL)?.start ?? 0,
    effect: "would let the model start this skill.",
    hint: Object.entries(remedies).find(([key]) => reads(facts, key))?.[1] ??
      "Have the body ask the user before it acts.",
    brief: "model may start it",
  };
}
