import type { Command } from "commander";
import { InputError } from "../../support/errors.ts";
import { addLoopFlags, addModelFlags, addPermissionFlags, addSkillFlags, exitWith } from "./shared.ts";

export function declareChat(command: Command, program: Command): void {
  command
    .option("--resume [id]", "go on with a saved conversation (default: the last one in this folder)")
    .option("--list", "list the saved conversations")
    .option("--no-save", "keep this conversation and its input history off the disk")
    .allowExcessArguments()
    .action(async (flags) => {
      // As the default command, this is also where a mistyped command lands.
      if (command.args[0] !== undefined) await refuseUnknownCommand(command.args[0], program);
      await exitWith((await import("../commands/chat.ts")).chatCommand(flags));
    });
  for (const add of [addLoopFlags, addSkillFlags, addModelFlags, addPermissionFlags]) add(command);
}

async function refuseUnknownCommand(word: string, { commands }: Command): Promise<never> {
  const { didYouMean } = await import("../../support/text.ts");
  const suggestion = didYouMean(word, commands.map((command) => command.name()));
  throw new InputError(
    `"${word}" is not a command.${suggestion || ' For one task, use: agent run "…". See agent --help.'}`,
  );
}
