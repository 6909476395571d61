/** The commands and their flags. Each imports its code only when it runs, which keeps `--help` fast. */
import { Argument, Command } from "commander";
import { InputError } from "../support/errors.ts";
import { plain } from "../support/terminal_text.ts";
import { VERSION } from "../project/bundled.ts";
import { write } from "./output.ts";
import { declareEval } from "./usage/eval.ts";
import {
  addLoopFlags,
  addModelFlags,
  addPermissionFlags,
  addSkillFlags,
  collect,
  exitWith,
  SHELLS,
} from "./usage/shared.ts";
import { declareSkills } from "./usage/skills.ts";
import { declareValidate } from "./usage/validate.ts";

/** In the order of `--help`. */
const COMMANDS: Record<string, [summary: string, declare: (command: Command) => void]> = {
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

const COMPLETION_SET_UP = `
To turn it on, add one line to the shell's start-up file:
  ~/.bashrc                   eval "$(agent completions bash)"
  ~/.zshrc, after compinit    eval "$(agent completions zsh)"
  ~/.config/fish/config.fish  agent completions fish | source
  $PROFILE                    agent completions powershell | Out-String | iex`;

export function createProgram(): Command {
  const program = new Command("agent")
    .description("Run, validate and evaluate Agent Skills. With no command, starts a chat.")
    .version(VERSION)
    .option("--debug", "show stack traces, and every skill that did not load")
    .exitOverride()
    // Lists of commands show bare names. Our help has no colours, so Commander need not look for any.
    .configureHelp({ subcommandTerm: (command) => command.name(), displayWidth: (text) => text.length })
    .configureOutput({
      writeOut: (text) => write(text),
      writeErr: (text) => write(plain(text), Deno.stderr),
      stripColor: (text) => text,
    })
    .showHelpAfterError("Add --help to see the usage.");
  for (const [name, [summary, declare]] of Object.entries(COMMANDS)) {
    declare(program.command(name, { isDefault: name === "chat" }).description(summary));
  }
  return program;
}

function declareChat(command: Command): void {
  command
    .option("--resume [id]", "go on with a saved conversation (default: the last one in this folder)")
    .option("--list", "list the saved conversations")
    .option("--no-save", "keep this conversation and its input history off the disk")
    .allowExcessArguments()
    .action(async (flags) => {
      // As the default command, this is also where a mistyped command lands.
      if (command.args[0] !== undefined) await refuseUnknownCommand(command.args[0]);
      await exitWith((await import("./commands/chat.ts")).chatCommand(flags));
    });
  for (const add of [addLoopFlags, addSkillFlags, addModelFlags, addPermissionFlags]) add(command);
}

async function refuseUnknownCommand(word: string): Promise<never> {
  const suggestion = (await import("../support/text.ts")).didYouMean(word, Object.keys(COMMANDS));
  throw new InputError(
    `"${word}" is not a command.${suggestion || ' For one task, use: agent run "…". See agent --help.'}`,
  );
}

function declareRun(command: Command): void {
  command
    .argument("[prompt]", "the task, or /skill and its arguments; piped text is added")
    .argument("[-]", "wait for stdin, however long it stays silent")
    .allowExcessArguments()
    .option("--skill <name>", "load this skill first (repeatable)", collect)
    .option("--resume [id]", "go on with an unfinished task (default: the last one in this folder)")
    .option("--no-save", "keep an unfinished task off the disk")
    .option("--json", "print one event a line")
    .option("--quiet", "leave out the lines about skills and tools")
    .action(async () =>
      exitWith((await import("./commands/run.ts")).runCommand(command.args, command.opts()))
    );
  for (const add of [addLoopFlags, addSkillFlags, addModelFlags, addPermissionFlags]) add(command);
}

function declareMcp(command: Command): void {
  command.action(async (flags) => exitWith((await import("./commands/mcp.ts")).mcpCommand(flags)));
  for (const add of [addSkillFlags, addPermissionFlags, addModelFlags]) add(command);
}

function declareStats(command: Command): void {
  command
    .option("--json", "print JSON")
    .option("--reset", "set the statistics aside and start again")
    .action(async (flags) => (await import("./commands/stats.ts")).statsCommand(flags));
  addSkillFlags(command);
}

function declareDoctor(command: Command): void {
  command
    .option("--json", "print JSON")
    .action(async (flags) => exitWith((await import("./commands/doctor.ts")).doctorCommand(flags)));
  addSkillFlags(addModelFlags(command));
}

function declareCompletions(command: Command): void {
  const program = command.parent!;
  command
    .addArgument(new Argument("[shell]", "default: $SHELL").choices(SHELLS))
    .addHelpText("after", COMPLETION_SET_UP)
    .action(async (shell) => (await import("./commands/completions.ts")).printScript(shell));
  // The scripts call this one at each Tab.
  program.command("complete", { hidden: true })
    .argument("[words...]")
    .action(async (words) => (await import("./commands/completions.ts")).printOffers(program, words));
}
