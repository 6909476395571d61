/** Divides a skill into the parts that ablation takes out: the sections of its instructions, and its references. */
import { basename, join } from "node:path";
import { referencesAmong } from "../eval/run/plan.ts";
import { listSkillFiles } from "../skill/files.ts";
import type { Skill } from "../skill/skill.ts";
import { estimateTokens } from "../support/numbers.ts";
import { oneLine } from "../support/terminal_text.ts";
import { type Block, blocksOf } from "../validate/markdown.ts";
import { textOrEmpty } from "../validate/text_files.ts";
import { readSkillText } from "./skill.ts";

const TITLE_CHARACTERS = 40;

export interface Part {
  kind: "section" | "reference";
  /** A section's heading, or else its first words. A reference's path. */
  title: string;
  /** Its path in the skill. */
  file: string;
  /** The first and the last, counted from 1. */
  lines: [number, number];
  tokens: number;
  text: string;
}

export interface SkillParts {
  /** Those of SKILL.md, each with its line end. */
  lines: string[];
  parts: Part[];
}

export function partsOf(skill: Skill): SkillParts {
  const { head, body } = readSkillText(skill);
  const lines = linesOf(head + body);
  const above = linesOf(head).length;
  const sections = sectionsOf(blocksOf(body)).map(({ heading, start, end }): Part => {
    const text = lines.slice(above + start, above + end).join("").trimEnd();
    const title = heading || oneLine(text, TITLE_CHARACTERS);
    return { kind: "section", title, file: basename(skill.file), ...sized(text, above + start) };
  });
  const references = referencesAmong(listSkillFiles(skill)).flatMap((file): Part[] => {
    const text = textOrEmpty(join(skill.folder, file)).trimEnd();
    return text ? [{ kind: "reference", title: file, file, ...sized(text, 0) }] : [];
  });
  return { lines, parts: [...sections, ...references] };
}

function linesOf(text: string): string[] {
  return text.split(/(?<=\n|\r(?!\n))/);
}

function sized(text: string, above: number): Pick<Part, "text" | "lines" | "tokens"> {
  return { text, lines: [above + 1, above + linesOf(text).length], tokens: estimateTokens(text) };
}

/** A section runs from a heading to the next. Instructions that have only one are divided into paragraphs. */
function sectionsOf(blocks: Block[]): Block[] {
  const starts = blocks.flatMap(({ level }, at) => level || at === 0 ? at : []);
  const sections = starts.flatMap((from, at) => {
    const next = blocks[starts[at + 1] ?? blocks.length];
    const [first, ...rest] = blocks.slice(from, starts[at + 1]) as [Block, ...Block[]];
    // A heading with sections under it has to stay, or they would seem to belong to the heading before.
    const isParent = first.level && (next?.level ?? 0) > first.level;
    if (isParent && rest.length === 0) return [];
    return { ...first, start: (isParent ? rest[0]! : first).start, end: (rest.at(-1) ?? first).end };
  });
  const paragraphs = blocks.filter(({ level }) => !level);
  return sections.length === 1 && paragraphs.length > 1 ? paragraphs : sections;
}

/** The files that change if these parts are taken out. A reference is left empty, so that links to it still work. */
export function filesWithout(removed: Part[], { lines }: SkillParts): Record<string, string> {
  const kept = [...lines];
  const sections = removed.filter(({ kind }) => kind === "section");
  for (const { lines: [first, last] } of sections) kept.fill("", first - 1, last);
  const text = kept.join("");
  return Object.fromEntries(removed.map(({ kind, file }) => [file, kind === "section" ? text : ""]));
}
