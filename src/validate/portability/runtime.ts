/** What a runtime does with a skill, by the table of runtimes. */
import type { RuntimeName } from "../../runtimes/names.ts";
import { QUIRKS } from "../../runtimes/quirks.ts";
import { type Facts, reads, TABLE } from "../../runtimes/table.ts";
import { textOf } from "../../skill/document.ts";
import { findField } from "../../skill/front_matter.ts";
import { matchesInCode } from "../markdown.ts";
import { countCodePoints } from "../positions.ts";
import * as rules from "../rules/targets.ts";
import { checkClaudeKeys } from "./claude_keys.ts";
import { type Difference, leftOut, type Subject } from "./difference.ts";
import { checkIgnored, checkInvocation, isHidden } from "./ignored.ts";
import { REMEDIES } from "./remedies.ts";

const OWN_SETTINGS: Partial<Record<RuntimeName, (skill: Subject) => Iterable<Difference>>> = {
  claude: checkClaudeKeys,
  codex: (skill) => skill.codex.differences,
};

export function checkRuntime(skill: Subject, name: RuntimeName): Difference[] {
  const facts = TABLE[name];
  const drops = [...skill.quirks].filter(([quirk]) => facts.drops.includes(quirk));
  if (drops.length > 0) return drops.map(([quirk, at]) => leftOut(quirk, at));
  return [
    ...checkDescription(skill, facts),
    ...checkIgnored(skill, facts),
    ...checkInvocation(skill, facts),
    ...OWN_SETTINGS[name]?.(skill) ?? [],
    ...facts.fillsArguments ? checkArguments(skill) : [],
  ];
}

/** The characters that it takes of the runtime's list. */
export function listedSize(skill: Subject, facts: Facts): number {
  if (isHidden(skill, facts) || (reads(facts, "paths") && findField(skill.fields, "paths"))) return 0;
  const shown = Math.min(describedLength(skill, facts), facts.description ?? Infinity);
  return textOf(skill.document, "name").length + shown;
}

function describedLength({ document }: Subject, facts: Facts): number {
  const keys = ["description", "when_to_use"].filter((key) => reads(facts, key));
  return countCodePoints(keys.map((key) => textOf(document, key)).filter(Boolean).join(" - "));
}

function checkDescription(skill: Subject, facts: Facts): Difference[] {
  const garbled = [...skill.quirks].filter(([quirk]) => facts.garbles.includes(quirk)).map(([quirk, at]) => ({
    rule: rules.shortened,
    at,
    effect: `would not show the description of a skill with ${QUIRKS[quirk]}.`,
    hint: REMEDIES[quirk],
    brief: "no description",
  }));
  const length = describedLength(skill, facts);
  if (garbled.length > 0 || length <= (facts.description ?? Infinity)) return garbled;
  return [{
    rule: rules.shortened,
    at: findField(skill.fields, "description")?.valueStart ?? 0,
    effect: `would cut the description from ${length} characters to ${facts.description}.`,
    hint: "Shorten it, and put first when to use the skill.",
    brief: "description cut",
  }];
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
