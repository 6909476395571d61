/** What a runtime does with a skill, by the table of runtimes. */
import { dirname, join } from "node:path";
import { QUIRKS } from "../../runtimes/quirks.ts";
import { CODEX_SETTINGS, type Facts, reads, TABLE } from "../../runtimes/table.ts";
import { textOf } from "../../skill/document.ts";
import { findExtension, readExtensions } from "../../skill/extensions.ts";
import { findField } from "../../skill/front_matter.ts";
import { statOrNothing } from "../../support/files.ts";
import { matchesInCode } from "../markdown.ts";
import { countCodePoints, START } from "../positions.ts";
import * as rules from "../rules/targets.ts";
import { checkClaudeKeys } from "./claude_keys.ts";
import type { Difference, Subject } from "./difference.ts";
import { type Placement, placementOf } from "./placement.ts";
import { REMEDIES } from "./remedies.ts";

const NO_MODEL = "disable-model-invocation";
/** The keys that change what some runtime does, ours included. */
const ACTIVE_KEYS = [...TABLE.claude.keys, ...TABLE.claude.heeds, "requires_skills"]
  .filter((key) => key !== NO_MODEL);

export interface Outcome {
  differences: Difference[];
  collection: string;
  /** The characters that it takes of the runtime's list. */
  size: number;
}

export function checkRuntime(skill: Subject, facts: Facts): Outcome {
  const placement = placementOf(skill.file, facts);
  const { collection } = placement;
  const unfound = [...checkPlacement(placement, facts)];
  const drops = [...skill.quirks].filter(([quirk]) => facts.drops.includes(quirk)).map(([quirk, at]) =>
    leftOut(quirk, at)
  );
  if ([...drops, ...unfound].some(({ rule }) => rule === rules.dropped)) {
    return { differences: [...drops, ...unfound], collection, size: 0 };
  }
  const length = countCodePoints(
    ["description", "when_to_use"].filter((key) => reads(facts, key))
      .map((key) => textOf(skill.document, key)).filter(Boolean).join(" - "),
  );
  const differences = [
    ...unfound,
    ...checkDescription(skill, facts, length),
    ...checkIgnored(skill, facts),
    ...checkInvocation(skill, facts),
    ...reads(facts, "hooks") ? checkClaudeKeys(skill) : [],
    ...reads(facts, CODEX_SETTINGS) ? skill.codex.differences : [],
    ...facts.fillsArguments ? checkArguments(skill) : [],
  ];
  const isListed = !isHidden(skill, facts) && !(reads(facts, "paths") && findField(skill.fields, "paths"));
  const size = textOf(skill.document, "name").length + Math.min(length, facts.description ?? length);
  return { differences, collection, size: isListed ? size : 0 };
}

function leftOut(quirk: keyof typeof QUIRKS, at: number): Difference {
  const effect = `would leave out a skill with ${QUIRKS[quirk]}.`;
  return { rule: rules.dropped, at, effect, hint: REMEDIES[quirk], brief: "left out" };
}

function* checkPlacement(placement: Placement, { drops, folders }: Facts): Generator<Difference> {
  const { collection, runtimeFolder, isInstalled } = placement;
  const quirk = placement.quirks.find((quirk) => drops.includes(quirk));
  if (isInstalled) return quirk && (yield leftOut(quirk, 0));
  const hint = `Link or copy it to ${folders[0]}.`;
  if (runtimeFolder) {
    const effect = `would not look in ${runtimeFolder}.`;
    yield { rule: rules.misplaced, at: 0, collection, effect, hint, brief: "not found" };
  } else {
    const effect = "would not find the skill until it is installed.";
    yield { rule: rules.notInstalled, at: 0, collection: "", effect, hint };
  }
  if (quirk) {
    const effect = `would leave out a skill with ${QUIRKS[quirk]}, if it were installed as it lies.`;
    yield { rule: rules.misplaced, at: 0, collection, effect, hint: REMEDIES[quirk], brief: "not found" };
  }
}

function* checkDescription({ fields, quirks }: Subject, facts: Facts, length: number): Generator<Difference> {
  for (const [quirk, at] of quirks) {
    if (!facts.garbles.includes(quirk)) continue;
    const effect = `would not show the description of a skill with ${QUIRKS[quirk]}.`;
    return yield { rule: rules.shortened, at, effect, hint: REMEDIES[quirk], brief: "no description" };
  }
  if (length <= (facts.description ?? Infinity)) return;
  yield {
    rule: rules.shortened,
    at: findField(fields, "description")?.valueStart ?? 0,
    effect: `would cut the description from ${length} characters to ${facts.description}.`,
    hint: "Shorten it, and put first when to use the skill.",
    brief: "description cut",
  };
}

function* checkIgnored({ file, fields }: Subject, facts: Facts): Generator<Difference> {
  const rule = rules.ignored;
  for (const key of ACTIVE_KEYS) {
    const field = findField(fields, key) ?? findExtension(fields, key);
    if (!field || (fields.includes(field) && reads(facts, key))) continue;
    const hint = reads(facts, key)
      ? "Move it out of `metadata`."
      : "Make sure that the skill works without it.";
    const name = fields.includes(field) ? key : `metadata.${key}`;
    yield { rule, at: field.start, effect: `would ignore "${name}".`, hint, brief: `ignores ${key}` };
  }
  const tools = join(dirname(file), "tools.ts");
  if (statOrNothing(tools)) {
    const [at, hint] = [{ file: tools, ...START }, "Offer the same as a script, or through `agent mcp`."];
    yield { rule, at, effect: "would ignore tools.ts.", hint, brief: "ignores tools.ts" };
  }
}

function isHidden({ fields, codex }: Subject, facts: Facts): boolean {
  const topLevel = fields.filter(({ key }) => key !== "metadata");
  return (reads(facts, NO_MODEL) && !readExtensions(topLevel).modelInvocable) ||
    (reads(facts, CODEX_SETTINGS) && codex.hidesSkill);
}

function* checkInvocation(skill: Subject, facts: Facts): Generator<Difference> {
  const { fields, codex } = skill;
  if (isHidden(skill, facts) || (readExtensions(fields).modelInvocable && !codex.hidesSkill)) return;
  const remedies = {
    [NO_MODEL]: `Put \`${NO_MODEL}: true\` at the top level.`,
    [CODEX_SETTINGS]: `Set \`policy.allow_implicit_invocation: false\` in ${CODEX_SETTINGS}.`,
  };
  yield {
    rule: rules.invocable,
    at: findExtension(fields, NO_MODEL)?.start ?? 0,
    effect: "would let the model start this skill.",
    hint: Object.entries(remedies).find(([key]) => reads(facts, key))?.[1] ??
      "Have the body ask the user before it acts.",
    brief: "model may start it",
  };
}

function* checkArguments({ document: { text, bodyStart }, fields }: Subject): Generator<Difference> {
  if (fields.some(({ key }) => key === "argument-hint" || key === "arguments")) return;
  for (const { 0: word, index } of matchesInCode(text.slice(bodyStart), /(?<!\\)\$\d(?!\w)/g)) {
    yield {
      rule: rules.filled,
      at: bodyStart + index,
      end: bodyStart + index + word.length,
      effect: `would replace ${word} with an argument.`,
      hint: `Move the code to a script, or write \${${word[1]}} in a shell and $(${word[1]}) in awk.`,
      brief: "replaces $N",
    };
  }
}
