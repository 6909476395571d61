import { rmSync } from "node:fs";
import { join } from "node:path";
import type { EvalOptions } from "../../eval/evaluate.ts";
import { hashOf } from "../../eval/hash.ts";
import type { EvalSettings } from "../../eval/solver.ts";
import type { Settings } from "../../project/settings.ts";
import { InputError } from "../../support/errors.ts";
import { statOrNothing, takeLock } from "../../support/files.ts";
import type { EvalFlags } from "./flags.ts";

const LOGS_KEPT = 50;
const LOG_NAME = /^\d{8}-\d{9}(\.\d+)?-[0-9a-f]{12}\.jsonl$/;

/** Oldest first. */
function savedLogs(folder: string): string[] {
  if (!statOrNothing(folder)?.isDirectory) return [];
  return [...Deno.readDirSync(folder)].map(({ name }) => name).filter((name) => LOG_NAME.test(name)).sort()
    .map((name) => join(folder, name));
}

/** Makes room for one more log. That of a run which is still going stays, however old it is. */
function prepareFolder(folder: string): void {
  try {
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const old of savedLogs(folder).slice(0, -LOGS_KEPT)) {
      const release = takeLock(old, false);
      if (release) rmSync(old, { force: true });
      release?.();
    }
  } catch {
    // Opening the log reports a folder that cannot be written.
  }
}

/** A log's name ends in a hash of the command, by which a bare `--resume` finds it. `runs` are those that share it. */
export function chooseLog(
  { agentHome, workingFolder }: Settings,
  runs: EvalSettings[],
  { log, resume, dataset, shard, model = [] }: EvalFlags,
): Pick<EvalOptions, "log" | "resume"> {
  if (typeof resume === "string") return { log: log ?? resume, resume };
  // In CI one command both starts and resumes, so a missing --log is a fresh start.
  if (log !== undefined) return { log, resume: resume && statOrNothing(log)?.size ? log : undefined };
  const folder = join(agentHome, "evals");
  const ending = `-${hashOf([workingFolder, dataset, ...runs.map(hashOf), shard])}.jsonl`;
  const last = resume && savedLogs(folder).findLast((file) => file.endsWith(ending));
  if (last) return { log: last, resume: last };
  // Of several models, the later ones may not have started.
  if (resume && model.length <= 1) {
    throw new InputError(
      "No saved run has these datasets and settings. Repeat the whole command with --resume.",
    );
  }
  // The process id keeps apart two runs that start in the same millisecond.
  const stamp = new Date().toISOString().replace(/[^\dT]/g, "").replace("T", "-") + `.${Deno.pid}`;
  prepareFolder(folder);
  return { log: join(folder, stamp + ending) };
}
