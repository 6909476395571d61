import type { SkillDocument } from "../skill/document.ts";
import type { Field } from "../skill/front_matter.ts";
import type { Skill, SkillRegistry } from "../skill/skill.ts";
import type { Position } from "./positions.ts";

/** `error`: it will not load or will break. `warning`: off the specification, or probably a mistake. */
export type Severity = "error" | "warning" | "note";

export interface Rule {
  id: string;
  severity: Severity;
  /** What the rule finds, in one line. */
  summary: string;
  /** Why that matters and what to do, in Markdown. */
  explanation: string;
  /** What `--fix` does about it, if anything. */
  fix?: string;
}

/** Replaces a stretch of SKILL.md. Rules give offsets, and findings positions. */
export interface Edit<At = number> {
  start: At;
  end: At;
  text: string;
}

export interface Problem {
  rule: Rule;
  /** An offset into the text being checked, or a place in any file. */
  at: number | Place;
  /** With an offset, where the problem ends. By default that is the end of its line. */
  end?: number;
  /** What is wrong. */
  message: string;
  /** What to do. */
  hint: string;
  /** Present when the remedy is mechanical. */
  edits?: Edit[];
  /** The file that is at fault, where the problem is placed in another so that no report quotes it. Absolute. */
  about?: string;
}

export interface Place extends Position {
  /** Absolute. */
  file: string;
  /** Just past the last character. Absent where only the start is known. */
  end?: Position;
}

export interface Finding extends Required<Place> {
  rule: string;
  severity: Severity;
  message: string;
  hint: string;
  fixable: boolean;
  /** What fixes it. Empty if nothing does, if saving the file is enough, or if it would show a credential. */
  edits: Edit<Position>[];
}

export interface SkillFile {
  /** Absolute path of the SKILL.md. */
  file: string;
  document: SkillDocument;
  /** Empty when the front matter could not be read. */
  fields: Field[];
}

export interface TextFile {
  /** Relative to the skill, with forward slashes. */
  path: string;
  text: string;
}

export interface SkillFolder {
  folder: string;
  /** Where the Markdown of SKILL.md starts. 0 when it has no front matter. */
  bodyStart: number;
  /** Relative to the skill, with forward slashes. Skills nested in this one are left out. */
  paths: Set<string>;
  /** Its Markdown files, SKILL.md first. */
  pages: [TextFile, ...TextFile[]];
}

/** What is kept of a skill once its files have been checked. */
export interface CollectionEntry {
  skill: Skill;
  places: Record<"name" | "description" | "requires", Place>;
}

/** All that one run checks together. */
export interface Collection {
  entries: CollectionEntry[];
  datasets: string[];
  /** Files that were meant to be skills, and are not found as such. */
  strays: string[];
  /** The checked skills with their siblings, the project's and the bundled ones. Loaded on first use. */
  registry(): SkillRegistry;
  /** Looks among the checked skills first, which usually saves loading the rest. */
  find(name: string): Skill | undefined;
  /** Whether `--tools` allows running skill code. */
  runTools: boolean;
}

type Problems = Iterable<Problem>;

/** Rules that share a look at the same thing. */
export interface RuleGroup {
  title: string;
  rules: Rule[];
  /** Offsets count into SKILL.md. Only these problems may carry edits. */
  checkDocument?(skill: SkillFile): Problems;
  /** Searches any text file of a skill. Offsets count into that file. */
  checkText?(text: string): Problems;
  /** Offsets count into SKILL.md. */
  checkFolder?(skill: SkillFolder): Problems | Promise<Problems>;
  checkCollection?(collection: Collection): Problems | Promise<Problems>;
}
