/** The commands that a user types in a chat, such as /help. */
import type { Chat } from "../../session/chat.ts";
import { parseSlash } from "../../session/session.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import { counted, dollars, number } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { didYouMean } from "../../support/text.ts";
import { canRedraw, print, showTransient, stderrStyle } from "../output.ts";
import { skillTable } from "./skills.ts";

interface SlashCommand {
  /** It is optional if it is in square brackets. */
  argument?: string;
  summary: string;
  run(chat: Chat, argument: string, signal: AbortSignal): Promise<string> | string;
}

const SLASH_COMMANDS: Record<string, SlashCommand> = {
  "/skills": {
    summary: "list the skills, and show which are loaded",
    run: ({ registry, agent }) => skillTable(registry.skills, agent.loadedSkills) || "No skills.",
  },
  "/load": {
    argument: "PATH",
    summary: "add the skills in a folder",
    run(chat, path) {
      const skills = chat.load(path.replace(/^(["'])(.*)\1$/, "$2"));
      return `Added ${oneLine(skills.map(({ name }) => name).join(", "), 400)}.`;
    },
  },
  "/unload": {
    argument: "NAME",
    summary: "take a skill out of this chat",
    run: (chat, name) => `Unloaded ${oneLine(chat.unload(name).name)}.`,
  },
  "/model": {
    argument: "[NAME]",
    summary: "show the model, or switch to another",
    run(chat, name) {
      if (name !== "") chat.switchModel(name);
      const model = oneLine(`${chat.model.name} on ${chat.model.provider}`);
      return name === "" ? `The model is ${model}.` : `Switched to ${model}.`;
    },
  },
  "/compact": {
    summary: "replace the history with a summary",
    async run(chat, _, signal) {
      if (canRedraw(Deno.stderr)) showTransient([stderrStyle.dim("summarising…")]);
      const { tokens_before: before, tokens_after: after = 0 } = await chat.compact(signal) ?? {};
      if (before === undefined) return "A summary would be no shorter, so the history stays as it is.";
      return `Shortened the history from about ${number(before)} tokens to ${number(after)}.`;
    },
  },
  "/cost": { summary: "show the tokens and money spent", run: costText },
  "/case": {
    argument: "NAME",
    summary: "add this conversation to the project's dataset",
    async run({ prompts, agent, settings }, name) {
      const { addCase } = await import("../../authoring/chat_case.ts");
      const chat = { prompts, skills: agent.loadedSkills, messages: agent.snapshot().messages };
      const file = displayPath(addCase(name, chat, settings));
      return oneLine(
        `Added ${name} to ${file}. It checks which skills load; add checks of the answer there.`,
        400,
      );
    },
  },
  "/stats": {
    summary: "show how skills and tools have been used",
    async run({ stats, settings, registry }) {
      await stats.saved();
      return (await import("./stats.ts")).renderStats(settings, registry);
    },
  },
  "/clear": {
    summary: "start a new conversation",
    run: (chat) => chat.clear().then(() => "Started a new conversation."),
  },
  "/help": { summary: "show this", run: helpText },
};

/** False if the line is for the model instead: a prompt, or "/skill arguments". */
export async function runSlashCommand(line: string, chat: Chat, signal: AbortSignal): Promise<boolean> {
  const { name, args = "" } = parseSlash(line) ?? {};
  if (name === undefined) return false;
  await chat.reloadSkills();
  const typed = `/${name.toLowerCase()}`;
  const command = SLASH_COMMANDS[typed];
  if (!command) {
    if (chat.registry.find(name)) return false;
    const suggestion = didYouMean(`/${name}`, slashNames(chat));
    throw new InputError(`/${name} is not a command or a skill.${suggestion} See /help.`);
  }
  const needsArgument = command.argument?.startsWith("[") === false;
  if (needsArgument && args === "") throw new InputError(`Type it as ${typed} ${command.argument}.`);
  if (!command.argument && args !== "") throw new InputError(`Type ${typed} with nothing after it.`);
  print(await command.run(chat, args, signal));
  return true;
}

export function slashNames({ registry }: Chat): string[] {
  const skills = registry.skills.filter((skill) => skill.userInvocable);
  return [...Object.keys(SLASH_COMMANDS), ...skills.map(({ name }) => `/${oneLine(name)}`)];
}

function costText({ spent: { calls, usage } }: Chat): string {
  const cached = usage.cached_tokens > 0 ? ` (${number(usage.cached_tokens)} cached)` : "";
  const tokens = `${number(usage.input_tokens)} tokens in${cached}, ${number(usage.output_tokens)} out`;
  const cost = usage.cost === undefined ? "The provider reports no cost." : `${dollars(usage.cost)}.`;
  return calls === 0 ? "Nothing is spent yet." : `${counted(calls, "model call")}: ${tokens}. ${cost}`;
}

function helpText(): string {
  const row = (usage: string, summary: string): string => `  ${usage.padEnd(16)}${summary}`;
  const commands = Object.entries(SLASH_COMMANDS);
  return [
    row("/<skill> ARGS", "use that skill for this turn"),
    ...commands.map(([name, { argument = "", summary }]) => row(`${name} ${argument}`, summary)),
    row("quit", "leave (or Ctrl-D)"),
    "Ctrl-C cancels a turn. Tab completes a /name or an @path.",
    "End a line with \\ to go on typing.",
  ].join("\n");
}
