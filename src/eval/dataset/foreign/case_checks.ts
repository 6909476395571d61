/** Reads what a case of an evals.json expects: which skills load, and what the answer and the files hold. */
import { option } from "../../../support/options.ts";
import { readCheck, resolveSkill } from "../checks.ts";
import { textsAt } from "../conform.ts";
import type { Check, Path } from "../dataset.ts";
import type { ReadContext } from "../source.ts";
import { judged, readAssertions } from "./assertions.ts";
import { check } from "./imported.ts";
import { type Entries, isNegative, isText, isTexts, type Meaning } from "./synonyms.ts";

const MEETS_EXPECTATION = "The answer does what the expected output describes. The wording may differ.";
const HANDS_OVER =
  /\b(?:defer|redirect|delegat|rout(?:es?|ing) (?:\w+ ){0,2}to\b|hand\w{0,3}[ -](?:off|over))/i;
const SKILL_NAME = /(?<=\bto (?:the )?[`/]?)[\w-]+|(?<![\w-])[\w-]+(?=`? skill)/g;

/** The names in sentences such as "Should defer to the ferries skill." One that forbids it gives none. */
function handedTo(prose: string[]): string[] {
  return prose.flatMap((text) => text.split(/[.;]/)).flatMap((sentence) => {
    const start = sentence.search(HANDS_OVER);
    const before = sentence.slice(0, start);
    const isWanted = start >= 0 && !isNegative(before) && !/n't|rather than|instead of/i.test(before);
    return isWanted ? sentence.slice(start).match(SKILL_NAME) ?? [] : [];
  });
}

export function takenToMean(name: string, skill: string): string {
  return `there is no skill "${name}", so it is taken to mean ${skill}.`;
}

/** Allows for collections that add a prefix to a skill's name without updating its evals. */
function expectedSkill(context: ReadContext, name: string, path: Path): string {
  const { registry, dataset: { skill, warnings } } = context;
  if (registry.find(name) || !skill?.endsWith(`-${name}`)) return resolveSkill(context, name, path);
  const warning = takenToMean(name, skill);
  if (!warnings.includes(warning)) warnings.push(warning);
  return skill;
}

/** `prose` is what the judge is asked to find. A skill to which it hands the request over may load instead. */
export function selectionChecks(
  context: ReadContext,
  entries: Entries,
  path: Path,
  mustNotLoad: boolean,
  prose: string[],
): Check[] {
  const { source, registry, dataset } = context;
  const names = (meaning: Meaning): string[] =>
    entries.take(meaning, isTexts).flatMap(([, value]) => value).map(String);
  // Authors name skills of other collections too, which need not be installed.
  const installed = (names: string[]): string[] => names.flatMap((name) => registry.find(name)?.name ?? []);
  const expected = entries.take("wanted_skills", isTexts).flatMap(([key, value]) =>
    [value].flat().map((name) => expectedSkill(context, String(name), [...path, key]))
  );
  const [named] = installed(names("skill"));
  const subject = dataset.skill ?? named;
  const wanted = expected.length > 0 ? expected : [subject];
  const [skill, ...others] = mustNotLoad ? new Set([subject ?? [], expected].flat()) : wanted;
  if (!skill && mustNotLoad) return [check("NoSkillLoaded", {})];
  if (!skill) {
    const hint = `Put the file in the skill's evals folder, or pass ${option("skill", "NAME")}.`;
    // Every case of the file has this mistake, so it is reported only for the first.
    if (!source.problems.some((one) => one.hint === hint)) {
      source.reportUnsupported(path, "Which skill is this about?", hint);
    }
    return [];
  }
  const accepted = new Set(installed([...names("other_skills"), ...handedTo(prose)]));
  const alternatives = [...accepted].filter((name) => name !== skill);
  return [
    mustNotLoad
      ? check("SkillNotLoaded", { skill_name: skill })
      : check("SkillWasLoaded", { skill_name: skill, alternatives }),
    ...installed(names("unwanted_skills")).map((skill_name) => check("SkillNotLoaded", { skill_name })),
    ...others.map((skill_name) => check("SkillWasLoaded", { skill_name })),
  ];
}

export function answerChecks(context: ReadContext, entries: Entries, path: Path) {
  const texts = (meaning: Meaning): string[] =>
    entries.take(meaning, isTexts).flatMap(([key, value]) => textsAt(context.source, value, [...path, key]));
  const exact = (written: unknown): Check[] => [readCheck(context, written, path) ?? []].flat();
  const [expectedOutput, ...truths] = new Set(
    entries.take("expected").map(([key, value]) =>
      typeof value === "object" ? JSON.stringify(value) : textsAt(context.source, value, [...path, key])[0]!
    ),
  );
  const stated = entries.take("assertions").flatMap(([key, value]) =>
    readAssertions(context, value, [...path, key])
  );
  const checks = [
    ...expectedOutput ? [judged(MEETS_EXPECTATION, { include_expected_output: true })] : [],
    ...truths.map((truth) => judged(`The answer agrees with this: ${truth}`)),
    ...stated,
    ...texts("forbidden").map((text) => judged(`The agent does not do this: ${text}`)),
    // These lists hold ideas as often as exact words, and a search for an idea would never find it.
    ...texts("included").map((text) => judged(`The answer includes this: ${text}`)),
    ...texts("left_out").map((text) => judged(`The answer does not include this: ${text}`)),
    ...texts("contained").flatMap((text) => exact({ ResponseContains: { text } })),
    ...texts("created").flatMap((name) =>
      exact({ FileContains: { path: `**/${name.replace(/^\.?\//, "")}` } })
    ),
  ];
  const prose = [expectedOutput, ...truths, ...stated.map(({ args }) => args.rubric)].filter(isText);
  return { checks, expectedOutput, prose };
}
