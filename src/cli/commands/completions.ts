/** Tab completion. A shell's script calls `agent complete -- WORDS…`, and offers the lines that this prints. */
import { type Command as Completions, type Complete, RootCommand, ShellCompDirective } from "@bomb.sh/tab";
import type { Command } from "commander";
import { basename } from "node:path";
import { InputError } from "../../support/errors.ts";
import { SHELLS } from "../flags.ts";
import { print } from "../output.ts";

/**
 * The library's script for bash needs the bash-completion package, never offers paths, and evaluates the typed line,
 * which runs any $(…) in it.
 */
const BASH_SCRIPT = `_agent() {
  local word rest
  COMPREPLY=()
  while IFS=$'\\t' read -r word rest; do
    [[ $word == :* ]] || COMPREPLY+=("$word")
  done < <(agent complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}

complete -o default -F _agent agent`;

export function printScript(shell: string = basename(Deno.env.get("SHELL") ?? "")): void {
  if (!SHELLS.includes(shell)) throw new InputError(`Name a shell: ${SHELLS.join(", ")}.`);
  if (shell === "bash") print(BASH_SCRIPT);
  else new RootCommand().setup("agent", "agent", shell);
}

/** Prints what could follow `words`, the last of which is still being typed. */
export async function printCompletions(words: string[], _flags: object, { parent }: Command): Promise<void> {
  const { loadSettings } = await import("../settings.ts");
  const { openSkills } = await import("../../project/skills.ts");
  const root = new RootCommand();
  root.optionLookupMode = "parent-first";

  function offerValues(offer: Complete, usage: string, choices: string[] = []): void {
    for (const choice of choices) offer(choice, "");
    if (/--skill |<skill>/.test(usage)) {
      // The shell inserts the name into the command line, so unsafe names such as $(…) are left out.
      const { skills } = openSkills(loadSettings({})).registry;
      for (const { name } of skills) if (/^[\p{L}\p{N}_.-]+$/u.test(name)) offer(name, "");
    } else if (/<.*(dir|file|path|log).*>/.test(usage)) {
      // The library's own reply always tells the shell not to offer paths.
      Object.assign(root, { complete: () => print(`:${ShellCompDirective.ShellCompDirectiveDefault}`) });
    }
  }

  function describe(command: Command, target: Completions): void {
    const help = command.createHelp();
    for (const { long, short, flags, description, required, argChoices } of help.visibleOptions(command)) {
      const [name, alias] = [long!.slice(2), short?.slice(1)];
      if (required) target.option(name, description, (offer) => offerValues(offer, flags, argChoices), alias);
      else target.option(name, description, alias);
    }
    for (const argument of command.registeredArguments) {
      const [name, choices] = [argument.name(), argument.argChoices];
      target.argument(name, (offer) => offerValues(offer, `<${name}>`, choices), argument.variadic);
    }
    for (const child of help.visibleCommands(command).filter((child) => child.name() !== "help")) {
      const path = `${target.value} ${child.name()}`.trim();
      describe(child, root.command(path, child.summary() || child.description()));
    }
  }

  describe(parent!, root);
  root.parse(words);
}
