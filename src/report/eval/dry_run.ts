import type { DryCase, DryRun } from "../../eval/dry_run.ts";
import type { Since } from "../../eval/result.ts";
import { oneLine, type Style } from "../../support/terminal_text.ts";
import { sinceSummary } from "./since.ts";
import { number, plural } from "./wording.ts";

const PROMPT_WIDTH = 70;

function caseLines({ name, prompt, vacuous, reason, weak_checks: weak }: DryCase, style: Style): string[] {
  return [
    `  ${vacuous ? style.red("✗") : " "} ${oneLine(name)}  ${style.dim(oneLine(prompt, PROMPT_WIDTH))}`,
    ...vacuous ? [`      ${style.red(`tests nothing: ${reason}`)}`] : [],
    ...weak.length > 0
      ? [`      ${style.yellow(`the answer is untested, as these pass with no work: ${weak.join(", ")}`)}`]
      : [],
  ];
}

export function dryRunText(
  { cases, trials, model_calls: { agent, judge } }: DryRun,
  listed: DryCase[],
  style: Style,
  since?: Since,
): string {
  const vacuous = cases.filter((item) => item.vacuous).length;
  const untried = cases.flatMap((item) => item.untried_checks);
  const remedy = ["CommandSucceeds", "setup"].some((name) => untried.includes(name))
    ? " With --allow commands, commands are tried."
    : "";
  return [
    ...[...Map.groupBy(listed, ({ dataset }) => dataset)].flatMap(([dataset, items]) => [
      style.bold(oneLine(dataset)),
      ...items.flatMap((item) => caseLines(item, style)),
      "",
    ]),
    ...since ? [oneLine(sinceSummary(since))] : [],
    `Expect at least ${plural(agent + judge, "model call")} for ${plural(trials, "run")}: ` +
    `${number(agent)} by the agent, ${number(judge)} by the judge.`,
    ...untried.length > 0
      ? [`Not tried: ${plural(untried.length, "check")} (${[...new Set(untried)].join(", ")}).${remedy}`]
      : [],
    style.bold(style[vacuous > 0 ? "red" : "green"](`${plural(cases.length, "case")}: ${vacuous} vacuous`)),
    "",
  ].join("\n");
}
