import type { Command } from "commander";
import { addModelFlags, addSkillFlags, exitWith } from "./shared.ts";

export function declareDoctor(doctor: Command): void {
  doctor
    .option("--json", "print JSON")
    .action(async (flags) => exitWith((await import("../commands/doctor.ts")).doctorCommand(flags)));
  addSkillFlags(addModelFlags(doctor));
}
