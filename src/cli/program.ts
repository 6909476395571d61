import { Command } from "commander";
import { VERSION } from "./bundled.ts";
import { plain, write } from "./output.ts";
import { declareChat } from "./usage/chat.ts";
import { declareCompletions } from "./usage/completions.ts";
import { declareMcp } from "./usage/mcp.ts";
import { declareDoctor } from "./usage/doctor.ts";
import { declareEval } from "./usage/eval.ts";
import { declareRun } from "./usage/run.ts";
import { declareSkills } from "./usage/skills.ts";
import { declareStats } from "./usage/stats.ts";
import { declareValidate } from "./usage/validate.ts";

/** In the order of `--help`. */
const COMMANDS: ((program: Command) => void)[] = [
  declareChat,
  declareRun,
  declareSkills,
  declareValidate,
  declareEval,
  declareMcp,
  declareStats,
  declareDoctor,
  declareCompletions,
];

export function createProgram(): Command {
  const program = new Command("agent")
    .description("Run, validate and evaluate Agent Skills. With no command, starts a chat.")
    .version(VERSION)
    .option("--debug", "show stack traces")
    .exitOverride()
    .configureOutput({ writeOut: (text) => write(text), writeErr: (text) => write(plain(text), Deno.stderr) })
    .showHelpAfterError("Add --help to see the usage.");
  for (const declare of COMMANDS) declare(program);
  return program;
}
