import type { Command } from "commander";
import { OWN_RUNTIME, RUNTIME_NAMES } from "../../runtimes/table.ts";
import {
  addLoopFlags,
  addModelFlags,
  addPermissionFlags,
  addSkillFlags,
  collect,
  exitWith,
  positiveInteger,
  positiveNumber,
} from "./shared.ts";
import { includeSkillsOption, priceOption, repeats, runtime, upTo } from "./trials.ts";

export function declareAuthoring(skills: Command): void {
  const draft = skills.command("draft")
    .description("have the model write a first dataset for a skill")
    .argument("<skill>")
    .option("--output <file>", "the new dataset (default: evals/drafted.yaml in the skill)")
    .option("--queries <n>", "requests that should load the skill, and near misses", upTo(1_000), 60)
    .option("--tasks <n>", "cases that check the answer; 0 for none", (n) => n === "0" ? 0 : upTo(100)(n), 3)
    .action(async (skill, flags) =>
      exitWith((await import("../authoring/draft.ts")).draftCommand(skill, flags))
    );

  const tune = skills.command("tune")
    .description("search for a description that is chosen more exactly")
    .argument("<skill>")
    .option("--write", "save the description, if it is better")
    .option(
      "--dataset <name|path>",
      "where its queries are (repeatable; default: the project's datasets)",
      collect,
    )
    .option("--candidates <n>", "the most descriptions to try", upTo(100), 5)
    .option(
      "--neighbour-queries <n>",
      "the most queries of other skills to try with each",
      positiveInteger,
      50,
    )
    .option(
      "--runtime <name[:model]>",
      `the agent to tune for: ${OWN_RUNTIME} (default), ${RUNTIME_NAMES.join(", ")}`,
      runtime,
    )
    .option("--writer-model <name>", "the model that writes descriptions (default: the provider's)")
    .option("--repeat <n>", "run each query this many times", repeats)
    .option("--concurrency <n>", "queries to run at once (default: 4, or 1 for Ollama)", positiveInteger)
    .option("--json", "print JSON")
    .action(async (skill, flags) => {
      const select = tune.getOptionValueSource("select") === "default" ? undefined : flags.select;
      await exitWith((await import("../authoring/tune.ts")).tuneCommand(skill, { ...flags, select }));
    });

  for (const command of [draft, tune]) {
    addSkillFlags(addModelFlags(command)).addOption(includeSkillsOption())
      .option("--max-cost <dollars>", "start no more calls once this much is spent", positiveNumber)
      .addOption(priceOption());
  }
  addPermissionFlags(addLoopFlags(tune));
}
