import type { Price } from "../../eval/solver.ts";
import type { OWN_RUNTIME, RuntimeName } from "../../runtimes/names.ts";
import type { LoopFlags, ModelFlags, PermissionFlags, SkillFlags } from "../usage/shared.ts";

export const EVAL_FORMATS = ["text", "json", "junit", "markdown", "html", "github"] as const;
export type EvalFormat = typeof EVAL_FORMATS[number];

export function flagOf(key: keyof EvalFlags): string {
  return `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** `select` is absent unless it was typed, so that a replay can take it from the recording. */
export interface EvalFlags
  extends Omit<ModelFlags, "model">, SkillFlags, PermissionFlags, Partial<LoopFlags> {
  dataset?: string[];
  skill?: string[];
  filter?: string[];
  since?: string;
  /** False under `--no-bundled`. */
  bundled?: boolean;
  includeSkills?: ("home" | "bundled")[];
  model?: string[];
  runtime?: { runtime: RuntimeName | typeof OWN_RUNTIME; model?: string }[];
  runtimeCommand?: string;
  judgeModel?: string;
  repeat?: number;
  baseline?: boolean;
  selectionOnly?: boolean;
  dryRun?: boolean;
  regrade?: string;
  keep?: string;
  failOnSkip?: boolean;
  failures?: boolean;
  minPassRate?: number;
  concurrency?: number;
  maxCost?: number;
  price?: Price;
  record?: string;
  replay?: string;
  allowStale?: boolean;
  log?: string;
  resume?: string | true;
  shard?: { index: number; count: number };
  merge?: string[];
  compare?: string[];
  format?: EvalFormat;
  output?: string[];
  verbose?: boolean;
}
