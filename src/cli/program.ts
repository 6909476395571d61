import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { VERSION } from "../project/bundled.ts";
import { TARGET_NAMES, type TargetName } from "../runtimes/table.ts";
import { InputError } from "../support/errors.ts";
import { plain } from "../support/terminal_text.ts";
import type { ValidationFormat } from "../report/render.ts";
import { declareAuthoring, declareEval } from "./eval/usage.ts";
import { addFlags, choice, collect, lazily, positiveInteger, SHELLS } from "./flags.ts";
import { write } from "./output.ts";

const VALIDATION_FORMATS: ValidationFormat[] = ["text", "json", "github", "markdown", "sarif", "junit"];
const COMPLETION_SET_UP = `
To turn it on, add one line to the shell's start-up file:
  ~/.bashrc                   eval "$(agent completions bash)"
  ~/.zshrc, after compinit    eval "$(agent completions zsh)"
  ~/.config/fish/config.fish  agent completions fish | source
  $PROFILE                    agent completions powershell | Out-String | iex`;

const EXAMPLES = `
Examples:
  agent doctor                      check that a model is set up
  agent run "What is 17% of 240?"   do one task
  agent skills new release-notes    start a skill and its test cases
  agent validate                    check this project's skills
  agent eval                        run their test cases`;

export function createProgram(): Command {
  const program = new Command("agent")
    .description("Run, validate and evaluate Agent Skills. With no command, starts a chat.")
    .version(VERSION)
    .option("--debug", "show stack traces, and every skill that did not load")
    .exitOverride()
    // Command lists show only names. The help has no colours, so Commander can skip measuring around them.
    .configureHelp({ subcommandTerm: (command) => command.name(), displayWidth: (text) => text.length })
    .configureOutput({
      writeOut: (text) => write(text),
      writeErr: (text) => write(plain(text), Deno.stderr),
      stripColor: (text) => text,
    })
    .addHelpText("after", EXAMPLES)
    .showHelpAfterError("Add --help to see the usage.");
  declareChat(program.command("chat", { isDefault: true }));
  declareRun(program.command("run"));
  declareSkills(program.command("skills"));
  declareValidate(program.command("validate"));
  declareEval(program.command("eval"));

  const mcp = program.command("mcp")
    .description("serve the skills to an MCP client, over stdio")
    .action(lazily(() => import("./commands/mcp.ts"), "mcpCommand"));
  addFlags(mcp, "skills", "permissions", "model");

  const stats = program.command("stats")
    .description("show how much each skill, tool and model is used")
    .option("--json", "print JSON")
    .option("--reset", "start counting again, and keep the old statistics in another file")
    .action(lazily(() => import("./commands/stats.ts"), "statsCommand"));
  addFlags(stats, "skills");

  const doctor = program.command("doctor")
    .description("check the set-up, with one small request to the model")
    .option("--json", "print JSON")
    .action(lazily(() => import("./commands/doctor.ts"), "doctorCommand"));
  addFlags(doctor, "model", "skills");

  const completions = () => import("./commands/completions.ts");
  program.command("completions")
    .description("print a shell's tab-completion script")
    .addArgument(new Argument("[shell]", "the shell, by default $SHELL").choices(SHELLS))
    .addHelpText("after", COMPLETION_SET_UP)
    .action(lazily(completions, "printScript"));
  // The completion scripts call this hidden command on each Tab.
  program.command("complete [words...]", { hidden: true }).action(lazily(completions, "printCompletions"));
  return program;
}

function addAgentFlags(command: Command): void {
  addFlags(command.optionsGroup("Which model to use:"), "model");
  addFlags(command.optionsGroup("Skills, tools and limits:"), "skills", "session", "loop");
  addFlags(command.optionsGroup("What the agent may do without asking:"), "permissions");
}

function declareChat(command: Command): void {
  command.description("talk with the agent")
    .option("--resume [id]", "continue a saved conversation (default: the last one in this folder)")
    .addOption(new Option("-c, --continue", "the same as --resume with no id").implies({ resume: true }))
    .option("--list", "list the saved conversations")
    .option("--no-save", "do not save this conversation or its input history")
    .allowExcessArguments()
    .hook("preAction", refuseUnknownCommand)
    .action(lazily(() => import("./commands/chat.ts"), "chatCommand"));
  addAgentFlags(command);
}

/** Chat is the default command, so a mistyped command becomes its argument. */
async function refuseUnknownCommand({ args: [word], parent }: Command): Promise<void> {
  if (word === undefined) return;
  const names = parent!.createHelp().visibleCommands(parent!).map((command) => command.name());
  const suggestion = (await import("../support/text.ts")).didYouMean(word, names);
  const advice = suggestion || ' For one task, use: agent run "…". See agent --help.';
  throw new InputError(`"${word}" is not a command.${advice}`);
}

function declareRun(command: Command): void {
  command.description("do one task and print the answer")
    .argument("[prompt]", "the task, or /skill and its arguments; piped text is added to it")
    .argument("[-]", "wait for text on stdin, however long it takes to come")
    .allowExcessArguments()
    .option("--skill <name>", "load this skill first (repeatable)", collect)
    .option("--resume [id]", "continue an unfinished task (default: the last one in this folder)")
    .option("--no-save", "do not save this task or its answer")
    .addOption(
      new Option("-c, --continue", "go on with the last conversation in this folder").conflicts("resume"),
    )
    .option("--json", "print each event as a line of JSON")
    .option("--quiet", "do not show which skills and tools are used")
    .action(() => lazily(() => import("./commands/run.ts"), "runCommand")(command.args, command.opts()));
  addAgentFlags(command);
}

function declareSkills(skills: Command): void {
  skills.description("list, create, try, tune and pack skills");
  const commands = () => import("./commands/skills.ts");
  const list = skills.command("list")
    .description("list the skills that the agent can use")
    .option("--category <name>", "only skills in this category")
    .option("--tag <name>", "only skills with this tag")
    .option("--json", "print JSON")
    .action(lazily(commands, "listCommand"));

  const show = skills.command("show <skill>")
    .description("show a skill's details, files and instructions")
    .option("--json", "print JSON")
    .action(lazily(commands, "showCommand"));

  const search = skills.command("search")
    .description("rank skills for a request, and say why they match")
    .argument("<query...>", "a request, or - to read one from each line of stdin")
    .option("--limit <n>", "show at most this many skills", positiveInteger, 10)
    .option("--json", "print JSON")
    .action(lazily(commands, "searchCommand"));

  skills.command("new <name>")
    .description("create a skill and a dataset for it, from a template")
    .option("--dir <dir>", "the folder to create it in (default: skills)")
    .option("--description <text>", "what it does and when to use it")
    .option("--tools", "add a tools.ts with an example tool")
    .action(lazily(commands, "newCommand"));

  const call = skills.command("call")
    .description("run one of a skill's tools yourself, without the agent")
    .argument("<skill>", "the skill's name")
    .argument("[tool]", "the tool's name; leave it out to list the skill's tools")
    .argument("[name=value...]", "the tool's arguments, one by one")
    .option("--args <json>", "the tool's arguments, as a JSON object")
    .action(lazily(commands, "callCommand"));

  declareAuthoring(skills);

  const pack = skills.command("pack")
    .description("validate a skill, and write it as a .skill archive")
    .argument("<skill>", "the skill's name or folder")
    .option("--output <file>", "where to write the archive (default: NAME.skill)")
    .action(lazily(commands, "packCommand"));

  for (const command of [list, show, search, call, pack]) addFlags(command, "skills");
  addFlags(call, "model", "permissions");
}

function declareValidate(command: Command): void {
  const targets = `${TARGET_NAMES.join(", ")} or all (repeatable)`;
  command.description("check skills and datasets, with no model or network")
    .argument("[paths...]", "skills, their files, or folders or archives of them (default: the project's)")
    .option("--strict", "fail on warnings too")
    .option("--fix", "edit the files to fix what can be fixed automatically")
    .option("--diff", "with --fix, print the changes as a patch instead of making them")
    .option("--baseline <file>", "fail only on findings that are not listed in this file")
    .option("--update-baseline", "write the current findings to the --baseline file")
    .option("--since <ref>", "report only on what the changes since this git ref can affect")
    .option("--tools", "run each tools.ts with no permissions, and check the tools that it defines")
    .option("--target <name>", `also check that the skills work in: ${targets}`, collectTargets)
    .option("--audit", "also report what each skill can do to a machine, and flag what is risky")
    .addOption(choice("--format <format>", "the report's format", VALIDATION_FORMATS).default("text"))
    .option("--summary", "print one line for each rule instead of each finding")
    .option("--quiet", "report only the findings that fail the run")
    .option("--rule <id=level>", "set a rule to off, note, warning or error (repeatable)", collect)
    .option("--config <file>", "the rule settings (default: the nearest agent-validate.yaml)")
    .option("--no-config", "ignore agent-validate.yaml")
    .option("--explain [rule]", "describe a rule, or list them all")
    .action(lazily(() => import("./commands/validate.ts"), "validateCommand"));
  addFlags(command, "skills");
}

function collectTargets(value: string, earlier: TargetName[] = []): TargetName[] {
  const named = TARGET_NAMES.filter((name) => value === name || value === "all");
  if (named.length === 0) throw new InvalidArgumentError(`Choose from ${TARGET_NAMES.join(", ")} or all.`);
  return [...earlier, ...named];
}
