import type { Command } from "commander";
import { addSkillFlags, exitWith } from "./shared.ts";

export function declareStats(program: Command): void {
  const stats = program.command("stats")
    .description("show how much each skill, tool and model is used")
    .option("--json", "print JSON")
    .option("--reset", "set the statistics aside and start again")
    .action(async (flags) => exitWith((await import("../commands/stats.ts")).statsCommand(flags)));
  addSkillFlags(stats);
}
