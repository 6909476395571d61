import type { Price } from "../../eval/solver.ts";
import type { OWN_RUNTIME, RuntimeName } from "../../runtimes/table.ts";
import { InputError } from "../../support/errors.ts";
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

/** These choose cases, or ask for something that only a run can do. */
const CHOICE_FLAGS = ["dataset", "skill", "filter"] as const;
const RUN_FLAGS = [
  ...["shard", "repeat", "baseline", "selectionOnly", "model", "judgeModel", "runtime", "runtimeCommand"],
  ...["record", "replay", "resume", "log", "keep", "price", "maxCost"],
] as (keyof EvalFlags)[];

/** Refuses a flag that would be ignored, since whoever gave it takes the exit code to cover it. */
export function checkFlags(flags: EvalFlags): void {
  const mode = (["merge", "compare"] as const).find((name) => flags[name]);
  if (flags.allowStale && flags.replay === undefined && !mode) {
    throw new InputError("--allow-stale needs --replay, or the logs of one for --merge or --compare.");
  }
  if (!mode) return;
  const idle = [
    ...RUN_FLAGS,
    ...flags.since === undefined ? CHOICE_FLAGS : [],
    ...mode === "compare" ? ["minPassRate" as const] : [],
  ].find((name) => flags[name] !== undefined);
  if (idle) {
    throw new InputError(
      `${flagOf(idle)} has no effect with ${flagOf(mode)}. Give it to the runs themselves.`,
    );
  }
}
