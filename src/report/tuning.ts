import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import type { Edit } from "../authoring/tune/edits.ts";
import type { Candidate } from "../authoring/tune/search.ts";
import type { Score, Tally } from "../authoring/tune/verdict.ts";
import type { TuningReport } from "../authoring/tune/tune.ts";
import { displayPath } from "../support/files.ts";
import { counted } from "../support/numbers.ts";
import { oneLine, plain, type Style, toJson } from "../support/terminal_text.ts";
import { percent, range } from "./numbers.ts";

const FATES: Record<Candidate["fate"], string> = {
  leads: "the best so far",
  unusable: "the model's reply was unusable",
  repeated: "tried already",
  invalid: "not valid",
  no_better: "no better than the best so far",
  takes_queries: "turned down",
  copies_checks: "turned down",
  breaks_cases: "turned down",
};

const share = ({ right, of }: Tally): string => `${Number(right.toFixed(1))} of ${of}`;

export function candidateLine(
  { description, edits = [], fate, reason, choice }: Candidate,
  number: number,
): string {
  const score = choice ? `${share(choice)} right, ` : "";
  const line = oneLine(`Candidate ${number}: ${score}${FATES[fate]}. ${reason ?? ""}`);
  const texts = description
    ? [description]
    : edits.map(({ find, replace }) => replace || `(without) ${find}`);
  return [line, ...texts.map((text) => `  ${oneLine(text, 300)}`)].join("\n");
}

function scoreLine(label: string, score: Score): string {
  const rate = `${percent(score.rate)} (95% interval ${range(score.interval)})`;
  const { triggers, near_misses } = score;
  const kinds = `; triggers ${share(triggers)}, near misses ${share(near_misses)}`;
  return `  ${label.padEnd(7)} ${share(score)}, ${rate}${triggers.of + near_misses.of > 0 ? kinds : ""}`;
}

function whyNoBetter({ best, ending, candidates }: TuningReport): string {
  if (best?.harm) {
    return "the candidate broke a held-out case that passed, and did so again when it was repeated";
  }
  if (best?.isLopsided) return "the candidate lost over a quarter of one kind of query";
  if (best && best.better > best.worse) return "the gain is within noise";
  if (best) return "the candidate gained nothing on the held-out cases";
  if (candidates.length > 0) return "every candidate was turned down, or gained nothing";
  if (ending === "cost") return "no candidate was tried";
  if (ending === "nothing_to_show") return "no case of those to propose from failed with the skill loaded";
  return "the skill already passed every case of those to choose on";
}

function verdictOf(report: TuningReport): string {
  const { best, ending, isWritten, skill } = report;
  if (isWritten) return `Better. Saved in ${oneLine(displayPath(skill.file))}.`;
  if (best?.isGain) return "Better. To save it without running anything again, add --resume --write.";
  const cut = ending === "cost" ? " --max-cost ended the search early." : "";
  return `No better: ${whyNoBetter(report)}. The skill is unchanged.${cut}`;
}

function patchOf(path: string, { before, after }: { before: string; after: string }): string {
  const options = { headerOptions: FILE_HEADERS_ONLY };
  return plain(createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after, undefined, undefined, options));
}

function editsOf({ candidates }: TuningReport): Edit[] {
  return candidates.filter(({ fate }) => fate === "leads").flatMap(({ edits = [] }) => edits);
}

function neighbourLine({ best, neighbourQueries: { tried, of: all } }: TuningReport): string | undefined {
  if (all === 0) {
    return "No other skill has queries, so only the near misses show whether it loads too often.";
  }
  if (!best) return undefined;
  const closest = tried < all ? `the closest ${tried} of ` : "";
  const requests = counted(all, "request");
  return `It takes none of ${closest}the other skills' ${requests} that the original left alone.`;
}

export function tuningText(report: TuningReport, style: Style): string {
  const { skill, solver: { name, settings }, splits, best, original, change } = report;
  const queries =
    `${splits.propose} to propose from, ${splits.choose} to choose on, ${splits.heldOut} held out`;
  const leftOut = splits.heldOut - original.of;
  const isBody = report.part === "body";
  const reasons = editsOf(report).map(({ find, replace, reason }) =>
    `- ${oneLine(replace || find, 80)}\n  Why: ${oneLine(reason)}\n`
  );
  return [
    change && patchOf(displayPath(skill.file), change),
    reasons.join(""),
    oneLine(`${skill.name}, in ${name} with ${settings?.model}. Cases: ${queries}.`),
    "On the held-out cases:",
    best ? scoreLine("Before", best.before) : scoreLine("As it is", original),
    best && scoreLine("After", best.after),
    best && `  ${best.better} better, ${best.worse} worse; p = ${best.p_value.toPrecision(2)}`,
    best?.harm && `  ${oneLine(best.harm)}`,
    leftOut > 0 && `  ${leftOut} left out: their runs were cut short, or had a skipped check.`,
    !isBody && neighbourLine(report),
    style.bold(verdictOf(report)),
  ].filter(Boolean).join("\n");
}

export function tuningJson(report: TuningReport): string {
  const { skill, solver: { name, settings }, part, splits, best, candidates, change } = report;
  const { before = report.original, after = null, better = null, worse = null, p_value = null } = best ?? {};
  return toJson({
    version: 1,
    skill: skill.name,
    runtime: name,
    model: settings?.model,
    writer: report.writer,
    verdict: best?.isGain ? "better" : "no_better",
    written: report.isWritten,
    part,
    ...part === "body"
      ? { edits: editsOf(report), diff: change ? patchOf(displayPath(skill.file), change) : null }
      : {
        description: { before: skill.description, after: best?.text ?? null },
        neighbour_queries: report.neighbourQueries,
      },
    parts: { propose: splits.propose, choose: splits.choose, held_out: splits.heldOut },
    held_out: { before, after, better, worse, p_value },
    search: { ending: report.ending, original: report.choice, candidates },
    trials: report.trials,
    cost: report.cost,
  }, 2);
}
