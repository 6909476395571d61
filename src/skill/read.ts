import { basename, dirname } from "node:path";
import { InputError } from "../support/errors.ts";
import { readDocument, type SkillDocument, textOf } from "./document.ts";
import { readExtensions } from "./extensions.ts";
import { SKILL_FILE } from "./folders.ts";
import type { LoadProblem, Skill, SkillSource } from "./skill.ts";

export interface ReadResult {
  skill?: Skill;
  /** One `failed` with no skill, and otherwise at most one `mended`. */
  problems: LoadProblem[];
}

export function readSkill(file: string, source: SkillSource): ReadResult {
  return skillFromDocument(readDocument(file), file, source);
}

/** One getter for all skills: a closure for each would cost more than the rest of it. */
const BODY_FROM_DISK = {
  enumerable: true,
  get(this: Skill): string {
    const { skill, problems } = readSkill(this.file, this.source);
    if (skill) return skill.body;
    throw new InputError(
      `The skill "${this.name}" no longer loads from ${this.file}. ${problems[0]!.reason}`,
    );
  },
};

/** Makes `skill` read its body when asked, so that thousands of bodies need not stay in memory. */
export function withBodyOnDisk(skill: Omit<Skill, "body">): Skill {
  return Object.defineProperty(skill, "body", BODY_FROM_DISK) as Skill;
}

export function bodyOf({ text, bodyStart }: SkillDocument): string {
  return text.slice(bodyStart).replace(/\r\n?/g, "\n").replace(/^\s*\n/, "");
}

/** Lenient: only a file with no readable description is refused, since no model could choose it. */
export function skillFromDocument(document: SkillDocument, file: string, source: SkillSource): ReadResult {
  const defects = document.problems.map((problem) => problem.message);
  const description = textOf(document, "description");
  if (!document.fields || description === "") {
    const reason = document.fields
      ? ["The front matter has no description.", defects[0]].join(" ")
      : defects[0]!;
    return { problems: [{ kind: "failed", file, reason: reason.trim() }] };
  }
  const folder = dirname(file);
  const name = textOf(document, "name").replace(/\s+/g, " ");
  if (name === "") defects.push("The front matter has no name, so the folder's is used.");
  if (basename(file) !== SKILL_FILE) defects.push(`The file should be named ${SKILL_FILE}.`);
  return {
    skill: {
      name: name || basename(folder),
      description,
      folder,
      file,
      source,
      body: bodyOf(document),
      ...readExtensions(document.fields),
    },
    problems: defects.slice(0, 1).map((reason) => ({ kind: "mended", file, reason })),
  };
}
