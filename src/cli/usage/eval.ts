import { type Command, InvalidArgumentError, Option } from "commander";
import { OWN_RUNTIME, RUNTIME_NAMES } from "../../runtimes/table.ts";
import { EVAL_FORMATS, type EvalFlags } from "../eval/flags.ts";
import {
  addLoopFlags,
  addPermissionFlags,
  addSkillFlags,
  collect,
  exitWith,
  positiveInteger,
  positiveNumber,
} from "./shared.ts";
import { includeSkillsOption, priceOption, repeats, runtime } from "./trials.ts";

function rate(value: string): number {
  const number = value.endsWith("%") ? Number(value.slice(0, -1)) / 100 : Number(value);
  if (/\d/.test(value) && number >= 0 && number <= 1) return number;
  throw new InvalidArgumentError("Give a share such as 0.9, or 90%.");
}

function shard(value: string): EvalFlags["shard"] {
  const [index = 0, count = 0] = /^(\d{1,4})\/(\d{1,4})$/.exec(value)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError("Give I/N, such as 1/4. I runs from 1 to N.");
}

export function declareEval(command: Command): void {
  command
    .option(
      "--dataset <name|path>",
      "what to run (repeatable; default: the project's)",
      collect,
    )
    .option(
      "--skill <name>",
      "run only this skill's cases (repeatable); names the skill of trigger queries",
      collect,
    )
    .option(
      "--filter <pattern>",
      "run only cases whose name matches, or with metadata KEY=VALUE (repeatable)",
      collect,
    )
    .addOption(
      new Option("--since <ref>", "run only the cases that the changes since this git ref can affect")
        .conflicts("merge"),
    )
    .option("--no-bundled", "never run the bundled datasets unless they are named, even outside a project")
    .addOption(includeSkillsOption())
    .option("--provider <name>", "openrouter, openai or ollama")
    .option("--model <name>", "the model to test; repeat it to compare models", collect)
    .option(
      "--runtime <name[:model]>",
      `the agent to test in: ${OWN_RUNTIME} (default), ${RUNTIME_NAMES.join(", ")}; repeat it to compare`,
      runtime,
    )
    .option("--runtime-command <command>", "any other agent: the prompt is on stdin, the answer on stdout")
    .option("--base-url <url>", "the provider's address, for any OpenAI-compatible server")
    .option("--judge-model <name>", "the model that gives verdicts (default: the model under test)")
    .option("--repeat <n>", "run each case this many times, for pass rates", repeats)
    .option("--baseline", "also run without the skills, and report the lift")
    .option("--selection-only", "end each case once its selection is known (default for trigger queries)")
    .option("--no-selection-only", "run trigger queries to their end")
    .addOption(
      new Option(
        "--dry-run",
        "call no model; list the cases, the calls to expect, and the cases that test nothing",
      )
        .conflicts(["regrade", "merge", "compare"]),
    )
    .addOption(
      new Option("--regrade <log>", "grade a saved run with today's checks; calls only the judge")
        .conflicts([
          "record",
          "replay",
          "resume",
          "merge",
          "compare",
          "model",
          "runtime",
          "runtimeCommand",
          "repeat",
          "baseline",
          "keep",
          "shard",
          "selectionOnly",
        ]),
    )
    .option("--keep <dir>", "keep each case's scratch folder here")
    .option("--fail-on-skip", "exit 1 if a check was skipped that you did not ask to skip (default)")
    .option("--no-fail-on-skip", "accept skipped checks; their cases still do not count as passes")
    .option("--min-pass-rate <rate>", "fail only below this pass rate, such as 0.9", rate)
    .option("--concurrency <n>", "cases to run at once (default: 4, or 1 for Ollama)", positiveInteger)
    .option("--max-cost <dollars>", "start no more cases once this much is spent", positiveNumber)
    .addOption(priceOption())
    .addOption(
      new Option("--record <dir>", "store each trial for --replay; calls only for stale cases").conflicts(
        "replay",
      ),
    )
    .option("--replay <dir>", "run from a recording, with no key or network")
    .option("--allow-stale", "let a replay pass with stale or unrecorded cases, which it still lists")
    .option("--log <file>", "save results here as they finish (default: in AGENT_HOME)")
    .option("--resume [log]", "go on with the last run of this command, or with this log")
    .option("--shard <i/n>", "run one part of the cases, such as 1/4", shard)
    .addOption(
      new Option("--merge <log...>", "run nothing; make one report from saved logs").conflicts("compare"),
    )
    .option("--compare <run...>", "run nothing; compare saved logs or JSON reports case by case")
    .addOption(new Option("--format <format>", "the report's form (default: text)").choices(EVAL_FORMATS))
    .option(
      "--output <file>",
      "write the report here; its extension can set the format (repeatable)",
      collect,
    )
    .option("--failures", "report only the cases that did not pass")
    .option("--verbose", "show every check with its reason")
    .action(async (flags) => {
      const select = command.getOptionValueSource("select") === "default" ? undefined : flags.select;
      await exitWith((await import("../eval/command.ts")).evalCommand({ ...flags, select }));
    });
  for (const add of [addLoopFlags, addSkillFlags, addPermissionFlags]) add(command);
}
