import type { Severity } from "./rule.ts";

export const LEVELS = ["off", "note", "warning", "error"] as const satisfies (Severity | "off")[];
export type Level = typeof LEVELS[number];

export const isLower = (level: Level, than: Level): boolean => LEVELS.indexOf(level) < LEVELS.indexOf(than);

/** A project's say in what is reported. Paths are absolute. */
export interface RuleConfig {
  ignores(file: string): boolean;
  /** Nothing where the rule's own severity holds. */
  levelOf(rule: string, file: string): Level | undefined;
  /** Front-matter keys outside the specification that are neither reported nor moved. */
  allowedKeys?: string[];
}

export const DEFAULT_RULES: RuleConfig = { ignores: () => false, levelOf: () => undefined };

/** `levels`, by rule id, win over `base`. */
export function withLevels(base: RuleConfig, levels: Map<string, Level>): RuleConfig {
  return { ...base, levelOf: (rule, file) => levels.get(rule) ?? base.levelOf(rule, file) };
}
