import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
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
};

const share = ({ right, of }: Tally): string => `${Number(right.toFixed(1))} of ${of}`;

export function candidateLine({ description, fate, reason, choice }: Candidate, number: number): string {
  const score = choice ? `${share(choice)} right, ` : "";
  const line = oneLine(`Candidate ${number}: ${score}${FATES[fate]}. ${reason ?? ""}`);
  return description ? `${line}\n  ${oneLine(description, 300)}` : line;
}

function scoreLine(label: string, score: Score): string {
  const rate = `${percent(score.rate)} (95% interval ${range(score.interval)})`;
  const kinds = `triggers ${share(score.triggers)}, near misses ${share(score.near_misses)}`;
  return `  ${label.padEnd(7)} ${share(score)}, ${rate}; ${kinds}`;
}

function whyNoBetter({ best, ending, candidates }: TuningReport): string {
  if (best?.isLopsided) return "the candidate lost over a quarter of one kind of query";
  if (best && best.better > best.worse) return "the gain is within noise";
  if (best) return "the candidate gained nothing on the held-out queries";
  if (candidates.length > 0) return "no candidate beat the description without taking other skills' queries";
  if (ending === "cost") return "no candidate was tried";
  return "the description already got every query right in the set used to choose candidates";
}

function verdictOf(report: TuningReport): string {
  const { best, ending, isWritten, skill } = report;
  if (isWritten) return `Better. Saved in ${oneLine(displayPath(skill.file))}.`;
  if (best?.isGain) return "Better. Copy it into the file; only --write does that for you.";
  const cut = ending === "cost" ? " --max-cost ended the search early." : "";
  return `No better: ${whyNoBetter(report)}. The description is unchanged.${cut}`;
}

function patchOf(path: string, { before, after }: { before: string; after: string }): string {
  const options = { headerOptions: FILE_HEADERS_ONLY };
  return plain(createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after, undefined, undefined, options));
}

function neighbourLine({ best, neighbourQueries: all }: TuningReport): string | undefined {
  if (all === 0) {
    return "No other skill has queries, so only the near misses show whether it loads too often.";
  }
  if (!best) return undefined;
  const tried = best.neighbourQueries < all ? `the closest ${best.neighbourQueries} of ` : "";
  const requests = counted(all, "request");
  return `It takes none of ${tried}the other skills' ${requests} that the original left alone.`;
}

export function tuningText(report: TuningReport, style: Style): string {
  const { skill, solver: { name, settings }, parts, best, original, change } = report;
  const queries = `${parts.propose} to propose from, ${parts.choose} to choose on, ${parts.heldOut} held out`;
  const leftOut = parts.heldOut - original.of;
  return [
    change && patchOf(displayPath(skill.file), change),
    oneLine(`${skill.name}, in ${name} with ${settings?.model}. Queries: ${queries}.`),
    "On the held-out queries:",
    best ? scoreLine("Before", best.before) : scoreLine("As it is", original),
    best && scoreLine("After", best.after),
    best && `  ${best.better} better, ${best.worse} worse; p = ${best.p_value.toPrecision(2)}`,
    leftOut > 0 && `  ${leftOut} left out: their runs were cut short, or did not show the choice.`,
    neighbourLine(report),
    style.bold(verdictOf(report)),
  ].filter(Boolean).join("\n");
}

export function tuningJson(report: TuningReport): string {
  const { skill, solver: { name, settings }, parts, best, candidates } = report;
  const { before = report.original, after = null, better = null, worse = null, p_value = null } = best ?? {};
  return toJson({
    version: 1,
    skill: skill.name,
    runtime: name,
    model: settings?.model,
    writer: report.writer,
    verdict: best?.isGain ? "better" : "no_better",
    written: report.isWritten,
    description: { before: skill.description, after: best?.description ?? null },
    parts: { propose: parts.propose, choose: parts.choose, held_out: parts.heldOut },
    held_out: { before, after, better, worse, p_value },
    neighbour_queries: { tried: best?.neighbourQueries ?? 0, of: report.neighbourQueries },
    search: { ending: report.ending, original: report.choice, candidates },
    trials: report.trials,
    cost: report.cost,
  }, 2);
}
