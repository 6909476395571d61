/** What a rule is, what its check is given, and what it reports. */
import type { TargetName } from "../runtimes/table.ts";
import type { SkillDocument } from "../skill/document.ts";
import type { Field } from "../skill/front_matter.ts";
import type { Skill, SkillRegistry } from "../skill/skill.ts";
import type { Position } from "./positions.ts";
import type { Scope } from "./scope.ts";

/** `error`: it will not load or will break. `warning`: off the specification, or probably a mistake. */
export type Severity = "error" | "warning" | "note";

export const LEVELS = ["off", "note", "warning", "error"] as const satisfies (Severity | "off")[];
export type Level = typeof LEVELS[number];

export const isLower = (level: Level, than: Level): boolean => LEVELS.indexOf(level) < LEVELS.indexOf(than);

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

export function defineRule(id: string, severity: Severity, texts: Omit<Rule, "id" | "severity">): Rule {
  return { id, severity, ...texts };
}

/** A project's settings for the rules. Paths are absolute. */
export interface RuleConfig {
  ignores(file: string): boolean;
  /** Returns undefined where the rule's own severity applies. */
  levelOf(rule: string, file: string): Level | undefined;
  /** Front-matter keys outside the specification that are neither reported nor moved. */
  allowedKeys?: string[];
}

export const DEFAULT_RULES: RuleConfig = { ignores: () => false, levelOf: () => undefined };

/** Replaces a range of SKILL.md. In a problem its ends are offsets, and in a finding they are positions. */
export interface Edit<At = number> {
  start: At;
  end: At;
  text: string;
}

export interface Place extends Position {
  /** An absolute path. */
  file: string;
  /** Just past the last character. It is absent where only the start is known. */
  end?: Position;
}

/** What a baseline and `since` need to recognise a finding without reading its message. Reports leave it out. */
export interface Identity {
  /**
   * Distinguishes this finding from others of the same rule and file, such as a key or a link's target. Baselines
   * store it, so it must not contain message wording. If it changes, accepted findings are reported again.
   */
  subject?: string;
  targets?: TargetName[];
  /** The other skill's SKILL.md, if the problem is a conflict between two skills. */
  rival?: string;
  /** The absolute path of a file that is at fault as a whole. A baseline accepts it until that file changes. */
  faultyFile?: string;
}

export interface Problem extends Identity {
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
}

/** A problem as plain data, with its position worked out and credentials masked. */
export interface Finding extends Required<Place> {
  rule: string;
  severity: Severity;
  message: string;
  hint: string;
  fixable: boolean;
  /** What fixes it. Empty if nothing does, if saving the file is enough, or if it would show a credential. */
  edits: Edit<Position>[];
}

export const failsRun = ({ severity }: Finding, strict = false): boolean =>
  severity === "error" || (severity === "warning" && strict);

export interface SkillFile {
  /** The absolute path of the SKILL.md. */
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
  /** Where the Markdown of SKILL.md starts, or 0 when it has no front matter. */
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
export interface Collection extends Scope {
  entries: CollectionEntry[];
  /** The checked skills with their siblings, the project's and the bundled ones. Loaded on first use. */
  registry(): SkillRegistry;
  /** Looks among the checked skills first, which usually saves loading the rest. */
  find(name: string): Skill | undefined;
  /** Whether the user allows running skill code. */
  runTools?: boolean;
}

type Problems = Iterable<Problem>;

/** Related rules and the checks that report them. A group is a section of the rule reference. */
export interface RuleGroup {
  title: string;
  rules: Rule[];
  /** Offsets refer to SKILL.md. Only these problems may carry edits. */
  checkDocument?(skill: SkillFile): Problems;
  /** Searches each text file of a skill. Offsets refer to that file. */
  checkText?(file: TextFile): Problems;
  /** Offsets refer to SKILL.md. */
  checkFolder?(skill: SkillFolder): Problems | Promise<Problems>;
  checkCollection?(collection: Collection): Problems | Promise<Problems>;
}

export const isInGroup = (group: RuleGroup, rule: string): boolean =>
  group.rules.some(({ id }) => id === rule);
