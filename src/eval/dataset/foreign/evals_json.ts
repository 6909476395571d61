/** Reads evals.json and trigger queries by the meaning of their keys, since each author spells them differently. */
import { dirname, relative, sep } from "node:path";
import { Type } from "@sinclair/typebox";
import { distance } from "fastest-levenshtein";
import { mayGrade } from "../../../project/dataset_files.ts";
import { brokenSkill } from "../../../skill/registry.ts";
import { isRecord } from "../../../support/json.ts";
import { unchecked } from "../../evaluators/all.ts";
import { resolveSkill } from "../checks.ts";
import { conform, textsAt } from "../conform.ts";
import type { Case, Path } from "../dataset.ts";
import { readAttached, readFiles } from "../fixtures.ts";
import { claimName, type ReadContext } from "../source.ts";
import { unread } from "./assertions.ts";
import { answerChecks, selectionChecks, takenToMean } from "./case_checks.ts";
import { besideCases, hasPrompt, type Written } from "./case_lists.ts";
import { skipIfRefused } from "./imported.ts";
import { Entries, isKnown, isText, isTexts, type Meaning, means } from "./synonyms.ts";

/** A key that is nearly one of these is taken for a misspelling. */
const COMMON_KEYS = [
  ...["prompt", "question", "query", "files", "should_trigger", "expected_skill", "acceptable_skills"],
  ...["expected_output", "ground_truth", "expectations", "assertions", "expected_behavior", "must_not"],
  "evaluation_criteria",
];
const TRIGGER_WORD = /^(?:should[_ -]?)?(not?[_ -]?)?(?:trigger|activate)$/i;
const CHECK_MEANINGS: Meaning[] = ["trigger", "assertions", "included", "contained", "forbidden", "left_out"];

const isNone = (value: unknown): boolean => value === null || value === "none";

/** The skill of a file that lies outside any. `asked` is the one that the user named. */
function skillOfFile(
  context: ReadContext,
  top: Entries,
  cases: Written[],
  asked?: string,
): string | undefined {
  const { source, registry, workingFolder } = context;
  const find = (name: string): string | undefined =>
    (registry.find(name) ?? brokenSkill(registry, name))?.name;
  const [key, value] = top.takeOne("skill", isTexts);
  const [named] = key === undefined ? [] : textsAt(source, value, [key]);
  const own = registry.skills.filter(({ source }) => source === "project" || source === "custom");
  const only = own.length === 1 && registry.problems.every(({ kind }) => kind !== "failed")
    ? own[0]!.name
    : undefined;
  if (named !== undefined) {
    // A skill is often renamed without its evals.
    const meant = find(named) ?? asked ?? only ?? resolveSkill(context, named, [key!]);
    if (!find(named) && meant !== named) context.dataset.warnings.push(takenToMean(named, meant));
    return meant;
  }
  const isNamedByCases = cases.every(({ item }) => new Entries(item).take("skill", isTexts).length > 0);
  if (isNamedByCases) return undefined;
  const folders = relative(workingFolder, dirname(source.file)).split(sep).reverse();
  return folders.map(find).find(Boolean) ?? asked ?? only;
}

/** `skill` is the skill that the user named. */
export function readEvalsJson(context: ReadContext, cases: Written[], skill?: string): void {
  const { source, dataset } = context;
  const top = besideCases(source.value, cases);
  dataset.skill = dataset.skill ? skill ?? dataset.skill : skillOfFile(context, top, cases, skill);
  // The skill's name is added, because every skill uses the same file names.
  if (dataset.skill) dataset.name = `${dataset.skill}/${dataset.name}`;
  top.take("skill");
  top.takeWeights();
  // A list that we did not take for cases may still hold some, which would never run.
  const mayHoldCases = (key: string, list: unknown): boolean =>
    Array.isArray(list) && !means(key, "note") && (key.includes(".") || list.some(hasPrompt));

  const ignored = new Set<string>();
  for (const [index, written] of cases.entries()) {
    const { item, path, triggers } = written;
    const entries = new Entries(isText(item) && triggers !== undefined ? { query: item } : flattened(item));
    const testCase = readCase(context, entries, written, index);
    if (!testCase) continue;
    // Each list may number its cases from the start.
    if (path[0] !== cases[0]!.path[0] && path.length > 1 && context.caseNames.has(testCase.name)) {
      testCase.name = `${path.at(-2)}-${testCase.name}`;
    }
    claimName(context, testCase.name, path, "id");
    for (const [key] of entries.take("setting")) {
      testCase.checks.push(unchecked(key, "the case runs without it", true));
    }
    entries.takeWeights();
    for (const key of new Set([...entries.left.keys(), ...top.left.keys()])) {
      const matters = mayGrade(key) || means(key, "unclear") || mayHoldCases(key, top.left.get(key));
      if (matters) testCase.checks.push(unread(key, testCase.isTrigger));
      else if (!means(key, "note")) ignored.add(key);
    }
    dataset.cases.push({ ...testCase, metadata: Object.fromEntries(entries.left) });
  }
  if (ignored.size > 0) dataset.warnings.push(`these keys are taken for notes: ${[...ignored].join(", ")}.`);
}

function readCase(context: ReadContext, entries: Entries, written: Written, index: number): Case | undefined {
  const { source } = context;
  const { item, path } = written;
  const textAt = (key: string, value: unknown): string =>
    isTexts(value) ? textsAt(source, value, [...path, key]).join("\n") : JSON.stringify(value);
  reportMisspeltKeys(context, written);
  const [promptKey, given] = entries.takeOne("prompt", (value) => !Array.isArray(value));
  if (promptKey === undefined) {
    return source.report(path, "This case has no prompt.", 'Add "prompt", "question" or "query".');
  }
  const prompt = textAt(promptKey, given);
  const isQuery = promptKey === "query" || written.triggers !== undefined;
  const triggers = takeTrigger(context, entries, path) ?? written.triggers;
  const { checks: ofAnswer, expectedOutput, prose } = answerChecks(context, entries, path);
  const isTrigger = isQuery && ofAnswer.length === 0;
  const wanted = Object.entries(item as object).find(([key]) => means(key, "wanted_skills"));
  entries.take("wanted_skills", isNone);
  if (isTrigger && triggers === undefined && !wanted) {
    source.report(path, 'This query has no "should_trigger".', "Set it to true or false.");
  }
  const isNegative = triggers === false || isNone(wanted?.[1]);
  const attached = entries.take("files").flatMap(([key, value]) =>
    readAttached(context, value, [...path, key])
  );
  const names = attached.map(([name]) => name);
  const files = attached.flatMap(([, files]) => files);
  const lacksFolder = entries.take("folder", isText).flatMap(([key, from]) =>
    skipIfRefused(
      context,
      key,
      () => files.unshift(...readFiles(context, { ".": { from: String(from) } }, path)),
    )
  );
  const id = entries.left.get("id");
  return {
    name: id === undefined ? `${isQuery ? "query" : "case"}-${index + 1}` : textAt("id", id),
    // In this format, files are attached to the prompt, which need not name them.
    ...names.length > 0
      ? { turns: [`${prompt}\n\nFiles in the working folder: ${names.join(", ")}`], asWritten: [prompt] }
      : { turns: [prompt] },
    isTrigger,
    expectedOutput,
    files,
    sources: context.fixtures.splice(0),
    env: {},
    checks: [...selectionChecks(context, entries, path, isNegative, prose), ...ofAnswer, ...lacksFolder],
  };
}

function takeTrigger({ source }: ReadContext, entries: Entries, path: Path): boolean | undefined {
  // Only the usual key is sure to be about triggering whatever it holds.
  const fits = (value: unknown): boolean =>
    typeof value === "boolean" || TRIGGER_WORD.test(String(value)) || entries.left.has("should_trigger");
  const [key, value] = entries.takeOne("trigger", fits);
  if (key === undefined) return undefined;
  const word = TRIGGER_WORD.exec(String(value));
  return word ? word[1] === undefined : conform(source, Type.Boolean(), value, [...path, key]);
}

/** A map under `expected` may hold checks, as a case does. Its other keys keep a name that says that they grade. */
function flattened(item: unknown): unknown {
  if (!isRecord(item) || !isRecord(item.expected)) return item;
  const { expected, ...rest } = item;
  const isCheck = (key: string): boolean =>
    !(key in rest) && CHECK_MEANINGS.some((meaning) => means(key, meaning));
  if (!Object.keys(expected).some(isCheck)) return item;
  const inner = Object.entries(expected).map((
    [key, value],
  ) => [isCheck(key) ? key : `expected.${key}`, value]);
  return { ...rest, ...Object.fromEntries(inner) };
}

/** Reports an unknown key only if it looks like a misspelling of a common key that the case lacks. */
function reportMisspeltKeys({ source }: ReadContext, { item, path }: Written): void {
  const keys = isRecord(item) ? Object.keys(item) : [];
  for (const key of keys.filter((key) => !isKnown(key))) {
    const isClose = (known: string): boolean => distance(key, known) <= Math.min(2, known.length / 3);
    const meant = COMMON_KEYS.find((known) => !keys.includes(known) && isClose(known));
    if (meant) source.reportKey([...path, key], `Unknown key "${key}".`, `Did you mean "${meant}"?`);
  }
}
