import { type Command, InvalidArgumentError, Option } from "commander";
import { TARGET_NAMES, type TargetName } from "../../runtimes/table.ts";
import type { ValidateFlags } from "../commands/validate.ts";
import { addSkillFlags, collect, exitWith } from "./shared.ts";

const FORMATS: ValidateFlags["format"][] = ["text", "json", "github", "markdown", "sarif", "junit"];

function collectTargets(value: string, earlier: TargetName[] = []): TargetName[] {
  const named = TARGET_NAMES.filter((name) => value === name || value === "all");
  if (named.length === 0) throw new InvalidArgumentError(`Choose from ${TARGET_NAMES.join(", ")} or all.`);
  return [...earlier, ...named];
}

export function declareValidate(command: Command): void {
  command
    .argument(
      "[paths...]",
      "skills, folders or archives of skills, or files in them (default: the project's skills)",
    )
    .option("--strict", "fail on warnings too")
    .option("--fix", "fix what is mechanical, in place")
    .option("--diff", "with --fix, print the changes as a patch, and make none")
    .option("--baseline <file>", "fail only on findings that this file does not hold")
    .option("--update-baseline", "write today's findings to the --baseline file")
    .option("--since <ref>", "report only on what the changes since this git ref can affect")
    .option("--tools", "load each tools.ts in the isolate and check its tools")
    .option(
      "--target <name>",
      `add what a runtime would drop, cut, ignore or refuse: ${TARGET_NAMES.join(", ")} or all (repeatable)`,
      collectTargets,
    )
    .option("--audit", "add what each skill can do to the machine that installs it, and flag what is risky")
    .addOption(new Option("--format <format>", "the kind of report").choices(FORMATS).default("text"))
    .option("--summary", "one line for each rule, in place of the findings")
    .option("--quiet", "report only what fails the run")
    .option("--rule <id=level>", "set a rule to off, note, warning or error (repeatable)", collect)
    .option("--config <file>", "the rule settings (default: the nearest agent-validate.yaml)")
    .option("--no-config", "read no agent-validate.yaml")
    .option("--explain [rule]", "describe a rule, or list them all")
    .action(async (paths, flags) =>
      exitWith((await import("../commands/validate.ts")).validateCommand(paths, flags))
    );
  addSkillFlags(command);
}
