import type { Command } from "commander";

export interface Word {
  text: string;
  description: string;
}

/** What to offer: fixed words, the names of the skills, or paths. */
export type Offer = Word[] | "skills" | "paths";

/**
 * What every shell's script looks up. The key is the command so far ("agent skills list"), followed by the
 * flag whose value is being typed, or by "-" when a flag is being typed.
 */
export interface CompletionTable {
  commands: string[];
  offers: Map<string, Offer>;
}

/** A hidden flag of `agent completions`, so that scripts offer the skills of the folder that they are in. */
export const LIST_SKILLS = "agent completions --list-skills";

export function completionTable(program: Command): CompletionTable {
  const table: CompletionTable = { commands: [], offers: new Map() };
  addCommand(table, program, program.name());
  return table;
}

function addCommand(table: CompletionTable, command: Command, path: string): void {
  const help = command.createHelp();
  const flags: Word[] = [];
  for (
    const { long, short, flags: usage, description, argChoices, required } of help.visibleOptions(command)
  ) {
    for (const text of [long, short].filter((flag) => flag !== undefined)) {
      flags.push({ text, description });
      if (required) table.offers.set(`${path} ${text}`, offerFor(usage, argChoices));
    }
  }
  table.offers.set(`${path} -`, flags);

  const children = help.visibleCommands(command).filter((child) => child.name() !== "help");
  const [argument] = command.registeredArguments;
  table.offers.set(
    path,
    argument ? offerFor(`<${argument.name()}>`, argument.argChoices) : children.map((child) => ({
      text: child.name(),
      description: child.summary() || child.description(),
    })),
  );
  for (const child of children) {
    table.commands.push(`${path} ${child.name()}`);
    addCommand(table, child, `${path} ${child.name()}`);
  }
}

function offerFor(usage: string, choices?: string[]): Offer {
  if (choices) return choices.map((text) => ({ text, description: "" }));
  if (/--skill |<skill>/.test(usage)) return "skills";
  return /<.*(dir|file|path|log).*>/.test(usage) ? "paths" : [];
}
