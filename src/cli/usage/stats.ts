import type { Command } from "commander";
import { addSkillFlags, exitWith } from "./shared.ts";

export function declareStats(stats: Command): void {
  stats
    .option("--json", "print JSON")
    .option("--reset", "set the statistics aside and start again")
    .action(async (flags) => exitWith((await import("../commands/stats.ts")).statsCommand(flags)));
  addSkillFlags(stats);
}
