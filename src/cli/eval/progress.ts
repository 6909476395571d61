import { type EvalOptions, evaluate, type Evaluation } from "../../eval/evaluate.ts";
import { displayPath } from "../../support/files.ts";
import { oneLine, plain } from "../../support/terminal_text.ts";
import { isLively, remark, stderrStyle, warn } from "../output.ts";

/** A CI log gets a line now and then, to show that the run is alive. */
const QUIET_INTERVAL_MS = 30_000;
const MOST_NOTICES = 5;

export const WHY_STOPPED: Record<Exclude<Evaluation["ending"], "finished">, string> = {
  interrupted: "Interrupted.",
  cost_reached: "Stopped, as --max-cost was reached.",
  cost_unknown: "Stopped, as the provider reports no cost to hold --max-cost against. Give one with --price.",
};

/** Makes a remark only if it has made none for a while. */
export function nowAndThen(): (line: string) => void {
  let toldAt = performance.now();
  return (line) => {
    if (performance.now() - toldAt < QUIET_INTERVAL_MS) return;
    toldAt = performance.now();
    remark(line);
  };
}

/** Keeps notices until the end, where they cannot break up what shows progress. */
export class Notices {
  readonly #messages = new Set<string>();

  readonly add = (message: string): void => void this.#messages.add(oneLine(message, 400));

  tell(): void {
    for (const message of [...this.#messages].slice(0, MOST_NOTICES)) warn(message);
    const more = this.#messages.size - MOST_NOTICES;
    if (more > 0) warn(`${more} more like these are in the transcripts.`);
  }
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

/** Runs an eval, and tells on stderr how it goes and how it ended. With `isLogOpen`, another run will add to its log. */
export async function evaluateWithProgress(options: EvalOptions, isLogOpen = false): Promise<Evaluation> {
  const counts = { pass: 0, fail: 0, error: 0, skipped: 0 };
  const notices = new Notices();
  let bar: Awaited<ReturnType<typeof startBar>> | undefined;
  let trials = { kept: 0, left: 0 };
  let done = 0;
  const tell = nowAndThen();
  const evaluation = await evaluate({
    ...options,
    async onStart(planned) {
      const { kept, left } = trials = planned;
      if (options.resume) remark(`Resuming: ${kept} of ${kept + left} runs are done.`);
      if (isLively(Deno.stderr)) bar = await startBar(left);
    },
    onResult({ status }) {
      counts[status]++;
      done++;
      const errors = counts.error ? `, ${counts.error} errored` : "";
      const tally = `${counts.pass} passed, ${counts.fail} failed${errors}`;
      if (bar) bar.update(done, { tally });
      else tell(`${done}/${trials.left}: ${tally}`);
    },
    onNotice: notices.add,
  }).finally(() => bar?.stop());

  notices.tell();
  const summary = options.solver.summary?.();
  if (summary) remark(plain(summary));
  const { ending, isSaved } = evaluation;
  if (ending !== "finished") {
    const advice = isSaved ? " To go on, run the same command with --resume." : "";
    warn(
      `${WHY_STOPPED[ending]} ${trials.kept + done} of ${trials.kept + trials.left} runs are done.${advice}`,
    );
  }
  if (isSaved && !isLogOpen) {
    remark(stderrStyle.dim(plain(`Results are saved in ${displayPath(options.log!)}`)));
  }
  return evaluation;
}
