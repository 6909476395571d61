/** Turns the flags of `agent eval` into the library's `RunConfig`. */
import type { RunConfig, Variant } from "../../eval/run/config.ts";
import { InputError } from "../../support/errors.ts";
import { loopOptions, permissionsOf } from "../setup.ts";
import type { LoopFlags, ModelFlags, PermissionFlags, SkillFlags } from "../usage/shared.ts";

/** These flags have the name and the meaning that they have in `RunConfig`. */
const SAME_IN_CONFIG = [
  ...["dataset", "skill", "filter", "since", "bundled", "includeSkills", "shard"] as const,
  ...["judgeModel", "repeat", "baseline", "selectionOnly", "concurrency", "maxCost", "price"] as const,
  ...["record", "replay", "log", "resume", "keep", "dryRun", "regrade", "merge", "compare"] as const,
  ...["failOnSkip", "allowStale", "minPassRate", "mcpConfig"] as const,
];

type SameFlags = Pick<RunConfig, typeof SAME_IN_CONFIG[number]>;

export interface EvalFlags
  extends SameFlags, SkillFlags, PermissionFlags, LoopFlags, Omit<ModelFlags, "model"> {
  model?: string | string[];
  runtime?: Variant[];
  runtimeCommand?: string;
  output?: string[];
}

export function runConfigOf(flags: EvalFlags): RunConfig {
  const same = Object.fromEntries(SAME_IN_CONFIG.map((key) => [key, flags[key]]));
  // A case may always write in its own scratch folder, so that needs no grant.
  const { grants: { write: _, ...grants }, toolTimeoutMs } = permissionsOf(flags);
  const variants = variantsOf(flags);
  return { ...same, ...loopOptions(flags), variants, grants, toolTimeoutMs, outputs: flags.output };
}

/** Each runtime is run with each `--model`, unless it has a model of its own. */
function variantsOf({ runtime = [], runtimeCommand: command, model }: EvalFlags): Variant[] {
  if (command?.trim() === "") {
    throw new InputError("--runtime-command is empty. Give the command of an agent.");
  }
  const runtimes: Variant[] = command === undefined ? runtime : [...runtime, { runtime: { command } }];
  const models = [...new Set([model].flat())];
  if (models.length > 1 && runtimes.some((variant) => variant.model)) {
    throw new InputError("Name the models either with --model or with --runtime NAME:MODEL.");
  }
  const variants = (runtimes.length > 0 ? runtimes : [{}]).flatMap((variant: Variant) =>
    models.map((model) => ({ ...variant, model: variant.model ?? model }))
  );
  return [...new Map(variants.map((variant) => [JSON.stringify(variant), variant])).values()];
}
