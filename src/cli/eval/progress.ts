import type { Status } from "../../eval/log/result.ts";
import type { RunConfig } from "../../eval/run/config.ts";
import type { Evaluation } from "../../eval/run/evaluate.ts";
import { sinceReasons, sinceSummary } from "../../report/eval/run_wording.ts";
import { displayPath } from "../../support/files.ts";
import { counted } from "../../support/numbers.ts";
import { oneLine, plain } from "../../support/terminal_text.ts";
import { remark, stderrStyle, supportsAnimation, warn } from "../output.ts";

/** A CI log gets a line this often, to show that the run is alive. */
const QUIET_INTERVAL_MS = 30_000;
const MOST_NOTICES = 5;

export const WHY_STOPPED: Record<Exclude<Evaluation["ending"], "finished">, string> = {
  interrupted: "Interrupted.",
  cost_reached: "Stopped, because --max-cost was reached.",
  cost_unknown: "Stopped: the provider reports no cost, so --max-cost cannot be enforced. Pass --price.",
};

export function throttledPrinter(): (line: string) => void {
  let printedAt = performance.now();
  return (line) => {
    if (performance.now() - printedAt < QUIET_INTERVAL_MS) return;
    printedAt = performance.now();
    remark(line);
  };
}

/** Notices are kept until a run has ended, so that they cannot break up its progress bar. */
export function printNotices(messages: Set<string>): void {
  for (const message of [...messages].slice(0, MOST_NOTICES)) warn(oneLine(message, 400));
  if (messages.size > MOST_NOTICES) {
    warn(`${messages.size - MOST_NOTICES} more like these are in the transcripts.`);
  }
  messages.clear();
}

async function startBar(total: number) {
  const { SingleBar } = (await import("cli-progress")).default;
  const bar = new SingleBar({
    format: "{bar} {value}/{total}  {tally}  {duration_formatted}",
    barCompleteChar: "█",
    barIncompleteChar: "░",
    barsize: 24,
    clearOnComplete: true,
    linewrap: true,
  });
  bar.start(total, 0, { tally: "" });
  return bar;
}

/** The listeners for the runs of one command. Dispose of them, so that a failure leaves no bar behind. */
export function showProgress(): RunConfig & Disposable {
  const printThrottled = throttledPrinter();
  const notices = new Set<string>();
  let bar: Awaited<ReturnType<typeof startBar>> | undefined;
  let counts: Record<"kept" | "left" | "done" | Status, number>;
  let lastLog: string | undefined;
  return {
    onNarrowed: (since) => [sinceSummary(since), ...sinceReasons(since)].forEach((it) => remark(oneLine(it))),
    async onStart({ kept, left, isResumed, round }) {
      counts = { kept, left, done: 0, pass: 0, fail: 0, error: 0, skipped: 0 };
      if (isResumed) remark(`Resuming: ${kept} of ${kept + left} runs are done.`);
      if (round === "ref") remark(`At the ref: ${counted(left, "run")} to make, and ${kept} reused.`);
      if (round === "rerun") {
        remark(`Repeating ${counted(left, "run")} on each side, to confirm a difference.`);
      }
      if (supportsAnimation(Deno.stderr)) bar = await startBar(left);
    },
    onResult({ status }) {
      counts[status]++;
      counts.done++;
      const errors = counts.error > 0 ? `, ${counts.error} errored` : "";
      const tally = `${counts.pass} passed, ${counts.fail} failed${errors}`;
      if (bar) bar.update(counts.done, { tally });
      else printThrottled(`${counts.done}/${counts.left}: ${tally}`);
    },
    onNotice: (message) => notices.add(message),
    onEnd({ ending, savedIn, summary }) {
      bar?.stop();
      printNotices(notices);
      if (summary) remark(plain(summary));
      if (ending !== "finished") {
        const { kept, left, done } = counts;
        const advice = savedIn ? " To go on, run the same command with --resume." : "";
        warn(`${WHY_STOPPED[ending]} ${kept + done} of ${kept + left} runs are done.${advice}`);
      }
      // Several runtimes share a log, which is named once.
      if (savedIn && savedIn !== lastLog) {
        remark(stderrStyle.dim(plain(`Results are saved in ${displayPath(savedIn)}`)));
      }
      lastLog = savedIn;
    },
    [Symbol.dispose]: () => bar?.stop(),
  };
}
