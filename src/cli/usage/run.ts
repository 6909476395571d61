import type { Command } from "commander";
import {
  addLoopFlags,
  addModelFlags,
  addPermissionFlags,
  addSkillFlags,
  collect,
  exitWith,
} from "./shared.ts";

export function declareRun(command: Command): void {
  command
    .argument("[prompt]", "the task, or /skill and its arguments; piped text is added")
    .argument("[-]", "wait for stdin, however long it stays silent")
    .allowExcessArguments()
    .option("--skill <name>", "load this skill first (repeatable)", collect)
    .option("--resume [id]", "go on with an unfinished task (default: the last one in this folder)")
    .option("--no-save", "keep an unfinished task off the disk")
    .option("--json", "print one event a line")
    .option("--quiet", "leave out the lines about skills and tools")
    .action(async (_prompt, _dash, flags) =>
      exitWith((await import("../commands/run.ts")).runCommand(command.args, flags))
    );
  for (const add of [addLoopFlags, addSkillFlags, addModelFlags, addPermissionFlags]) add(command);
}
