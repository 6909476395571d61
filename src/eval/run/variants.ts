/** Runs several solvers on the same cases, one after another, with their logs and one cost limit. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import { InputError, orNothing } from "../../support/errors.ts";
import { statOrNothing, takeLock } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { claimLog } from "../log/result_log.ts";
import type { EvalSettings, Solver } from "../solvers/solver.ts";
import { hashOf } from "../trial/hash.ts";
import { type EvalOptions, evaluate, type Evaluation, settingsOf } from "./evaluate.ts";

const LOGS_KEPT = 50;
const LOG_NAME = /^\d{8}-\d{9}(\.\d+)?-[0-9a-f]{12}\.jsonl$/;

/** A solver, and whatever else sets its run apart from the others, such as its own price or skills. */
export interface ReadyVariant extends Partial<EvalOptions> {
  solver: Solver;
  /** In a replay: the same solver, for the recording in another folder. */
  replayOf?: (folder: string) => Solver;
}

export interface VariantOptions
  extends Omit<EvalOptions, "solver" | "resume" | "joinsLog" | "isLogOptional"> {
  variants: ReadyVariant[];
  /** A log whose results are reused if still valid. `true` means `log`, or else the last default log. */
  resume?: string | boolean;
  /**
   * Where results go if `log` is not set. `key` distinguishes commands that have the same settings. A cache that is
   * missing or in use is started anew.
   */
  defaultLog?: { folder: string; key: unknown[]; isCache?: boolean };
}

/** True if every run has a different runtime. Such runs share a log and a report, and others are compared. */
export function areSideBySide(runs: { runtime?: unknown }[]): boolean {
  return new Set(runs.map(({ runtime }) => runtime)).size === runs.length;
}

/** Gives one run for each variant, and throws if interrupted. With `heldLocks`, the logs stay locked afterwards. */
export async function evaluateVariants(
  options: VariantOptions,
  heldLocks?: DisposableStack,
): Promise<Evaluation[]> {
  using ownLocks = new DisposableStack();
  const locks = heldLocks ?? ownLocks;
  const { variants, resume: _, ...shared } = options;
  const all = variants.map((variant) => settingsOf({ ...shared, ...variant }));
  const sharedLog = areSideBySide(all) ? chooseLog(all, options, locks) : undefined;
  // Each header lists all the runtimes, so that a merge can detect one that never ran.
  const runtimes = sharedLog && all.length > 1 ? all.map(({ runtime = OWN_RUNTIME }) => runtime) : undefined;
  const runs: Evaluation[] = [];
  let maxCost = shared.maxCost ?? Infinity;
  for (const [index, variant] of variants.entries()) {
    shared.signal?.throwIfAborted();
    const run = await evaluate({
      ...shared,
      ...variant,
      ...sharedLog ?? chooseLog([all[index]!], options, locks),
      joinsLog: sharedLog && index > 0,
      isLogOptional: shared.log === undefined,
      header: { ...shared.header, ...variant.header, runtimes },
      maxCost,
    });
    runs.push(run);
    maxCost -= run.dollarsSpent;
  }
  shared.signal?.throwIfAborted();
  return runs;
}

/** Chooses and locks the log that these runs share. */
function chooseLog(
  runs: EvalSettings[],
  options: VariantOptions,
  locks: DisposableStack,
): Pick<EvalOptions, "log" | "resume"> {
  const { resume, log = defaultLogOf(runs, options) } = options;
  if (log !== undefined) locks.defer(claimLog(log));
  if (typeof resume === "string") return { log, resume };
  // In CI one command both starts and resumes, so a log that is not there yet means a fresh start.
  return { log, resume: resume && log !== undefined && statOrNothing(log)?.size ? log : undefined };
}

/** A default log's name ends in a hash of the command, by which a later run finds it to resume. */
function defaultLogOf(runs: EvalSettings[], options: VariantOptions): string | undefined {
  const { defaultLog, resume, shard, variants } = options;
  if (!defaultLog) return undefined;
  if (typeof resume === "string") return resume;
  const { folder, key, isCache } = defaultLog;
  const ending = `-${hashOf([...key, ...runs.map(hashOf), shard])}.jsonl`;
  const last = resume ? logsIn(folder).findLast((file) => file.endsWith(ending)) : undefined;
  if (last && (!isCache || isIdle(last))) return last;
  // If each variant has its own log, a missing one is no error, as that variant may not have started.
  if (resume && !isCache && runs.length === variants.length) {
    throw new InputError(
      `No saved run has these datasets and settings. Repeat the whole command with ${option("resume")}.`,
    );
  }
  pruneLogs(folder);
  // The process id keeps apart two runs that start in the same millisecond.
  const stamp = new Date().toISOString().replace(/[^\dT]/g, "").replace("T", "-") + `.${Deno.pid}`;
  return join(folder, stamp + ending);
}

function isIdle(log: string): boolean {
  const release = orNothing(() => takeLock(log, false));
  release?.();
  return release !== undefined;
}

/** The oldest comes first. */
function logsIn(folder: string): string[] {
  if (!statOrNothing(folder)?.isDirectory) return [];
  return [...Deno.readDirSync(folder)].map(({ name }) => name).filter((name) => LOG_NAME.test(name)).sort()
    .map((name) => join(folder, name));
}

/** Deletes the oldest logs. The log of a run that is still going stays, however old it is. */
function pruneLogs(folder: string): void {
  try {
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const old of logsIn(folder).slice(0, -LOGS_KEPT)) {
      const release = takeLock(old, false);
      if (release) rmSync(old, { force: true });
      release?.();
    }
  } catch {
    // A folder that cannot be written is reported when the log is opened.
  }
}
