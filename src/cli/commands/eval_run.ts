import { planRun } from "../../eval/plan.ts";
import type { Recording } from "../../eval/recording/store.ts";
import type { Run } from "../../eval/result.ts";
import { resumeFrom } from "../../eval/result_log.ts";
import { type RunEnding, runTrials } from "../../eval/runner.ts";
import type { Harness, Suite } from "../../eval/trial.ts";
import { messageOf } from "../../support/errors.ts";
import { plain, remark, stderrStyle, warn } from "../output.ts";
import type { Settings } from "../settings.ts";
import { displayPath } from "../skill_setup.ts";
import type { EvalFlags } from "../usage/eval.ts";
import { chooseLog, openLog } from "./eval_log.ts";
import { showProgress } from "./eval_progress.ts";

export interface Job {
  suites: Suite[];
  settings: Settings;
  flags: EvalFlags;
  recording?: Recording;
  signal: AbortSignal;
  /** What is left of `--max-cost`, which all models share. */
  budget?: { dollars: number };
}

const WHY_STOPPED: Record<Exclude<RunEnding, "finished">, string> = {
  interrupted: "Interrupted.",
  cost_reached: "Stopped, as --max-cost was reached.",
  cost_unknown: "Stopped, as the provider reports no cost to hold --max-cost against. Give one with --price.",
};

/** Runs the suites on one model, saving each result as it comes. */
export async function runOnModel(harness: Harness, job: Job): Promise<Run> {
  const { settings, flags, recording, signal, budget } = job;
  const plan = planRun(job.suites, harness.settings, flags.shard);
  const total = plan.trials.length;
  const { file, saved } = chooseLog(plan, settings, flags);
  const { kept, left } = saved ? resumeFrom(saved, plan.trials) : { kept: [], left: plan.trials };
  const run = { header: plan.header, trials: kept };
  using log = openLog(file, run, settings, flags);
  if (saved) remark(`Resuming: ${total - left.length} of ${total} runs are done.`);
  if (recording?.mode === "record") recording.writeSettings(harness.settings);

  let done = total - left.length;
  let saving = log !== undefined;
  let ending: RunEnding;
  {
    using progress = await showProgress(left.length);
    ending = await runTrials(left, {
      harness: { ...harness, tools: { ...harness.tools, onNotice: progress.notice } },
      recording,
      // A local model answers one request at a time, and the queue would count towards MaxDuration.
      concurrency: flags.concurrency ??
        (harness.modelNamed && harness.settings.provider === "ollama" ? 1 : 4),
      budget,
      signal,
      onResult(result) {
        try {
          if (saving) log?.append(result);
        } catch (error) {
          // A full disk must not cost the report of a run that has been paid for.
          saving = false;
          progress.notice(`Further results are not saved in ${displayPath(file)}: ${messageOf(error)}`);
        }
        run.trials.push(result);
        progress.advance(result);
        done++;
      },
    });
  }

  if (recording?.mode === "record") {
    const { recorded, kept } = recording.counts;
    remark(plain(`${recording.folder}: ${recorded} recorded, ${kept} still up to date.`));
  }
  if (ending !== "finished") {
    const advice = log ? " To go on, run the same command with --resume." : "";
    warn(`${WHY_STOPPED[ending]} ${done} of ${total} runs are done.${advice}`);
  }
  if (saving) remark(stderrStyle.dim(plain(`Results are saved in ${displayPath(file)}`)));
  return run;
}
