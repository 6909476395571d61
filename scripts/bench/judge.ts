// How often the configured model, as the judge, gives a verdict, and how often that agrees with the labels.
import { Type } from "@sinclair/typebox";
import { Command, Option } from "commander";
import { join } from "node:path";
import { loadSettings } from "../../src/cli/settings.ts";
import { findRuling, type Judge, modelJudge } from "../../src/eval/evaluators/ask_judge.ts";
import { wilson } from "../../src/eval/summary/statistics.ts";
import { hashOf } from "../../src/eval/trial/hash.ts";
import { createModel } from "../../src/model/provider.ts";
import { requireProvider } from "../../src/project/model.ts";
import { percent, range } from "../../src/report/numbers.ts";
import { statOrNothing } from "../../src/support/files.ts";
import { PROJECT, runScript } from "../project.ts";
import { balancedSample, type Labelled, partOf, readAnswers } from "./labelled_answers.ts";
import { readLines } from "./labelled_queries.ts";

const Logged = Type.Object({ key: Type.String(), text: Type.String() });

const program = new Command("deno task bench:judge")
  .argument("[answers...]", 'JSONL files of {"rubric", "answer", "pass"}, or the .json files of QA-Eval', [
    join(PROJECT, "scripts/bench/judge_held_out.jsonl"),
  ])
  .addOption(new Option("--part <part>", "only this half of the questions").choices(["tuning", "report"]))
  .option("--sample <n>", "only this many answers, half of them right", Number)
  .option("--log <file>", "save each reply here, and reuse those that it has")
  .option("--verbose", "print each wrong verdict")
  .parse(Deno.args, { from: "user" });
const { part, sample, log, verbose } = program.opts();

function withLog(judge: Judge, model: string): (answer: Labelled) => Promise<string> {
  const lines = log && statOrNothing(log) ? readLines(log, Logged) : [];
  const known = new Map(lines.map(({ key, text }) => [key, text]));
  return async ({ input, rubric, expected, answer }) => {
    const question = { input, rubric, expected, answer };
    const key = hashOf([model, question]);
    if (known.has(key)) return known.get(key)!;
    const { text } = await judge(question, new AbortController().signal);
    if (log) Deno.writeTextFileSync(log, `${JSON.stringify({ key, text })}\n`, { append: true });
    return text;
  };
}

function report<T>(what: string, all: T[], counts: (item: T) => boolean): void {
  const count = all.filter(counts).length;
  const rate = count / all.length;
  const share = all.length > 0 ? `, ${percent(rate, 1)} (${range(wilson(rate, all.length))})` : "";
  console.log(`${what}: ${count} of ${all.length}${share}`);
}

await runScript(async () => {
  const all = (program.processedArgs[0] as string[]).flatMap(readAnswers)
    .filter((answer) => !part || partOf(answer) === part);
  const model = createModel(await requireProvider(loadSettings({})));
  const replyTo = withLog(modelJudge(() => model), model.name);
  const outcomes: { label: boolean; verdict?: boolean | null }[] = [];
  for (const labelled of sample ? balancedSample(all, sample) : all) {
    const ruling = findRuling(await replyTo(labelled), labelled);
    outcomes.push({ label: labelled.pass, verdict: ruling?.pass });
    if (verbose && ruling?.pass === !labelled.pass) {
      console.log(
        `False ${ruling.pass ? "pass" : "failure"}: ${
          JSON.stringify({ ...labelled, reason: ruling.reason })
        }`,
      );
    }
  }
  const decided = outcomes.filter(({ verdict }) => typeof verdict === "boolean");
  console.log(`${model.name}, with 95% intervals`);
  report("Verdicts given", outcomes, (outcome) => decided.includes(outcome));
  report("Verdicts that agree", decided, ({ label, verdict }) => verdict === label);
  report("Wrong answers passed", outcomes.filter(({ label }) => !label), ({ verdict }) => verdict === true);
  report("Right answers passed", outcomes.filter(({ label }) => label), ({ verdict }) => verdict === true);
  report("Unreadable replies", outcomes, ({ verdict }) => verdict === undefined);
});
