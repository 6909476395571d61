import { Argument, type Command, Option } from "commander";
import { exitWith } from "./shared.ts";

const SHELLS = ["bash", "zsh", "fish", "powershell"];

const SET_UP = `
To turn it on, add one line to the shell's start-up file:
  ~/.bashrc                   eval "$(agent completions bash)"
  ~/.zshrc, after compinit    eval "$(agent completions zsh)"
  ~/.config/fish/config.fish  agent completions fish | source
  $PROFILE                    agent completions powershell | Out-String | iex`;

export function declareCompletions(command: Command, program: Command): void {
  command
    .addArgument(new Argument("[shell]", "default: $SHELL").choices(SHELLS))
    .addOption(new Option("--list-skills").hideHelp())
    .addHelpText("after", SET_UP)
    .action(async (shell, flags) =>
      exitWith((await import("../commands/completions.ts")).completionsCommand(program, shell, flags))
    );
}
