import { Buffer } from "node:buffer";
import { readDocument, type SkillDocument } from "../skill/document.ts";
import { statOrNothing } from "../support/files.ts";
import type { Problem, SkillFile } from "./rule.ts";
import { GROUPS } from "./rules/all.ts";

export function skillFileOf(file: string, document: SkillDocument, hasByteOrderMark = false): SkillFile {
  return { file, document, fields: document.fields ?? [], hasByteOrderMark };
}

export function openSkillFile(file: string): SkillFile {
  const document = readDocument(file);
  // Decoding drops the mark, which leaves the text three bytes shorter than the file.
  const dropped = document.fields ? (statOrNothing(file)?.size ?? 0) - Buffer.byteLength(document.text) : 0;
  return skillFileOf(file, document, dropped === 3);
}

/** What SKILL.md shows by itself, with no look at the disk. */
export function checkDocument(skill: SkillFile): Problem[] {
  return GROUPS.flatMap((group) => [...group.checkDocument?.(skill) ?? []]);
}
