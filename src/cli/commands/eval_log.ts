import { join } from "node:path";
import { hashOf } from "../../eval/hash.ts";
import type { Plan } from "../../eval/plan.ts";
import type { Run } from "../../eval/result.ts";
import { readLog, ResultLog } from "../../eval/result_log.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { statOrNothing } from "../../support/files.ts";
import { warn } from "../output.ts";
import type { Settings } from "../settings.ts";
import type { EvalFlags } from "../usage/eval.ts";

const LOGS_KEPT = 50;
const LOG_NAME = /^\d{8}-\d{9}-[0-9a-f]{12}\.jsonl$/;

export interface LogChoice {
  file: string;
  /** The run to go on with. */
  saved?: Run;
}

export function requireLog(file: string): Run {
  const run = readLog(file);
  if (run) return run;
  throw new InputError(`${file} is not a result log of agent eval. A run writes one with --log FILE.`);
}

/** Oldest first. */
function savedLogs(folder: string): string[] {
  if (!statOrNothing(folder)?.isDirectory) return [];
  return [...Deno.readDirSync(folder)].map(({ name }) => name).filter((name) => LOG_NAME.test(name)).sort()
    .map((name) => join(folder, name));
}

function chooseNamedLog(file: string, { header }: Plan, flags: EvalFlags): LogChoice {
  // In CI one command both starts and resumes, so a missing --log is a fresh start.
  if (flags.resume !== file && !statOrNothing(file)?.size) return { file };
  // Reading it first also keeps a slip of --log from destroying some other file.
  const saved = requireLog(file);
  if (!flags.resume) return { file };
  if (saved.header.settings === header.settings) return { file: flags.log ?? file, saved };
  throw new InputError(
    `${file} ran with another model or other settings. Repeat its flags, or leave out --resume.`,
  );
}

/** A log's name ends in a hash of the command, by which a bare `--resume` finds it. */
export function chooseLog(plan: Plan, settings: Settings, flags: EvalFlags): LogChoice {
  const named = typeof flags.resume === "string" ? flags.resume : flags.log;
  if (named !== undefined) return chooseNamedLog(named, plan, flags);
  const { header } = plan;
  const folder = join(settings.agentHome, "evals");
  const ending = `-${hashOf([settings.workingFolder, flags.dataset, header.settings, header.shard])}.jsonl`;
  const last = flags.resume && savedLogs(folder).findLast((file) => file.endsWith(ending));
  if (last) return { file: last, saved: requireLog(last) };
  // Of several models, the later ones may not have started.
  if (flags.resume && (flags.model?.length ?? 0) <= 1) {
    throw new InputError(
      "No saved run has these datasets and settings. Repeat the whole command with --resume.",
    );
  }
  const stamp = new Date().toISOString().replace(/[^\dT]/g, "").replace("T", "-");
  return { file: join(folder, stamp + ending) };
}

/** A state folder that cannot be written does not stop a run. A log that the user named does. */
export function openLog(file: string, run: Run, settings: Settings, flags: EvalFlags): ResultLog | undefined {
  try {
    for (const old of savedLogs(join(settings.agentHome, "evals")).slice(0, -LOGS_KEPT)) Deno.removeSync(old);
  } catch {
    // Another run is clearing them too.
  }
  try {
    return new ResultLog(file, run);
  } catch (error) {
    if (flags.log) throw new InputError(`The log ${file} cannot be written: ${messageOf(error)}`);
    warn(`Results are not saved, so this run cannot be resumed: ${messageOf(error)}`);
  }
}
