import { isDeepStrictEqual } from "node:util";
import { parseSkillDocument, textOf } from "../skill/document.ts";
import { LIST_EXTENSIONS, readExtensions, TEXT_EXTENSIONS } from "../skill/extensions.ts";
import { childrenOf, type Field } from "../skill/front_matter.ts";
import type { Edit, Problem, Rule, SkillFile } from "./rule.ts";
import { checkDocument, skillFileOf } from "./skill_file.ts";

/** A fix may uncover another, as quoting a key lets it be moved. Real files need far fewer rounds. */
const MOST_ROUNDS = 40;
const EXTENSIONS = [...TEXT_EXTENSIONS, ...LIST_EXTENSIONS];

/** Everything that a fix must keep, whatever the layout. */
function meaningOf({ document, fields }: SkillFile): unknown {
  const bare = (value: unknown): unknown =>
    Array.isArray(value)
      ? value.map(bare)
      : typeof value === "string"
      ? value
      : [(value as Field).key, bare((value as Field).value)];
  const values = new Map<string, unknown>();
  const note = (field: Field, prefix: string): void => {
    if (!EXTENSIONS.includes(field.key)) values.set(prefix + field.key, bare(field.value));
  };
  for (const field of fields) {
    if (field.key !== "metadata" || (field.type !== "map" && field.type !== "null")) note(field, "/");
    else for (const child of childrenOf(field)) note(child, "metadata/");
  }
  return [
    values,
    textOf(document, "name"),
    textOf(document, "description"),
    readExtensions(fields),
    document.text.slice(document.bodyStart),
  ];
}

function overlaps(a: Edit, b: Edit): boolean {
  return a.start === b.start || (a.start < b.end && b.start < a.end);
}

/** Applies the fixes that do not collide. Nothing if that would change a value or leave the file worse. */
function attempt(skill: SkillFile, problems: Problem[]): { skill: SkillFile; fixed: number } | undefined {
  const edits: Edit[] = [];
  const applied = problems.filter((problem) => {
    const isFree = problem.edits!.every((edit) => !edits.some((other) => overlaps(edit, other)));
    if (isFree) edits.push(...problem.edits!);
    return isFree;
  });
  const before = skill.document.text;
  let [text, done] = ["", 0];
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

export function contentOf({ document }: SkillFile): string {
  return (document.hasByteOrderMark ? "\ufeff" : "") + document.text;
}

/** The file's new content, or nothing when there is nothing to fix. Rules that are not `wanted` are left alone. */
export function fixSkillFile(
  original: SkillFile,
  wanted: (rule: Rule) => boolean = () => true,
  allowedKeys?: string[],
): { content: string; fixed: number } | undefined {
  let [skill, fixed] = [original, 0];
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const fixable = checkDocument(skill, allowedKeys).filter(({ rule, edits }) => edits && wanted(rule));
    if (fixable.length === 0) break;
    let step = attempt(skill, fixable);
    for (const problem of fixable.slice(0, MOST_ROUNDS)) step ??= attempt(skill, [problem]);
    if (!step) break;
    [skill, fixed] = [step.skill, fixed + step.fixed];
  }
  return fixed > 0 ? { content: contentOf(skill), fixed } : undefined;
}
