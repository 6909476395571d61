/** What the runtimes that a skill is meant for would do with it. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { findQuirks } from "../../runtimes/quirks.ts";
import { type RuntimeName, RUNTIMES, type TargetName } from "../../runtimes/table.ts";
import { textOf } from "../../skill/document.ts";
import { redact } from "../../support/masker.ts";
import { counted, listed, sum } from "../../support/numbers.ts";
import { addFindings } from "../findings.ts";
import { locator, START } from "../positions.ts";
import type { Finding, Place, Problem, RuleConfig, SkillFile } from "../rule.ts";
import { dropped, namesOnly, overflowing } from "../rules/targets.ts";
import type { Difference, ExaminedSkill } from "./difference.ts";
import { Placements } from "./placement.ts";
import { checkRuntime, listedSize, placeholdersIn } from "./runtime.ts";
import { readCodexSettings } from "./settings.ts";
import { checkUpload, UPLOAD_TITLE } from "./upload.ts";

/** One row of the table of skills by targets. */
export interface Portability {
  /** A SKILL.md. */
  file: string;
  /** For each target, a few words on each thing that it would drop, cut, ignore or refuse. */
  differences: Partial<Record<TargetName, string[]>>;
}

interface Found extends Difference {
  at: Place;
  file: string;
  target: TargetName;
}

/** A skill in a runtime's list. */
interface Entry {
  file: string;
  name: string;
  size: number;
  target: RuntimeName;
  list: string;
}

const MOST_BRIEF_LENGTH = 40;

export function checkTargets(
  skills: SkillFile[],
  targets: TargetName[],
  rules: RuleConfig,
): { findings: Finding[]; portability: Portability[] } {
  const [found, entries]: [Found[], Entry[]] = [[], []];
  const placements = new Placements();
  const unread = new Set<string>();

  function differencesOf(skill: ExaminedSkill, target: TargetName): Difference[] {
    if (target === "claude-api") return [...checkUpload(skill)];
    const { file, document } = skill;
    const { list, differences: ofPlace } = placements.of(file, RUNTIMES[target]);
    const differences = [...ofPlace, ...checkRuntime(skill, RUNTIMES[target])];
    const size = differences.some(({ rule }) => rule === dropped) ? 0 : listedSize(skill, RUNTIMES[target]);
    if (size > 0) entries.push({ file, name: textOf(document, "name"), size, target, list });
    return differences;
  }

  for (const opened of skills) {
    const [{ file }, skill] = [opened, examine(opened)];
    const locate = locator(skill.document.text);
    if (!skill.document.fields && skill.quirks.size === 0) unread.add(file);
    for (const target of targets) {
      for (const { at, end, ...rest } of differencesOf(skill, target)) {
        const place = typeof at === "number"
          ? { file, ...locate(at), end: end ? locate(end) : undefined }
          : at;
        found.push({ ...rest, at: place, file, target });
      }
    }
  }
  const all = found.concat(
    [...Map.groupBy(entries, ({ target, list }) => target + list).values()].flatMap(checkList),
  );
  const findings: Finding[] = [];
  addFindings(findings, merged(all, rules));
  const byFile = Map.groupBy(all, ({ file }) => file);
  const portability = skills.map(({ file }) =>
    rowOf(file, byFile.get(file) ?? [], targets, !unread.has(file))
  );
  return { findings, portability };
}

function examine(skill: SkillFile): ExaminedSkill {
  const { file } = skill;
  const tools = join(dirname(file), "tools.ts");
  return {
    ...skill,
    quirks: findQuirks(file, skill.document),
    tools: existsSync(tools) ? tools : undefined,
    placeholders: placeholdersIn(skill.document),
    codex: readCodexSettings(dirname(file)),
  };
}

/** Whether the skills that a runtime shows in one list would all fit there. */
function checkList(entries: Entry[]): Found[] {
  const { target, list } = entries[0]!;
  const { budget, model, namesOnly: listsOnlyNames } = RUNTIMES[target];
  // Copies of one skill take its room once.
  const size = sum([...new Map(entries.map(({ name, size }) => [name, size])).values()]);
  const differences: Omit<Difference, "at">[] = [];
  if (listsOnlyNames) {
    const effect = "would list only names, unless the user switches descriptions on.";
    differences.push({
      rule: namesOnly,
      oncePer: "run",
      effect,
      hint: "Let each name say what the skill is for.",
    });
  }
  if (budget && size > budget) {
    const [needed, room] = [size, Math.round(budget / 1000) * 1000].map((count) =>
      count.toLocaleString("en-US")
    );
    differences.push({
      rule: overflowing,
      oncePer: list,
      effect:
        `would not fit all descriptions in its list${listsOnlyNames ? ", with descriptions on" : ""}: ` +
        `they take ${needed} characters, and about ${room} fit on ${model}.`,
      hint: "Shorten the descriptions, or split the collection.",
      brief: "list too long",
    });
  }
  return differences.flatMap((difference) =>
    entries.map(({ file }) => ({ ...difference, at: { file, ...START }, file, target }))
  );
}

/** Joins what several targets do alike, or do to many skills, unless the project gives it different severities. */
function merged(found: Found[], rules: RuleConfig): Problem[] {
  const keyOf = ({ rule, effect, oncePer, at }: Found): string =>
    [rule.id, rules.levelOf(rule.id, at.file), effect, oncePer ?? [at.file, at.line, at.column]].join("\0");
  return [...Map.groupBy(found, keyOf).values()].map((alike) => {
    const { rule, at, effect, subject } = alike[0]!;
    const all = <T>(part: (item: Found) => T): T[] => [...new Set(alike.map(part))];
    const titleOf = ({ target }: Found): string =>
      target === "claude-api" ? UPLOAD_TITLE : RUNTIMES[target].title;
    const others = all(({ file }) => file).length - 1;
    const more = others > 0 ? ` This holds for ${counted(others, "more skill")}.` : "";
    const hints = all(({ hint }) => hint).map((hint, _, { length }) =>
      length === 1
        ? hint
        : `For ${listed(new Set(alike.filter((item) => item.hint === hint).map(titleOf)))}: ${hint}`
    );
    const message = `${listed(all(titleOf))} ${effect}${more}`;
    return { rule, at, subject, targets: all(({ target }) => target), message, hint: hints.join(" ") };
  });
}

function rowOf(file: string, found: Found[], targets: TargetName[], isRead: boolean): Portability {
  const briefsOf = (target: TargetName): string[] =>
    found.flatMap((item) => item.target === target && item.brief || [])
      .map((brief) => redact(brief).slice(0, MOST_BRIEF_LENGTH).toWellFormed());
  // An empty cell reads as "ok", which cannot be said for a runtime that nobody has measured.
  const caveatOf = (target: TargetName): string[] =>
    target !== "claude-api" && RUNTIMES[target].version === null ? ["not measured"] : [];
  const cells = targets.map((target) => [
    target,
    isRead ? [...new Set(briefsOf(target)), ...caveatOf(target)] : ["not checked"],
  ]);
  return { file, differences: Object.fromEntries(cells) };
}
