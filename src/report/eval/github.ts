import { caseLinesOf } from "../../eval/dataset/read.ts";
import type { GateOptions } from "../../eval/gate.ts";
import { hasFailed } from "../../eval/report.ts";
import { STAGES } from "../../eval/result.ts";
import { OWN_RUNTIME } from "../../runtimes/names.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { annotation } from "../github.ts";
import type { Part } from "./runtimes.ts";
import { sinceSummary } from "./since.ts";
import { HOW_TO_RECORD, staleCases } from "./stale.ts";
import { cause, cluesOf, headline, plural, skipsOf, titleOf } from "./wording.ts";

const CLUE_WIDTH = 500;
const NAMES_LISTED = 10;

/** What the flags let pass is only a warning. */
function annotationsOf(
  { report, cases, run, recordCommand }: Part,
  { allowStale, failOnSkip = true }: GateOptions,
): string[] {
  const { runtime, model, since } = report;
  const where = runtime === OWN_RUNTIME ? "" : ` on ${runtime}`;
  const staleLevel = allowStale ? "warning" : "error";
  const count = staleCases(report).length;
  const byCase = [...Map.groupBy(cases.filter(({ stage }) => stage), ({ dataset }) => dataset)].flatMap(
    ([dataset, items]) => {
      const file = run.header.files?.[dataset];
      const lineOf = file === undefined ? undefined : caseLinesOf(file);
      return items.map((item) => {
        const isOnlyStale = item.stage === "recording" && !hasFailed(item);
        const level = isOnlyStale ? staleLevel : "error";
        const title = `${oneLine(titleOf(item))}${where}: ${STAGES[item.stage!]}${
          model === null ? " (offline router)" : ""
        }`;
        const clues = cluesOf(item).map(([label, text]) =>
          `${label}: ${oneLine(text, label === "rerun" ? Infinity : CLUE_WIDTH)}`
        );
        const place = { file: file?.replaceAll("\\", "/"), line: lineOf?.(item.name), title };
        return { isOnlyStale, text: annotation(level, place, [cause(item), ...clues].join("\n")) };
      });
    },
  );
  // GitHub shows ten of each level, so the remedy and the failures go first.
  return [
    ...recordCommand
      ? [
        annotation(
          staleLevel,
          { title: `${plural(count, "case")} to record again${where}` },
          `${HOW_TO_RECORD}\n${recordCommand}`,
        ),
      ]
      : [],
    ...byCase.sort((a, b) => Number(a.isOnlyStale) - Number(b.isOnlyStale)).map(({ text }) => text),
    ...skipsOf(report, NAMES_LISTED).map((text) =>
      annotation(failOnSkip ? "error" : "warning", { title: `Not checked${where}` }, oneLine(text))
    ),
    ...since ? [annotation("notice", { title: "agent eval" }, sinceSummary(since))] : [],
    headline(report) + where,
  ];
}

export function reportGithub(parts: Part[], options: GateOptions): string {
  return `${parts.flatMap((part) => annotationsOf(part, options)).join("\n")}\n`;
}
