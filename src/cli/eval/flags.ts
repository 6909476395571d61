/** Turns the flags of `agent eval` into the library's `RunConfig`. */
import type { AgentConfig, RunConfig, Variant } from "../../eval/run/config.ts";
import { InputError } from "../../support/errors.ts";
import { loopOptions, permissionsOf } from "../setup.ts";
import type { LoopFlags, ModelFlags, PermissionFlags, SkillFlags } from "../usage/shared.ts";

/** These flags have the name and the meaning that they have in `RunConfig`. */
const SAME_IN_CONFIG = [
  ...["dataset", "skill", "filter", "since", "bundled", "includeSkills", "shard"] as const,
  ...["judgeModel", "repeat", "baseline", "selectionOnly", "concurrency", "maxCost", "price"] as const,
  ...["record", "replay", "log", "resume", "keep", "dryRun", "regrade", "merge", "compare"] as const,
  ...["failOnSkip", "allowStale", "minPassRate"] as const,
];

export interface AgentFlags extends PermissionFlags, Partial<LoopFlags> {
  model?: string[];
  runtime?: Variant[];
  runtimeCommand?: string;
}

export interface EvalFlags
  extends Pick<RunConfig, typeof SAME_IN_CONFIG[number]>, AgentFlags, Omit<ModelFlags, "model">, SkillFlags {
  output?: string[];
}

export function runConfigOf(flags: EvalFlags): RunConfig {
  const same = Object.fromEntries(SAME_IN_CONFIG.map((key) => [key, flags[key]]));
  return { ...same, ...agentConfigOf(flags), outputs: flags.output };
}

export function agentConfigOf(flags: AgentFlags): AgentConfig {
  // A case may always write in its own scratch folder.
  const { grants: { write: _, ...grants }, toolTimeoutMs } = permissionsOf(flags);
  return {
    ...loopOptions(flags),
    variants: variantsOf(flags),
    grants,
    toolTimeoutMs,
    mcpConfig: flags.mcpConfig,
  };
}

/** `--model` holds for each runtime that has no model of its own. */
function variantsOf({ runtime = [], runtimeCommand: command, model }: AgentFlags): Variant[] {
  if (command?.trim() === "") {
    throw new InputError("--runtime-command is empty. Give the command of an agent.");
  }
  const named = [...new Map(runtime.map((variant) => [JSON.stringify(variant), variant])).values()];
  if (command !== undefined) named.push({ runtime: { command } });
  if (new Set(named.map((variant) => variant.runtime)).size < named.length) {
    throw new InputError("Name each runtime once. To compare models on one, repeat --model.");
  }
  const models = [...new Set(model ?? [undefined])];
  if (models.length > 1 && (named.length > 1 || named[0]?.model !== undefined)) {
    throw new InputError(
      "Compare either runtimes or models. --runtime NAME:MODEL gives each runtime its own model.",
    );
  }
  return (named.length > 0 ? named : [{}]).flatMap((variant: Variant) =>
    models.map((model) => ({ ...variant, model: variant.model ?? model }))
  );
}
