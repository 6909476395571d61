import type { Chat } from "../../session/chat.ts";
import { parseSlash } from "../../session/session.ts";
import { InputError } from "../../support/errors.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { didYouMean } from "../../support/text.ts";
import { print } from "../output.ts";
import { skillTable } from "./skills.ts";

interface SlashCommand {
  name: string;
  argument?: string;
  summary: string;
  /** Gives the text to print. */
  run(chat: Chat, argument: string): Promise<string> | string;
}

const COMMANDS: SlashCommand[] = [
  {
    name: "skills",
    summary: "list the skills, and show which are loaded",
    run: ({ registry, loadedSkills }) => skillTable(registry.skills, loadedSkills) || "No skills.",
  },
  {
    name: "load",
    argument: "PATH",
    summary: "add the skills in a folder",
    run(chat, path) {
      const skills = chat.load(path.replace(/^(["'])(.*)\1$/, "$2"));
      return `Added ${oneLine(skills.map(({ name }) => name).join(", "), 400)}.`;
    },
  },
  {
    name: "unload",
    argument: "NAME",
    summary: "take a skill out of this chat",
    run: (chat, name) => `Unloaded ${oneLine(chat.unload(name).name)}.`,
  },
  {
    name: "stats",
    summary: "show how skills and tools have been used",
    async run(chat) {
      await chat.statsSaved();
      return (await import("./stats.ts")).renderStats(chat.settings, chat.registry);
    },
  },
  {
    name: "clear",
    summary: "start a new conversation",
    run: (chat) => chat.clear().then(() => "Started a new conversation."),
  },
  { name: "help", summary: "show this", run: helpText },
];

/** False if the line is for the model instead: a prompt, or "/skill arguments". */
export async function runSlashCommand(line: string, chat: Chat): Promise<boolean> {
  const { name, args = "" } = parseSlash(line) ?? {};
  if (name === undefined) return false;
  await chat.reloadSkills();
  const command = COMMANDS.find((known) => known.name === name.toLowerCase());
  if (!command) {
    if (chat.registry.find(name)) return false;
    const suggestion = didYouMean(`/${name}`, slashNames(chat));
    throw new InputError(`/${name} is not a command or a skill.${suggestion} See /help.`);
  }
  if (command.argument && args === "") {
    throw new InputError(`Type it as /${command.name} ${command.argument}.`);
  }
  if (!command.argument && args !== "") throw new InputError(`Type /${command.name} with nothing after it.`);
  print(await command.run(chat, args));
  return true;
}

export function slashNames({ registry }: Chat): string[] {
  const skills = registry.skills.filter((skill) => skill.userInvocable);
  return [...COMMANDS, ...skills].map(({ name }) => `/${oneLine(name)}`);
}

function helpText(): string {
  const row = (usage: string, summary: string): string => `  ${usage.padEnd(16)}${summary}`;
  return [
    row("/<skill> ARGS", "use that skill for this turn"),
    ...COMMANDS.map(({ name, argument = "", summary }) => row(`/${name} ${argument}`, summary)),
    row("quit", "leave (or Ctrl-D)"),
    "Ctrl-C cancels a turn. Tab completes a /name. End a line with \\ to go on typing.",
  ].join("\n");
}
