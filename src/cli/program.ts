/** The commands and their flags. Each imports its code only when it runs, which keeps `--help` fast. */
import { Argument, Command } from "commander";
import { VERSION } from "../project/bundled.ts";
import { InputError } from "../support/errors.ts";
import { plain } from "../support/terminal_text.ts";
import { write } from "./output.ts";
import { declareAuthoring, declareEval } from "./usage/eval.ts";
import {
  addLoopFlags,
  addModelFlags,
  addPermissionFlags,
  addSkillFlags,
  collect,
  exitWith,
  positiveInteger,
  SHELLS,
} from "./usage/shared.ts";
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

function declareSkills(skills: Command): void {
  const commands = () => import("./commands/skills.ts");
  const list = skills.command("list")
    .description("list the skills that the agent can use")
    .option("--category <name>", "only this category")
    .option("--tag <name>", "only skills with this tag")
    .option("--json", "print JSON")
    .action(async (flags) => (await commands()).listCommand(flags));

  const show = skills.command("show")
    .description("show a skill's details, files and instructions")
    .argument("<skill>")
    .option("--json", "print JSON")
    .action(async (skill, flags) => (await commands()).showCommand(skill, flags));

  const search = skills.command("search")
    .description("rank skills for a request, and say why they match")
    .argument("<query...>", "a request, or - to read one a line from stdin")
    .option("--limit <n>", "the most results", positiveInteger, 10)
    .option("--json", "print JSON")
    .action(async (words, flags) => (await commands()).searchCommand(words.join(" "), flags));

  skills.command("new")
    .description("scaffold a skill with a dataset")
    .argument("<name>")
    .option("--dir <dir>", "the folder to create it in (default: skills)")
    .option("--description <text>", "what it does and when to use it")
    .option("--tools", "add a tools.ts")
    .action(async (name, flags) => (await commands()).newCommand(name, flags));

  const call = skills.command("call")
    .description("run a tool with no agent")
    .argument("<skill>")
    .argument("[tool]", "leave it out to see the skill's tools")
    .argument("[name=value...]", "the tool's arguments, one by one")
    .option("--args <json>", "the tool's arguments, as a JSON object")
    .action(async (skill, tool, pairs, flags) =>
      exitWith((await commands()).callCommand(skill, tool, pairs, flags))
    );

  declareAuthoring(skills);

  const pack = skills.command("pack")
    .description("validate a skill, and write it as a .skill archive")
    .argument("<skill>", "its name or its folder")
    .option("--output <file>", "where to write it (default: NAME.skill)")
    .action(async (skill, flags) =>
      exitWith((await import("./commands/skills_pack.ts")).skillsPackCommand(skill, flags))
    );

  for (const command of [list, show, search, call, pack]) addSkillFlags(command);
  addPermissionFlags(addModelFlags(call));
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
