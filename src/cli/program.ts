import { Command } from "commander";
import { VERSION } from "../project/bundled.ts";
import { plain } from "../support/terminal_text.ts";
import { write } from "./output.ts";
import { declareChat } from "./usage/chat.ts";
import { declareCompletions } from "./usage/completions.ts";
import { declareEval } from "./usage/eval.ts";
import { declareRun } from "./usage/run.ts";
import { addModelFlags, addPermissionFlags, addSkillFlags, exitWith } from "./usage/shared.ts";
import { declareSkills } from "./usage/skills.ts";
import { declareValidate } from "./usage/validate.ts";

type Declare = (command: Command, program: Command) => void;

/** In the order of `--help`. */
const COMMANDS: Record<string, [summary: string, declare: Declare]> = {
  chat: ["talk with the agent", declareChat],
  run: ["do one task and print the answer", declareRun],
  skills: ["list, scaffold, try, tune and pack skills", declareSkills],
  validate: ["check skills and datasets, with no model or network", declareValidate],
  eval: ["run datasets against skills, and report what passed", declareEval],
  mcp: ["serve the skills to an MCP client, over stdio", declareMcp],
  stats: ["show how much each skill, tool and model is used", declareStats],
  doctor: ["check the set-up, with one small request to the model", declareDoctor],
  completions: ["print a shell's tab-completion script", declareCompletions],
};

export function createProgram(): Command {
  const program = new Command("agent")
    .description("Run, validate and evaluate Agent Skills. With no command, starts a chat.")
    .version(VERSION)
    .option("--debug", "show stack traces, and every skill that did not load")
    .exitOverride()
    // Lists show bare names. Help has no colours to strip.
    .configureHelp({ subcommandTerm: (command) => command.name(), displayWidth: (text) => text.length })
    .configureOutput({
      writeOut: (text) => write(text),
      writeErr: (text) => write(plain(text), Deno.stderr),
      stripColor: (text) => text,
    })
    .showHelpAfterError("Add --help to see the usage.");
  for (const [name, [summary, declare]] of Object.entries(COMMANDS)) {
    declare(program.command(name, { isDefault: name === "chat" }).description(summary), program);
  }
  return program;
}

function declareStats(stats: Command): void {
  stats
    .option("--json", "print JSON")
    .option("--reset", "set the statistics aside and start again")
    .action(async (flags) => exitWith((await import("./commands/stats.ts")).statsCommand(flags)));
  addSkillFlags(stats);
}

function declareDoctor(doctor: Command): void {
  doctor
    .option("--json", "print JSON")
    .action(async (flags) => exitWith((await import("./commands/doctor.ts")).doctorCommand(flags)));
  addSkillFlags(addModelFlags(doctor));
}

function declareMcp(command: Command): void {
  command
    .action(async (flags) => exitWith((await import("./commands/mcp.ts")).mcpCommand(flags)));
  for (const add of [addSkillFlags, addPermissionFlags, addModelFlags]) add(command);
}
