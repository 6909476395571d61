import type { Command } from "commander";
import { createProgram } from "../../src/cli/program.ts";
import { page } from "./markdown.ts";

const WIDTH = 100;

/** The text of docs/commands.md. */
export function renderCommandReference(): string {
  const sections = withDescendants(createProgram(), "agent")
    .map(({ command, path }) => `## ${path}\n\n\`\`\`text\n${helpOf(command)}\`\`\``);
  return page("Commands", "This is what `--help` prints for each command.", ...sections);
}

function withDescendants(command: Command, path: string): { command: Command; path: string }[] {
  const children = command.createHelp().visibleCommands(command)
    .filter((child) => child.name() !== "help")
    .flatMap((child) => withDescendants(child, `${path} ${child.name()}`));
  return [{ command, path }, ...children];
}

/** By way of `outputHelp`, because `helpInformation` leaves out added text. */
function helpOf(command: Command): string {
  let text = "";
  command.configureOutput({
    writeOut: (part) => text += part,
    getOutHelpWidth: () => WIDTH,
    getOutHasColors: () => false,
  }).outputHelp();
  return text;
}
