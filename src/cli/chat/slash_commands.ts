import type { Skill } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { didYouMean } from "../../support/text.ts";
import { skillTable } from "../display/skill_table.ts";
import { byUser, slashed } from "../invocation.ts";
import { print } from "../output.ts";
import type { ChatSession } from "./session.ts";

interface SlashCommand {
  name: string;
  argument?: string;
  summary: string;
  run(session: ChatSession, argument: string): Promise<void> | void;
}

const COMMANDS: SlashCommand[] = [
  {
    name: "skills",
    summary: "list the skills, and show which are loaded",
    run: ({ catalogue, loadedSkills }) =>
      print(skillTable(catalogue.registry.skills, loadedSkills) || "No skills."),
  },
  {
    name: "load",
    argument: "PATH",
    summary: "add the skills in a folder",
    run(session, path): void {
      const skills = session.load(path.replace(/^(["'])(.*)\1$/, "$2"));
      print(`Added ${oneLine(skills.map(({ name }) => name).join(", "), 400)}.`);
    },
  },
  {
    name: "unload",
    argument: "NAME",
    summary: "take a skill out of this chat",
    run(session, name): void {
      const skill = session.catalogue.registry.get(name);
      session.unload(skill);
      print(`Unloaded ${oneLine(skill.name)}.`);
    },
  },
  {
    name: "stats",
    summary: "show how skills and tools have been used",
    async run({ settings, catalogue }): Promise<void> {
      print(await (await import("../commands/stats.ts")).renderStats(settings, catalogue.registry));
    },
  },
  {
    name: "clear",
    summary: "start a new conversation",
    async run(session): Promise<void> {
      await session.start();
      print("Started a new conversation.");
    },
  },
  { name: "help", summary: "show this", run: printHelp },
];

/** What a line asks for: nothing more, a turn, or a turn with a skill that the user invoked. */
export type Intent = "handled" | "prompt" | { skill: Skill; args: string };

export async function interpret(line: string, session: ChatSession): Promise<Intent> {
  const { name, args = "" } = slashed(line) ?? {};
  if (name === undefined) return "prompt";
  const command = COMMANDS.find((known) => known.name === name.toLowerCase());
  if (command) {
    if (command.argument && args === "") {
      throw new InputError(`Type it as /${command.name} ${command.argument}.`);
    }
    if (!command.argument && args !== "") {
      throw new InputError(`Type /${command.name} with nothing after it.`);
    }
    await command.run(session, args);
    return "handled";
  }
  const skill = session.catalogue.registry.find(name);
  if (!skill) {
    throw new InputError(
      `/${name} is not a command or a skill.${didYouMean(`/${name}`, slashNames(session))} See /help.`,
    );
  }
  return { skill: byUser(skill), args };
}

export function slashNames(session: ChatSession): string[] {
  const skills = session.catalogue.registry.skills.filter((skill) => skill.userInvocable);
  return [...COMMANDS, ...skills].map(({ name }) => `/${oneLine(name)}`);
}

function printHelp(): void {
  const rows: [string, string][] = [
    ["/<skill> ARGS", "use that skill for this turn"],
    ...COMMANDS.map((
      { name, argument = "", summary },
    ): [string, string] => [`/${name} ${argument}`, summary]),
    ["quit", "leave (or Ctrl-D)"],
  ];
  for (const [usage, summary] of rows) print(`  ${usage.padEnd(16)}${summary}`);
  print("Ctrl-C cancels a turn. Tab completes a /name. End a line with \\ to go on typing.");
}
