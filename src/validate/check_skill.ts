import { findExtension } from "../skill/extensions.ts";
import { type Field, findField } from "../skill/front_matter.ts";
import { skillFromDocument, withBodyOnDisk } from "../skill/read.ts";
import type { LoadProblem } from "../skill/skill.ts";
import { estimateTokens } from "../support/numbers.ts";
import { addFindings } from "./findings.ts";
import { locator, START } from "./positions.ts";
import type { CollectionEntry, Finding, Place, SkillFile } from "./rule.ts";
import { checkDocument } from "./skill_file.ts";

export interface CheckedSkill {
  /** Absent when the skill does not load. */
  entry?: CollectionEntry;
  findings: Finding[];
  loadProblems: LoadProblem[];
  tokens: { description: number; body: number };
}

function placesIn({ file, document, fields }: SkillFile): CollectionEntry["places"] {
  const locate = locator(document.text);
  const place = (field?: Field): Place =>
    field ? { file, ...locate(field.valueStart), end: locate(field.valueEnd) } : { file, ...START };
  return {
    name: place(findField(fields, "name")),
    description: place(findField(fields, "description")),
    requires: place(findExtension(fields, "requires_skills")),
  };
}

/** Loads a skill, and runs the rules that need only its SKILL.md. */
export function checkSkill(subject: SkillFile, allowedKeys?: string[]): CheckedSkill {
  const { file } = subject;
  const findings: Finding[] = [];
  addFindings(findings, checkDocument(subject, allowedKeys), file, subject.document.text);
  const { skill, problems: loadProblems } = skillFromDocument(subject.document, file, "project");
  const tokens = {
    description: skill?.modelInvocable ? estimateTokens(`${skill.name}: ${skill.description}`) : 0,
    body: estimateTokens(skill?.body ?? ""),
  };
  const entry = skill && { skill: withBodyOnDisk(skill), places: placesIn(subject) };
  return { entry, findings, loadProblems, tokens };
}
