/** The commands that run evals to help an author: `skills draft`, `skills ablate` and `skills tune`. */
import { extname } from "node:path";
import { type AblateConfig, ablateSkill, estimateAblation } from "../../authoring/ablate/ablate.ts";
import { type Draft, type DraftConfig, draftDataset } from "../../authoring/draft/draft.ts";
import type { AuthoringConfig } from "../../authoring/tester.ts";
import { type TuneConfig, tuneSkill } from "../../authoring/tune/tune.ts";
import { OverBudget } from "../../authoring/writer.ts";
import { ModelError } from "../../model/model.ts";
import type { Settings } from "../../project/settings.ts";
import {
  ablationHtml,
  ablationJson,
  ablationText,
  estimateJson,
  estimateText,
} from "../../report/ablation.ts";
import { candidateLine, tuningJson, tuningText } from "../../report/tuning.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath, writeAtomically } from "../../support/files.ts";
import { counted, listed } from "../../support/numbers.ts";
import { createStyle, plain } from "../../support/terminal_text.ts";
import { type EvalFlags, runConfigOf } from "../eval/flags.ts";
import { printNotices, throttledPrinter, WHY_STOPPED } from "../eval/progress.ts";
import { watchInterrupt } from "../interrupt.ts";
import {
  EXIT,
  print,
  remark,
  showTransient,
  stderrStyle,
  style,
  supportsAnimation,
  warn,
} from "../output.ts";
import { openSettings } from "../settings.ts";

type AuthoringFlags = Omit<EvalFlags, "resume" | "output"> & Pick<AuthoringConfig, "resume">;

/** Shows the progress of the work, and tells how to go on if Ctrl-C or the cost limit stops it. */
async function author(
  flags: AuthoringFlags,
  work: (config: AblateConfig, settings: Settings) => Promise<void>,
): Promise<number> {
  using interrupt = watchInterrupt();
  const notices = new Set<string>();
  const show = supportsAnimation(Deno.stderr) ? (line: string) => showTransient([line]) : throttledPrinter();
  let runs = 0;
  try {
    await work({
      ...runConfigOf({ ...flags, output: undefined }),
      resume: flags.resume,
      signal: interrupt.signal,
      onResult: () => show(stderrStyle.dim(`${counted(++runs, "run")} so far`)),
      onNotice: (message) => notices.add(message),
    }, await openSettings({ ...flags, model: undefined }));
    return EXIT.ok;
  } catch (error) {
    const why = interrupt.signal.aborted
      ? "interrupted"
      : error instanceof OverBudget
      ? error.why
      : undefined;
    if (!why) throw error;
    warn(`${WHY_STOPPED[why]} To go on, run the same command with --resume.`);
    return why === "interrupted" ? EXIT.interrupted : EXIT.findings;
  } finally {
    showTransient([]);
    printNotices(notices);
  }
}

export function draftCommand(name: string, flags: DraftConfig & AuthoringFlags): Promise<number> {
  const { output, queries, tasks, writerModel } = flags;
  const onProgress = (draft: Draft): void => remark(stderrStyle.dim(`So far: ${contentsOf(draft)}`));
  return author(flags, async (config, settings) => {
    const draft = await draftDataset(
      name,
      { ...config, output, queries, tasks, writerModel, onProgress },
      settings,
    );
    const { dataset, failure, wanted } = draft;
    if (dataset) {
      const file = displayPath(dataset.file);
      print(plain(dataset.saveError ? dataset.text : file));
      if (dataset.saveError) {
        throw new InputError(`${file} could not be created, so the dataset is printed: ${dataset.saveError}`);
      }
      remark(`Wrote ${contentsOf(draft)}.${droppedOf(draft)}`);
    }
    if (failure) throw failure;
    if (draft.partsLeftOut) {
      warn(
        `No task was written for ${
          counted(draft.partsLeftOut, "part")
        } with no code or quotation near the start to check. ` +
          `${draft.model} is too small to write a rubric, so name a larger --writer-model.`,
      );
    } else if (wanted.queries + wanted.tasks === 0) {
      return remark("No case was asked for, or no part is untested. Nothing was written.");
    }
    if (!dataset) {
      const cause = `${draft.model} wrote no usable request.${droppedOf(draft)}`;
      throw new ModelError("bad_reply", `${cause} Try another model.`);
    }
    if (
      draft.triggers.length + draft.nearMisses.length < wanted.queries || draft.tasks.length < wanted.tasks
    ) {
      const asked = `${wanted.queries} queries and ${counted(wanted.tasks, "task")}`;
      warn(`That is fewer than the ${asked} asked for: the model ran out of new ones.`);
    }
    const failing = draft.tasks.filter(({ passes }) => !passes).length;
    if (failing > 0) {
      warn(`${counted(failing, "task")} failed with the skill too. Correct the skill or the check.`);
    }
    const next = `Then run "agent eval --skill ${draft.skill}".`;
    remark(plain(`A model wrote and labelled them, so read them first. ${next}`));
  });
}

function contentsOf({ triggers, nearMisses, tasks }: Draft): string {
  const misses = `${nearMisses.length} near miss${nearMisses.length === 1 ? "" : "es"}`;
  return listed([counted(triggers.length, "trigger"), misses, counted(tasks.length, "task")]);
}

function droppedOf({ dropped }: Draft): string {
  const parts = Object.entries(dropped).flatMap(([why, count]) => count > 0 ? `${count} that ${why}` : []);
  return parts.length > 0 ? ` Dropped ${listed(parts)}.` : "";
}

export function ablateCommand(name: string, flags: AuthoringFlags & { output?: string[] }): Promise<number> {
  const { output: outputs = [], json, dryRun } = flags;
  if (dryRun && outputs.length > 0) throw new InputError("--dry-run has no report for --output.");
  return author(flags, async (config, settings) => {
    if (dryRun) {
      const estimate = await estimateAblation(name, config, settings);
      return print(json ? estimateJson(estimate) : estimateText(estimate, style));
    }
    const ablation = await ablateSkill(name, { ...config, outputs }, settings);
    print(json ? ablationJson(ablation) : ablationText(ablation, style));
    for (const file of outputs) {
      const render = { ".html": ablationHtml, ".json": ablationJson }[extname(file).toLowerCase()] ??
        ablationText;
      writeAtomically(file, `${render(ablation, createStyle(false)).trimEnd()}\n`);
      remark(plain(`Wrote ${file}`));
    }
  });
}

export function tuneCommand(name: string, flags: TuneConfig & AuthoringFlags): Promise<number> {
  const { part, write, candidates, neighbourQueries, writerModel, repeat } = flags;
  return author(flags, async (config, settings) => {
    const report = await tuneSkill(name, {
      ...config,
      part,
      write,
      candidates,
      neighbourQueries,
      writerModel,
      repeat,
      onCandidate: (candidate, number) => remark(candidateLine(candidate, number)),
    }, settings);
    print(flags.json ? tuningJson(report) : tuningText(report, style));
  });
}
