import type { Command } from "commander";
import { basename } from "node:path";
import { InputError } from "../../support/errors.ts";
import { SCRIPTS } from "../completions/scripts.ts";
import { completionTable } from "../completions/table.ts";
import { EXIT } from "../exit_codes.ts";
import { print, write } from "../output.ts";

export async function completionsCommand(
  program: Command,
  shell: string = basename(Deno.env.get("SHELL") ?? ""),
  flags: { listSkills?: boolean },
): Promise<number> {
  if (flags.listSkills) await printSkillNames();
  else if (Object.hasOwn(SCRIPTS, shell)) {
    write(SCRIPTS[shell as keyof typeof SCRIPTS](completionTable(program)));
  } else throw new InputError(`Name a shell: ${Object.keys(SCRIPTS).join(", ")}.`);
  return EXIT.ok;
}

async function printSkillNames(): Promise<void> {
  const [{ loadSettings }, { openSkills }] = await Promise.all([
    import("../settings.ts"),
    import("../../project/skills.ts"),
  ]);
  const { registry } = openSkills(loadSettings({}));
  // A shell expands the words that it is offered, so a name such as $(…) is left out.
  for (const { name } of registry.skills) if (/^[\p{L}\p{N}_.-]+$/u.test(name)) print(name);
}
