/** Applies the edits that rules propose for a SKILL.md, as long as the file still means the same. */
import { isDeepStrictEqual } from "node:util";
import type { Archives } from "../skill/archive.ts";
import { parseSkillDocument, textOf } from "../skill/document.ts";
import { childrenOf, type Field, type Value } from "../skill/front_matter.ts";
import { readExtensions } from "../skill/load.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { displayPath, whileLocked, writeAtomically } from "../support/files.ts";
import { checkDocument, skillFileOf } from "./check_skill.ts";
import type { Edit, Problem, RuleConfig, SkillFile } from "./rule.ts";
import { EXTENSIONS } from "./rules/front_matter.ts";

/** One fix can enable another: a key can be moved once it is quoted. Real files need far fewer rounds than this. */
const MAX_ROUNDS = 40;

/** A value without its positions and style. */
function bare(value: Value | Field): unknown {
  if (typeof value === "string") return value;
  return Array.isArray(value) ? value.map(bare) : [value.key, bare(value.value)];
}

/** Everything that a fix must keep, whatever the layout. */
function meaningOf({ document, fields }: SkillFile): unknown {
  const values = new Map<string, unknown>();
  const note = (field: Field, prefix: string): void => {
    if (!EXTENSIONS.includes(field.key)) values.set(prefix + field.key, bare(field.value));
  };
  for (const field of fields) {
    if (field.key !== "metadata" || (field.type !== "map" && field.type !== "null")) note(field, "/");
    else for (const child of childrenOf(field)) note(child, "metadata/");
  }
  const [name, description] = [textOf(document, "name"), textOf(document, "description")];
  return [values, name, description, readExtensions(fields), document.text.slice(document.bodyStart)];
}

const overlaps = (a: Edit, b: Edit): boolean => a.start === b.start || (a.start < b.end && b.start < a.end);

/** Applies the fixes that do not collide. Returns undefined if that would change a value or leave the file worse. */
function attempt(skill: SkillFile, problems: Problem[]): { skill: SkillFile; fixed: number } | undefined {
  const edits: Edit[] = [];
  const applied = problems.filter((problem) => {
    const isFree = problem.edits!.every((edit) => !edits.some((other) => overlaps(edit, other)));
    if (isFree) edits.push(...problem.edits!);
    return isFree;
  });
  const before = skill.document.text;
  let text = "";
  let done = 0;
  for (const edit of edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
    text += before.slice(done, edit.start) + edit.text;
    done = edit.end;
  }
  // Removing the byte order mark is the one fix with no edits.
  const keepsMark = skill.document.hasByteOrderMark && applied.every((problem) => problem.edits!.length > 0);
  const after = skillFileOf(skill.file, parseSkillDocument(text + before.slice(done), keepsMark));
  const isSound = after.document.problems.length <= skill.document.problems.length &&
    (after.document.text !== before || keepsMark !== skill.document.hasByteOrderMark) &&
    isDeepStrictEqual(meaningOf(after), meaningOf(skill));
  return isSound ? { skill: after, fixed: applied.length } : undefined;
}

export interface FileFix {
  file: string;
  before: string;
  after: string;
  fixed: number;
}

/** Returns undefined when there is nothing to fix. A rule that is off fixes nothing. */
export function planFix(original: SkillFile, rules: RuleConfig): FileFix | undefined {
  const { file } = original;
  let skill = original;
  let fixed = 0;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const fixable = checkDocument(skill, rules.allowedKeys)
      .filter(({ rule, edits }) => edits && rules.levelOf(rule.id, file) !== "off");
    if (fixable.length === 0) break;
    // If the fixes are not safe together, one of them may still be safe alone.
    let step = attempt(skill, fixable);
    for (const problem of fixable.slice(0, MAX_ROUNDS)) step ??= attempt(skill, [problem]);
    if (!step) break;
    skill = step.skill;
    fixed += step.fixed;
  }
  const contentOf = ({ document }: SkillFile) => (document.hasByteOrderMark ? "\ufeff" : "") + document.text;
  return fixed > 0 ? { file, before: contentOf(original), after: contentOf(skill), fixed } : undefined;
}

export function planFixes(files: string[], rules: RuleConfig, archives?: Archives): FileFix[] {
  const archive = files.map((file) => archives?.around(file)).find(Boolean);
  if (archive) {
    const remedy = "Unpack it, fix the folder, and pack that.";
    throw new InputError(`${displayPath(archive.origin)} is an archive, which cannot be fixed. ${remedy}`);
  }
  return files.flatMap((file) => rules.ignores(file) ? [] : planFix(skillFileOf(file), rules) ?? []);
}

/** Fixes the files in place, and returns how many problems were fixed in each. */
export function fixFiles(files: string[], rules: RuleConfig, archives?: Archives): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { file } of planFixes(files, rules, archives)) {
    try {
      whileLocked(file, () => {
        // The fix is planned again under the lock, since someone may have edited the file in the meantime.
        const fix = planFix(skillFileOf(file), rules);
        if (!fix) return;
        writeAtomically(file, fix.after);
        counts.set(file, fix.fixed);
      });
    } catch (error) {
      throw new InputError(`${file} could not be fixed. ${messageOf(error)}.`);
    }
  }
  return counts;
}
