/** The flags of `eval`, and of `skills draft`, `ablate` and `tune`, which run evals too. */
import { type Command, InvalidArgumentError } from "commander";
import type { RunConfig, Variant } from "../../eval/run/config.ts";
import type { Price } from "../../eval/solvers/solver.ts";
import type { EvalFormat } from "../../report/render.ts";
import { OWN_RUNTIME, RUNTIME_NAMES } from "../../runtimes/table.ts";
import { addFlags, choice, collect, lazily, positiveInteger, positiveNumber } from "../flags.ts";

const FORMATS: EvalFormat[] = ["text", "json", "junit", "markdown", "html", "github"];
const RUNTIMES = `${OWN_RUNTIME} (default), ${RUNTIME_NAMES.join(", ")}`;

export function declareEval(command: Command): void {
  command.description("run datasets against skills, and report what passed");
  command.optionsGroup("Which cases to run:")
    .option(
      "--dataset <name|path>",
      "a dataset or a folder of them (repeatable; default: the project's)",
      collect,
    )
    .option("--skill <name>", "only the cases and trigger queries of this skill (repeatable)", collect)
    .option("--filter <pattern>", "choose cases by name, or by metadata KEY=VALUE (repeatable)", collect)
    .option("--since <ref>", "only the cases that the changes since this git ref can affect")
    .option("--shard <i/n>", "split the cases into n parts and run part i, as in 1/4", shard)
    .option("--no-bundled", "outside a project, do not fall back to the bundled datasets");

  addSkillSources(command.optionsGroup("Which skills to offer:"));

  command.optionsGroup("Which agent to test:")
    .option("--provider <name>", "openrouter, openai or ollama")
    .option("--model <name>", "the model to test; repeat it to compare models", collect)
    .option("--base-url <url>", "the provider's address, for any OpenAI-compatible server")
    .option("--runtime <name[:model]>", `one of ${RUNTIMES}; repeat it to compare agents`, runtime)
    .option("--runtime-command <command>", "an agent's command, which reads stdin and answers on stdout");
  addFlags(command, "loop");

  addFlags(command.optionsGroup("What the agent may do:"), "permissions");

  command.optionsGroup("How to run the cases:")
    .option("--judge-model <name>", "the model that judges answers (default: the first model under test)")
    .option("--repeat <n>", "run each case this many times, to get its pass rate", upTo(1_000))
    .option("--baseline", "also run without the skills, and report how much they help")
    .option("--selection-only", "end each case once its skills are chosen (default for trigger queries)")
    .option("--no-selection-only", "run trigger queries through to an answer")
    .option("--concurrency <n>", "cases to run at once (default: 4, or 1 for Ollama)", positiveInteger)
    .option("--keep <dir>", "keep a copy of each case's scratch folder here")
    .option("--dry-run", "call no model; list the cases, the calls to expect, and cases that test nothing");
  addCostFlags(command);

  command.optionsGroup("Recordings and logs:")
    .option("--record <dir>", "record each case for --replay, unless its recording is up to date")
    .option("--replay <dir>", "run from a recording, with no key or network")
    .option("--log <file>", "save results here as they finish (default: in AGENT_HOME)")
    .option("--resume [log]", "continue the last run of this command, or the run in this log")
    .option("--regrade <log>", "grade a saved run again with the current checks, calling only the judge")
    .option("--merge <log...>", "run nothing; make one report from saved logs")
    .option("--compare <run...>", "run nothing; compare saved logs or JSON reports case by case");

  command.optionsGroup("When to fail:")
    .option("--against <ref>", "run the affected cases at this git ref too, and fail only for what got worse")
    .option("--min-pass-rate <rate>", "fail only below this pass rate, such as 0.9", rate)
    .option("--fail-on-skip", "fail if a check was skipped that you did not ask to skip (default)")
    .option("--no-fail-on-skip", "accept skipped checks; their cases still do not count as passes")
    .option("--allow-stale", "list cases whose recording is missing or out of date, but do not fail");

  command.optionsGroup("The report:")
    .addOption(choice("--format <format>", "the report's format, by default text", FORMATS))
    .option("--output <file>", "write the report to a .json, .xml, .md or .html file (repeatable)", collect)
    .option("--failures", "list only the cases that did not pass")
    .option("--verbose", "show every check with its reason")
    .action(lazily(() => import("./command.ts"), "evalCommand"));
}

export function declareAuthoring(skills: Command): void {
  const commands = () => import("../commands/authoring.ts");
  const orNone = (most: number) => (value: string): number => value === "0" ? 0 : upTo(most)(value);
  const draft = skills.command("draft <skill>")
    .description("have the model write test cases for a skill")
    .option("--output <file>", "the new dataset (default: evals/drafted.yaml in the skill)")
    .option("--queries <n>", "requests that should or should not load it (default: 60)", orNone(1_000))
    .option("--tasks <n>", "cases that check its work (default: one for each untested part)", orNone(100))
    .action(lazily(commands, "draftCommand"));

  const ablate = skills.command("ablate <skill>")
    .description("run a skill's cases without each section and reference, to show which ones matter")
    .option("--filter <pattern>", "choose cases by name, or by metadata KEY=VALUE (repeatable)", collect)
    .option("--dry-run", "call no model; list the parts, and the calls to expect")
    .option("--output <file>", "also write the report to a .html, .json or .txt file (repeatable)", collect)
    .action(lazily(commands, "ablateCommand"));

  const tune = skills.command("tune <skill>")
    .description("search for a better description, or better instructions, and test the gain")
    .addOption(choice("--part <part>", "what to tune, by default the description", ["description", "body"]))
    .option("--write", "save the new text in SKILL.md, if it is better")
    .option("--candidates <n>", "how many candidates to try at most (default: 5)", upTo(100))
    .option("--neighbour-queries <n>", "try up to n queries of other skills (default: 50)", positiveInteger)
    .option("--repeat <n>", "run each case this many times", upTo(1_000))
    .action(lazily(commands, "tuneCommand"));

  for (const command of [draft, tune]) {
    command.option("--writer-model <name>", "the model that writes (default: the provider's)");
  }
  for (const command of [ablate, tune]) {
    command.option("--dataset <name|path>", "a dataset to use (repeatable; default: the project's)", collect)
      .option("--json", "print JSON");
  }
  for (const command of [draft, ablate, tune]) {
    command.option("--resume", "go on from where this command last stopped");
    command.optionsGroup("How to run the cases:")
      .option("--runtime <name[:model]>", `the agent that runs them: ${RUNTIMES}`, runtime)
      .option("--judge-model <name>", "the model that judges answers (default: the provider's)")
      .option("--concurrency <n>", "cases to run at once (default: 4, or 1 for Ollama)", positiveInteger);
    addFlags(command, "model", "loop");
    addSkillSources(command);
    addCostFlags(command);
    addFlags(command.optionsGroup("What the agent may do:"), "permissions");
  }
}

function addSkillSources(command: Command): void {
  addFlags(command, "skills");
  const description = "also offer the skills in your home folder, or the bundled ones";
  command.addOption(choice("--include-skills <source...>", description, ["home", "bundled"]));
}

function addCostFlags(command: Command): void {
  command
    .option("--max-cost <dollars>", "start no more work once this much is spent", positiveNumber)
    .option(
      "--price <[model=]in,out>",
      "dollars per million tokens, if no cost is reported (repeatable)",
      price,
    );
}

function upTo(most: number): (value: string) => number {
  return (value) => {
    if (positiveInteger(value) > most) throw new InvalidArgumentError(`The most is ${most}.`);
    return Number(value);
  };
}

function rate(value: string): number {
  const number = value.endsWith("%") ? Number(value.slice(0, -1)) / 100 : Number(value);
  if (/\d/.test(value) && number >= 0 && number <= 1) return number;
  throw new InvalidArgumentError("Give a share such as 0.9, or 90%.");
}

function shard(value: string): RunConfig["shard"] {
  const [index = 0, count = 0] = /^(\d{1,4})\/(\d{1,4})$/.exec(value)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError("Give I/N, such as 1/4. I runs from 1 to N.");
}

function runtime(value: string, earlier: Variant[] = []): Variant[] {
  const [name, ...model] = value.split(":");
  const names = [OWN_RUNTIME, ...RUNTIME_NAMES] as const;
  const known = names.find((known) => known === name);
  if (known) return [...earlier, { runtime: known, model: model.join(":") || undefined }];
  throw new InvalidArgumentError(`The runtimes are ${names.join(", ")}. For another, use --runtime-command.`);
}

function price(value: string, earlier: Price | Price[] = []): Price | Price[] {
  const [, model, ...amounts] = /^(?:(.+)=)?([\d.]+),([\d.]+)$/.exec(value) ?? [];
  const [input = NaN, output = NaN] = amounts.map(Number);
  if (!(input >= 0 && output >= 0)) {
    throw new InvalidArgumentError("Give the dollars for a million input and output tokens, such as 0.25,2.");
  }
  const others = [earlier].flat();
  if (others.some((other) => other.model === model)) {
    throw new InvalidArgumentError("A model takes one price. Name each model, as in MODEL=0.25,2.");
  }
  return others.length > 0 ? [...others, { input, output, model }] : { input, output, model };
}
