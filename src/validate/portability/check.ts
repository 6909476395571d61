/** What the runtimes that a skill is meant for would do with it. */
import { dirname } from "node:path";
import { findQuirks } from "../../runtimes/quirks.ts";
import { type RuntimeName, RUNTIMES, type TargetName } from "../../runtimes/table.ts";
import { textOf } from "../../skill/document.ts";
import { redact } from "../../support/masker.ts";
import { counted, listed, number, sum } from "../../support/numbers.ts";
import { addFindings } from "../findings.ts";
import { locator, START } from "../positions.ts";
import type { Finding, Place, Problem, RuleConfig, SkillFile } from "../rule.ts";
import { dropped, namesOnly, overflowing } from "../rules/targets.ts";
import type { Difference } from "./difference.ts";
import { checkPlacement, type Listing, siteOf } from "./placement.ts";
import { readCodexSettings } from "./settings.ts";
import { checkRuntime, checkUpload, listedSize } from "./target.ts";

/** One row of the table of skills by targets. */
export interface Portability {
  /** The path of a SKILL.md. */
  file: string;
  /** For each target, a few words on each thing that it would drop, cut, ignore or refuse. */
  differences: Partial<Record<TargetName, string[]>>;
}

type Found = Difference & { at: Place; file: string; target: TargetName };
/** A skill in one of a runtime's lists, with the characters that it takes there. */
type Entry = { file: string; name: string; size: number; target: RuntimeName; list: string };

const MAX_BRIEF_LENGTH = 40;

export function checkTargets(
  skills: SkillFile[],
  targets: TargetName[],
  rules: RuleConfig,
): { findings: Finding[]; portability: Portability[] } {
  const found: Found[] = [];
  const entries: Entry[] = [];
  const listings = new Map<string, Listing>();
  const unread = new Set<string>();
  for (const opened of skills) {
    const { file, document } = opened;
    const skill = { ...opened, quirks: findQuirks(file, document), codex: readCodexSettings(dirname(file)) };
    if (!document.fields && skill.quirks.size === 0) unread.add(file);

    const site = siteOf(file);
    const differencesIn = (target: RuntimeName): Difference[] => {
      const { list, differences } = checkPlacement(site, RUNTIMES[target], listings);
      const all = [...differences, ...checkRuntime(skill, RUNTIMES[target])];
      const size = all.some(({ rule }) => rule === dropped) ? 0 : listedSize(skill, RUNTIMES[target]);
      if (size > 0) entries.push({ file, name: textOf(document, "name"), size, target, list });
      return all;
    };
    const locate = locator(document.text);
    const placeOf = ({ at, end }: Difference): Place =>
      typeof at === "number" ? { file, ...locate(at), end: end ? locate(end) : undefined } : at;
    for (const target of targets) {
      const differences = target === "claude-api" ? checkUpload(skill) : differencesIn(target);
      for (const one of differences) found.push({ ...one, at: placeOf(one), file, target });
    }
  }
  const lists = Map.groupBy(entries, ({ target, list }) => target + list).values();
  const all = [...found, ...lists.flatMap(checkList)];
  const findings: Finding[] = [];
  addFindings(findings, merged(all, rules));
  const byFile = Map.groupBy(all, ({ file }) => file);
  const portability = skills.map(({ file }) => {
    const cellFor = (name: TargetName) => unread.has(file) ? ["not checked"] : cellOf(name, byFile.get(file));
    return { file, differences: Object.fromEntries(targets.map((name) => [name, cellFor(name)])) };
  });
  return { findings, portability };
}

/** Whether the skills that a runtime shows in one list would all fit there. */
function* checkList(entries: Entry[]): Generator<Found> {
  const { target, list } = entries[0]!;
  const { budget, model, namesOnly: listsOnlyNames } = RUNTIMES[target];
  const forAll = (difference: Omit<Difference, "at">): Found[] =>
    entries.map(({ file }) => ({ ...difference, at: { file, ...START }, file, target }));
  if (listsOnlyNames) {
    const effect = "would list only names, unless the user switches descriptions on.";
    const hint = "Let each name say what the skill is for.";
    yield* forAll({ rule: namesOnly, oncePer: "run", effect, hint });
  }
  // Copies of one skill count only once.
  const size = sum([...new Map(entries.map(({ name, size }) => [name, size])).values()]);
  if (!budget || size <= budget) return;
  const [needed, room] = [size, Math.round(budget / 1000) * 1000].map(number);
  const effect =
    `would not fit all descriptions in its list${listsOnlyNames ? ", with descriptions on" : ""}: ` +
    `they take ${needed} characters, and about ${room} fit on ${model}.`;
  const hint = "Shorten the descriptions, or split the collection.";
  yield* forAll({ rule: overflowing, oncePer: list, effect, hint, brief: "list too long" });
}

const titleOf = ({ target }: Found) => target === "claude-api" ? "The Claude API" : RUNTIMES[target].title;

/** Merges a difference that several targets or skills share into one problem, unless their severities differ. */
function merged(found: Found[], rules: RuleConfig): Problem[] {
  const keyOf = ({ rule, effect, oncePer, at }: Found): string =>
    [rule.id, rules.levelOf(rule.id, at.file), effect, oncePer ?? [at.file, at.line, at.column]].join("\0");
  return [...Map.groupBy(found, keyOf).values()].map((alike) => {
    const { rule, at, effect, subject, hint } = alike[0]!;
    const all = <T>(part: (item: Found) => T): T[] => [...new Set(alike.map(part))];
    const others = all(({ file }) => file).length - 1;
    const more = others > 0 ? ` This holds for ${counted(others, "more skill")}.` : "";
    const hints = [...Map.groupBy(alike, ({ hint }) => hint)]
      .map(([hint, same]) => `For ${listed(new Set(same.map(titleOf)))}: ${hint}`);
    const message = `${listed(all(titleOf))} ${effect}${more}`;
    const targets = all(({ target }) => target);
    return { rule, at, subject, targets, message, hint: hints.length > 1 ? hints.join(" ") : hint };
  });
}

function cellOf(target: TargetName, found: Found[] = []): string[] {
  const briefs = found.flatMap((item) => item.target === target && item.brief ? [item.brief] : [])
    .map((brief) => redact(brief).slice(0, MAX_BRIEF_LENGTH).toWellFormed());
  // An empty cell reads as "ok", which cannot be said for a runtime that nobody has measured.
  if (target !== "claude-api" && RUNTIMES[target].version === null) briefs.push("not measured");
  return [...new Set(briefs)];
}
