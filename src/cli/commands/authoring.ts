import { type Draft, type DraftConfig, draftDataset } from "../../authoring/draft/draft.ts";
import { type TuneConfig, tuneDescription } from "../../authoring/tune/tune.ts";
import { OverBudget } from "../../authoring/writer.ts";
import { ModelError } from "../../model/model.ts";
import { candidateLine, tuningJson, tuningText } from "../../report/tuning.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import { counted, listed } from "../../support/numbers.ts";
import { plain } from "../../support/terminal_text.ts";
import { type EvalFlags, runConfigOf } from "../eval/flags.ts";
import { printNotices, throttledPrinter, WHY_STOPPED } from "../eval/progress.ts";
import type { Flags } from "../flags.ts";
import { watchInterrupt } from "../interrupt.ts";
import { EXIT, print, remark, stderrStyle, style, warn } from "../output.ts";
import { openSettings } from "../settings.ts";

export async function draftCommand(name: string, flags: DraftConfig & Flags): Promise<number> {
  using interrupt = watchInterrupt();
  const onProgress = (draft: Draft): void => remark(stderrStyle.dim(`So far: ${contentsOf(draft)}`));
  const config = { ...flags, signal: interrupt.signal, onProgress };
  const draft = await draftDataset(name, config, await openSettings(flags));

  const { dataset, failure, wanted } = draft;
  if (dataset) {
    const file = displayPath(dataset.file);
    print(plain(dataset.saveError ? dataset.text : file));
    if (dataset.saveError) {
      throw new InputError(`${file} could not be created, so the dataset is printed: ${dataset.saveError}`);
    }
    remark(`Wrote ${contentsOf(draft)}.${droppedOf(draft)}`);
  }
  if (interrupt.signal.aborted) return EXIT.interrupted;
  if (failure instanceof OverBudget) {
    warn(WHY_STOPPED[failure.why]);
    return EXIT.findings;
  }
  if (failure) throw failure;
  if (!dataset) {
    const cause = `${draft.model} wrote no usable request.${droppedOf(draft)}`;
    throw new ModelError("bad_reply", `${cause} Try another model.`);
  }
  if (draft.triggers.length + draft.nearMisses.length < wanted.queries || draft.tasks.length < wanted.tasks) {
    const asked = `${wanted.queries} queries and ${counted(wanted.tasks, "task")}`;
    warn(`That is fewer than the ${asked} asked for: the model ran out of new ones.`);
  }
  const next = `Then run "agent eval --skill ${draft.skill}".`;
  remark(plain(`A model wrote and labelled them, so read them first. ${next}`));
  return EXIT.ok;
}

function contentsOf({ triggers, nearMisses, tasks }: Draft): string {
  const misses = `${nearMisses.length} near miss${nearMisses.length === 1 ? "" : "es"}`;
  return listed([counted(triggers.length, "trigger"), misses, counted(tasks.length, "task")]);
}

function droppedOf({ dropped }: Draft): string {
  const parts = Object.entries(dropped).flatMap(([why, count]) => count > 0 ? `${count} that ${why}` : []);
  return parts.length > 0 ? ` Dropped ${listed(parts)}.` : "";
}

export async function tuneCommand(name: string, flags: TuneConfig & EvalFlags): Promise<number> {
  const { write, candidates, neighbourQueries, writerModel } = flags;
  using interrupt = watchInterrupt();
  const notices = new Set<string>();
  const printThrottled = throttledPrinter();
  let runs = 0;
  try {
    const report = await tuneDescription(name, {
      ...runConfigOf(flags),
      ...{ write, candidates, neighbourQueries, writerModel },
      signal: interrupt.signal,
      onCandidate: (candidate, number) => remark(candidateLine(candidate, number)),
      onResult: () => printThrottled(stderrStyle.dim(`${++runs} queries run`)),
      onNotice: (message) => notices.add(message),
    }, await openSettings({ ...flags, model: undefined }));
    printNotices(notices);
    print(flags.json ? tuningJson(report) : tuningText(report, style));
    return EXIT.ok;
  } catch (error) {
    if (interrupt.signal.aborted) return EXIT.interrupted;
    if (!(error instanceof OverBudget)) throw error;
    warn(`${WHY_STOPPED[error.why]} There is no verdict, and nothing was changed.`);
    return EXIT.findings;
  }
}
