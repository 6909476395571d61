import { readDocument, textOf } from "../../skill/document.ts";
import { findField } from "../../skill/front_matter.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import { quote } from "../../validate/edits.ts";

/** A SKILL.md as it is, and with another description. Every other byte stays. */
export function rewritten(skill: Skill, description: string): { before: string; after: string } {
  const document = readDocument(skill.file);
  const { text, fields = [], hasByteOrderMark } = document;
  if (textOf(document, "description") !== skill.description) {
    throw new InputError(
      `The description in ${displayPath(skill.file)} was edited meanwhile. Run this again.`,
    );
  }
  const { valueStart, valueEnd } = findField(fields, "description")!;
  // A block of text takes its last line end with it.
  const end = valueStart + text.slice(valueStart, valueEnd).trimEnd().length;
  const mark = hasByteOrderMark ? "\ufeff" : "";
  const before = mark + text;
  if (description === skill.description) return { before, after: before };
  return { before, after: mark + text.slice(0, valueStart) + quote(description) + text.slice(end) };
}
