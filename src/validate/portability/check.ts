/** What the runtimes that a skill is meant for would do with it. */
import { dirname } from "node:path";
import { findQuirks } from "../../runtimes/find_quirks.ts";
import type { TargetName } from "../../runtimes/names.ts";
import { type Facts, TABLE } from "../../runtimes/table.ts";
import { counted, listed, sum } from "../../support/numbers.ts";
import { addFindings } from "../findings.ts";
import { locator, START } from "../positions.ts";
import type { Finding, Place, Problem } from "../rule.ts";
import { namesOnly, overflowing } from "../rules/targets.ts";
import { openSkillFile } from "../skill_file.ts";
import { readCodexSettings } from "./codex_settings.ts";
import type { Difference, Subject } from "./difference.ts";
import { checkRuntime } from "./runtime.ts";
import { checkUpload, UPLOAD_TITLE } from "./upload.ts";

/** One row of the table of skills by targets. */
export interface Portability {
  /** A SKILL.md. */
  file: string;
  /** For each target, a few words on each thing that it does otherwise. */
  differences: Partial<Record<TargetName, string[]>>;
}

interface Found extends Difference {
  at: Place;
  file: string;
  target: TargetName;
}

interface Entry {
  file: string;
  target: keyof typeof TABLE;
  collection: string;
  size: number;
}

export function checkTargets(
  files: string[],
  targets: TargetName[],
): { findings: Finding[]; portability: Portability[] } {
  const [found, entries]: [Found[], Entry[]] = [[], []];
  for (const file of files) {
    const skill = subjectOf(file);
    const locate = locator(skill.document.text);
    for (const target of targets) {
      const outcome = target === "claude-api" ? undefined : { target, ...checkRuntime(skill, TABLE[target]) };
      if (outcome?.size) entries.push({ file, ...outcome });
      for (const { at, end, ...rest } of outcome?.differences ?? checkUpload(skill)) {
        const place = typeof at === "number"
          ? { file, ...locate(at), end: end ? locate(end) : undefined }
          : at;
        found.push({ ...rest, at: place, file, target });
      }
    }
  }
  for (const list of Map.groupBy(entries, ({ target, collection }) => target + collection).values()) {
    const { target, collection } = list[0]!;
    for (const difference of checkList(TABLE[target], sum(list.map(({ size }) => size)))) {
      for (const { file } of list) {
        found.push({ collection, ...difference, at: { file, ...START }, file, target });
      }
    }
  }
  const findings: Finding[] = [];
  addFindings(findings, merged(found));
  const byFile = Map.groupBy(found, ({ file }) => file);
  return { findings, portability: files.map((file) => rowOf(file, byFile.get(file) ?? [], targets)) };
}

function subjectOf(file: string): Subject {
  const skill = openSkillFile(file);
  return { ...skill, quirks: findQuirks(file, skill.document), codex: readCodexSettings(dirname(file)) };
}

function* checkList(facts: Facts, length: number): Generator<Omit<Difference, "at">> {
  const { budget, model } = facts;
  if (facts.namesOnly) {
    const effect = "would list only names, unless the user switches descriptions on.";
    yield { rule: namesOnly, collection: "", effect, hint: "Let each name say what the skill is for." };
  }
  if (budget === null || length <= budget) return;
  const [needed, room] = [length, Math.round(budget / 1000) * 1000].map((count) =>
    count.toLocaleString("en-US")
  );
  yield {
    rule: overflowing,
    effect: `would not fit all descriptions in its list${facts.namesOnly ? ", with descriptions on" : ""}: ` +
      `they take ${needed} characters, and about ${room} fit on ${model}.`,
    hint: "Shorten the descriptions, or split the collection.",
    brief: "list too long",
  };
}

/** What several targets do alike, or do to all skills of a folder, is said once. */
function merged(found: Found[]): Problem[] {
  const keyOf = ({ rule, effect, collection, at }: Found): string =>
    [rule.id, effect, collection ?? [at.file, at.line, at.column]].join("\0");
  return [...Map.groupBy(found, keyOf).values()].map((alike) => {
    const { rule, at, effect } = alike[0]!;
    const all = <T>(part: (item: Found) => T): T[] => [...new Set(alike.map(part))];
    const titleOf = ({ target }: Found): string =>
      target === "claude-api" ? UPLOAD_TITLE : TABLE[target].title;
    const others = all(({ file }) => file).length - 1;
    const more = others > 0 ? ` This holds for ${counted(others, "more skill")}.` : "";
    const hints = all(({ hint }) => hint).map((hint, _, { length }) =>
      length === 1
        ? hint
        : `For ${listed(new Set(alike.filter((item) => item.hint === hint).map(titleOf)))}: ${hint}`
    );
    return { rule, at, message: `${listed(all(titleOf))} ${effect}${more}`, hint: hints.join(" ") };
  });
}

function rowOf(file: string, found: Found[], targets: TargetName[]): Portability {
  const briefsOf = (
    target: TargetName,
  ): string[] => [...new Set(found.flatMap((item) => item.target === target && item.brief || []))];
  return { file, differences: Object.fromEntries(targets.map((target) => [target, briefsOf(target)])) };
}
