/** The options of an eval, and the checks for those that conflict. */
import type { WantedDatasets } from "../../project/datasets.ts";
import { InputError } from "../../support/errors.ts";
import { option, type OptionName } from "../../support/options.ts";
import type { LoadOptions } from "../dataset/load.ts";
import type { RunHeader, Since } from "../log/result.ts";
import type { LoopOptions } from "../solvers/loop.ts";
import type { RuntimeReplayOptions } from "../solvers/replay.ts";
import type { EvalSettings, Solver } from "../solvers/solver.ts";
import type { GateOptions } from "../summary/gate.ts";
import type { TrialOptions } from "./evaluate.ts";

/** One agent to test. */
export interface Variant {
  /**
   * "agent" for our own loop, the name of another agent, the command that starts one, or a custom solver.
   * The default is our loop or, in a replay, every runtime that was recorded.
   */
  runtime?: "agent" | RuntimeReplayOptions["runtime"] | Solver;
  /** By default, the provider's or the runtime's own choice. */
  model?: string;
}

/** Which agents attempt the cases, and how they are set up. */
export interface AgentConfig
  extends Pick<LoopOptions, "select" | "listing" | "limits" | "grants" | "toolTimeoutMs"> {
  /** Variants that all differ in their runtime are reported side by side. Any others are compared with the first. */
  variants?: Variant[];
  /** The `.mcp.json` files whose servers each trial starts. */
  mcpConfig?: string[];
  /** The folder in which to record each trial. */
  record?: string;
  /** The folder of a recording to run from, with no key or network. */
  replay?: string;
}

/** Everything that `agent eval` can be asked to do. Relative paths start at the process's working folder. */
export interface RunConfig
  extends WantedDatasets, Pick<LoadOptions, "filter" | "evaluators">, AgentConfig, TrialOptions, GateOptions {
  /** The file in which each result is saved as it comes. By default, a new one in the agent's home folder. */
  log?: string;
  /** A log whose results are reused if still valid. `true` finds the last log with the same config. */
  resume?: string | boolean;
  /** The files to which the caller will write reports. They may not replace an input, and the agent cannot read them. */
  outputs?: string[];

  /** Runs the cases that `since` would, also on the skills of this git ref, and fails only for what got worse. */
  against?: string;
  /** Calls no model, and finds the cases that test nothing. */
  dryRun?: boolean;
  /** A log whose traces are graded again with today's checks. Only the judge is called. */
  regrade?: string;
  /** Runs nothing, and makes one report from these logs. */
  merge?: string[];
  /** Runs nothing, and compares these logs or JSON reports with the first. */
  compare?: string[];

  /** Called with the cases that `since` kept, before they run. */
  onNarrowed?: (since: Since) => void;
  /**
   * Gives the commands that reports suggest, to run a case again or to record it. In a replay, `recorded` is what
   * a new recording has to be made with. It is null if there is neither a model nor a recording.
   */
  commandsFor?: (
    variant: Variant & Pick<TrialOptions, "judgeModel">,
    recorded?: EvalSettings | null,
  ) => Pick<RunHeader, "command" | "recording">;
}

type Key = keyof RunConfig & OptionName;

const SHAPES_TRIALS: Key[] = ["variants", "repeat", "baseline", "selectionOnly", "shard"];
const NEEDS_AN_AGENT: Key[] = [...SHAPES_TRIALS, "record", "replay", "resume", "keep", "dryRun", "against"];
const NEEDS_GRADING: Key[] = [...NEEDS_AN_AGENT, "regrade", "judgeModel", "log", "price", "maxCost"];
const CHOOSES_CASES: Key[] = ["dataset", "skill", "filter"];

/** An option that would be ignored is an error, since the user would assume that it had been applied. */
export function refuseIgnoredOptions(config: RunConfig): void {
  function isSet(key: Key): boolean {
    if (key === "variants") return config.variants?.some(({ runtime, model }) => runtime ?? model) ?? false;
    // `false` means unset, except for `selectionOnly`, where it overrides the default.
    return config[key] !== undefined && (config[key] !== false || key === "selectionOnly");
  }
  const ignoredWith: [Key, Key[]][] = [
    ["merge", [...NEEDS_GRADING, ...CHOOSES_CASES, "since", "compare"]],
    ["compare", [...NEEDS_GRADING, ...isSet("since") ? [] : CHOOSES_CASES, "minPassRate"]],
    ["regrade", NEEDS_AN_AGENT],
    ["replay", ["record"]],
    ["against", ["since"]],
    ["dryRun", ["against"]],
  ];
  for (const [mode, keys] of ignoredWith) {
    const ignored = keys.find(isSet);
    if (isSet(mode) && ignored) {
      throw new InputError(`${option(ignored)} has no effect with ${option(mode)}. Leave one of them out.`);
    }
  }
  if (config.allowStale && !isSet("replay") && !isSet("merge") && !isSet("compare")) {
    const saved = `the logs of one for ${option("merge")} or ${option("compare")}`;
    throw new InputError(`${option("allowStale")} needs ${option("replay")}, or ${saved}.`);
  }
  if (isSet("against") && isSet("record")) {
    const remedy = `Record with ${option("since")}, and then use ${option("replay")}.`;
    throw new InputError(`${option("against")} runs a case twice, and a recording holds one run. ${remedy}`);
  }
  if (config.merge?.length === 0) throw new InputError(`${option("merge")} needs at least one log.`);
}
