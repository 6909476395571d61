// How often the configured model, as the judge, agrees with model-labelled verdicts.
import { Type } from "@sinclair/typebox";
import { Command } from "commander";
import { join } from "node:path";
import { loadSettings } from "../../src/cli/settings.ts";
import { findRuling, modelJudge } from "../../src/eval/evaluators/ask_judge.ts";
import { createModel } from "../../src/model/provider.ts";
import { requireProvider } from "../../src/project/model.ts";
import { messageOf } from "../../src/support/errors.ts";
import { PROJECT, runScript } from "../project.ts";
import { readLines } from "./labelled_queries.ts";

const TEXT = Type.String();
const Labelled = Type.Object({
  id: TEXT,
  kind: TEXT,
  input: TEXT,
  rubric: TEXT,
  expected: Type.Optional(TEXT),
  answer: TEXT,
  pass: Type.Boolean(),
});

const program = new Command("deno task bench:judge")
  .argument(
    "[answers]",
    "a JSONL file of labelled answers",
    join(PROJECT, "scripts/bench/judge_held_out.jsonl"),
  )
  .option("--verbose", "print each wrong verdict")
  .parse(Deno.args, { from: "user" });

await runScript(async () => {
  const model = createModel(await requireProvider(loadSettings({})));
  const judge = modelJudge(() => model);
  const started = performance.now();
  const outcomes: { kind: string; outcome: "agreed" | "false pass" | "false fail" | "error" }[] = [];
  for (
    const { id, kind, pass, input, rubric, expected, answer } of readLines(program.processedArgs[0], Labelled)
  ) {
    const question = { input, rubric, expected, answer };
    const ruling = await judge(question, new AbortController().signal)
      .then(({ text }) => findRuling(text, question) ?? { reason: `unreadable: ${text}`, pass: undefined })
      .catch((error) => ({ reason: messageOf(error), pass: undefined }));
    const mistake = ruling.pass === undefined ? "error" : ruling.pass ? "false pass" : "false fail";
    outcomes.push({ kind, outcome: ruling.pass === pass ? "agreed" : mistake });
    if (program.opts().verbose && ruling.pass !== pass) console.log(`${id} ${mistake}: ${ruling.reason}`);
  }
  for (const [kind, items] of [...Map.groupBy(outcomes, ({ kind }) => kind), ["all", outcomes] as const]) {
    const counts = [...Map.groupBy(items, ({ outcome }) => outcome)].map(([word, same]) =>
      `${same.length} ${word}`
    );
    console.log(`${kind} (${items.length}): ${counts.join(", ")}`);
  }
  console.log(
    `${model.name}, ${((performance.now() - started) / 1000 / outcomes.length).toFixed(1)} s a verdict`,
  );
});
