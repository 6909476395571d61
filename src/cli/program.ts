import { Command } from "commander";
import { VERSION } from "./bundled.ts";
import { plain, write } from "./output.ts";
import { type CommandName, COMMANDS, SUMMARY } from "./overview.ts";
import { declareChat } from "./usage/chat.ts";
import { declareCompletions } from "./usage/completions.ts";
import { declareDoctor } from "./usage/doctor.ts";
import { declareEval } from "./usage/eval.ts";
import { declareMcp } from "./usage/mcp.ts";
import { declareRun } from "./usage/run.ts";
import { declareSkills } from "./usage/skills.ts";
import { declareStats } from "./usage/stats.ts";
import { declareValidate } from "./usage/validate.ts";

type Declare = (command: Command, program: Command) => void;

const DECLARATIONS: Record<CommandName, Declare> = {
  chat: declareChat,
  run: declareRun,
  skills: declareSkills,
  validate: declareValidate,
  eval: declareEval,
  mcp: declareMcp,
  stats: declareStats,
  doctor: declareDoctor,
  completions: declareCompletions,
};

/** Where the first argument names a command, only that one is declared, which shortens every start. */
export function createProgram(firstArgument = ""): Command {
  const program = new Command("agent")
    .description(SUMMARY)
    .version(VERSION)
    .option("--debug", "show stack traces")
    .exitOverride()
    // Lists show bare names, as the overview does. Help has no colours to strip.
    .configureHelp({ subcommandTerm: (command) => command.name(), displayWidth: (text) => text.length })
    .configureOutput({
      writeOut: (text) => write(text),
      writeErr: (text) => write(plain(text), Deno.stderr),
      stripColor: (text) => text,
    })
    .showHelpAfterError("Add --help to see the usage.");
  const all = Object.keys(COMMANDS) as CommandName[];
  // Completions are made from the whole tree.
  const named = all.find((name) => name === firstArgument && name !== "completions");
  for (const name of named ? [named] : all) {
    const command = program.command(name, { isDefault: name === "chat" }).description(COMMANDS[name]);
    DECLARATIONS[name](command, program);
  }
  return program;
}
