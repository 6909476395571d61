import type { Rule, Severity } from "./rule.ts";

export const LEVELS = ["off", "note", "warning", "error"] as const satisfies (Severity | "off")[];
export type Level = typeof LEVELS[number];

/** A project's say in what is reported. Paths are absolute. */
export interface Grading {
  ignores(file: string): boolean;
  levelOf(rule: Rule, file: string): Level;
}

export const DEFAULT_GRADING: Grading = { ignores: () => false, levelOf: (rule) => rule.severity };

/** `levels`, by rule id, win over `base`. */
export function regrade(base: Grading, levels: Map<string, Level>): Grading {
  return { ...base, levelOf: (rule, file) => levels.get(rule.id) ?? base.levelOf(rule, file) };
}
