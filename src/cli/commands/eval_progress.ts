import type { TrialResult } from "../../eval/result.ts";
import { isLively, oneLine, remark, warn } from "../output.ts";

/** A CI log gets a line now and then, to show that the run is alive. */
const QUIET_INTERVAL_MS = 30_000;
const MOST_NOTICES = 5;

export interface Progress extends Disposable {
  advance(result: TrialResult): void;
  /** Kept until the end, where it cannot break up the bar. */
  notice(message: string): void;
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

export async function showProgress(total: number): Promise<Progress> {
  const bar = isLively(Deno.stderr) ? await startBar(total) : undefined;
  const counts = { pass: 0, fail: 0, error: 0, skipped: 0 };
  const notices = new Set<string>();
  let done = 0;
  let toldAt = performance.now();
  return {
    advance({ status }) {
      counts[status]++;
      done++;
      const tally = `${counts.pass} passed, ${counts.fail} failed${
        counts.error ? `, ${counts.error} errored` : ""
      }`;
      if (bar) return bar.update(done, { tally });
      if (performance.now() - toldAt < QUIET_INTERVAL_MS) return;
      toldAt = performance.now();
      remark(`${done}/${total}: ${tally}`);
    },
    notice: (message) => void notices.add(oneLine(message, 400)),
    [Symbol.dispose]() {
      bar?.stop();
      for (const message of [...notices].slice(0, MOST_NOTICES)) warn(message);
      if (notices.size > MOST_NOTICES) {
        warn(`${notices.size - MOST_NOTICES} more like these are in the transcripts.`);
      }
    },
  };
}
