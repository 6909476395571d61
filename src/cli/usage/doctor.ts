import type { Command } from "commander";
import { addModelFlags, addSkillFlags, exitWith } from "./shared.ts";

export function declareDoctor(program: Command): void {
  const doctor = program.command("doctor")
    .description("check the set-up, with one small request to the model")
    .option("--json", "print JSON")
    .action(async (flags) => exitWith((await import("../commands/doctor.ts")).doctorCommand(flags)));
  addSkillFlags(addModelFlags(doctor));
}
