import { readDocument, type SkillDocument } from "../skill/document.ts";
import type { Problem, SkillFile } from "./rule.ts";
import { GROUPS } from "./rules/all.ts";
import { withoutAllowed } from "./rules/keys.ts";

const DOCUMENT_CHECKS = GROUPS.flatMap((group) => group.checkDocument ?? []);

export function skillFileOf(file: string, document: SkillDocument): SkillFile {
  return { file, document, fields: document.fields ?? [] };
}

export function openSkillFile(file: string): SkillFile {
  return skillFileOf(file, readDocument(file));
}

/** What SKILL.md shows by itself, with no look at the disk. */
export function checkDocument(skill: SkillFile, allowedKeys: string[] = []): Problem[] {
  return withoutAllowed(DOCUMENT_CHECKS.flatMap((check) => [...check(skill)]), skill, allowedKeys);
}
