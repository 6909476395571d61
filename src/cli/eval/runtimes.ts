import type { Solver } from "../../eval/solver.ts";
import { recordRuntimeSolver } from "../../eval/solvers/record.ts";
import {
  isRecorded,
  recordedRuntimes,
  replayRuntimeSolver,
  type RuntimeReplayOptions,
} from "../../eval/solvers/replay.ts";
import { type RuntimeOptions, runtimeSolver } from "../../eval/solvers/runtime.ts";
import { exportedVariables, type Settings } from "../../project/settings.ts";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import { InputError } from "../../support/errors.ts";
import { warn } from "../output.ts";
import { permissionsOf } from "../setup.ts";
import { type EvalFlags, flagOf } from "./flags.ts";

/** A runtime and a model to test. */
export interface Subject {
  runtime: typeof OWN_RUNTIME | RuntimeReplayOptions["runtime"];
  model?: string;
}

/** What only our own loop can heed. */
const LOOP_FLAGS = [
  "select",
  "catalogue",
  "maxSteps",
  "maxTokens",
  "toolTimeout",
  "mcpConfig",
  "trust",
] as const;

/** With no runtime named, a replay is of all that were recorded. */
export function subjectsOf(flags: EvalFlags): Subject[] {
  const { runtime = [], runtimeCommand: command, replay } = flags;
  if (command?.trim() === "") {
    throw new InputError("--runtime-command is empty. Give the command of an agent.");
  }
  const named: Subject[] = [
    ...[...new Map(runtime.map((choice) => [JSON.stringify(choice), choice])).values()],
    ...command === undefined ? [] : [{ runtime: { command } }],
  ];
  if (new Set(named.map((subject) => subject.runtime)).size < named.length) {
    throw new InputError("Name each runtime once. To compare models on one, repeat --model.");
  }
  const recorded = replay === undefined || named.length > 0 ? [] : recordedRuntimes(replay);
  const hasOwn = named.length === 0 && (recorded.length === 0 || isRecorded(replay!));
  const all: Subject[] = [...hasOwn ? [OWN_RUNTIME] as const : [], ...recorded].map((runtime) => ({
    runtime,
  }));
  all.push(...named);

  const models = [...new Set(flags.model)];
  if (models.length > 1 && (all.length > 1 || all[0]!.model !== undefined)) {
    throw new InputError(
      "Compare either runtimes or models. --runtime NAME:MODEL gives each runtime its own model.",
    );
  }
  if (all.some(({ runtime }) => runtime !== OWN_RUNTIME)) {
    for (const name of LOOP_FLAGS.filter((name) => flags[name])) {
      warn(`${flagOf(name)} has no effect on another runtime.`);
    }
  }
  return all.flatMap((subject) =>
    subject.model === undefined && models.length > 0
      ? models.map((model) => ({ ...subject, model }))
      : [subject]
  );
}

export function otherSolver(
  runtime: RuntimeReplayOptions["runtime"],
  model: string | undefined,
  settings: Settings,
  flags: EvalFlags,
): Solver {
  const { record, replay, timeout: seconds } = flags;
  const { scripts, commands, hosts, sandbox, env: passed } = permissionsOf(flags).grants;
  const grants = { scripts, commands, hosts, sandbox, env: passed };
  if (replay !== undefined) return replayRuntimeSolver(replay, { runtime, model, grants });
  // A cloned project's .env must not choose where the user's login is sent.
  const env = exportedVariables(settings);
  const options = { runtime: runtime as RuntimeOptions["runtime"], model, grants, seconds, env };
  return record === undefined ? runtimeSolver(options) : recordRuntimeSolver(record, options);
}
