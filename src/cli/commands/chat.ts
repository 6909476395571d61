import { ModelError } from "../../model/model.ts";
import { Chat } from "../../session/chat.ts";
import { parseSlash, type SessionOptions } from "../../session/session.ts";
import { ConversationStore, type SavedConversation, shortId } from "../../session/store.ts";
import { InputError } from "../../support/errors.ts";
import { counted, number } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { didYouMean } from "../../support/text.ts";
import { createTurnView, exitCodeOfTurn } from "../display/turn_view.ts";
import { agentOptions, type Flags } from "../flags.ts";
import { watchInterrupt } from "../interrupt.ts";
import {
  canRedraw,
  EXIT,
  exitCodeOfError,
  print,
  printError,
  remark,
  showStackIfDebugging,
  showTransient,
  stderrStyle,
  warn,
} from "../output.ts";
import { canAsk } from "../input/questions.ts";
import { openSettings } from "../settings.ts";
import { stdinLines } from "../input/stdin.ts";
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
      return oneLine(
        `${name ? "Switched to" : "The model is"} ${chat.model.name} on ${chat.model.provider}.`,
      );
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

export async function chatCommand(flags: Flags & SessionOptions & { list?: boolean }): Promise<number> {
  const settings = await openSettings(flags);
  if (flags.list) return listChats(new ConversationStore(settings.agentHome, "conversation", warn));
  const chat = await Chat.open(settings, { ...agentOptions(flags), resume: flags.resume, save: flags.save });
  try {
    const { model, registry: { skills }, resumed } = chat;
    const count = counted(skills.length, "skill");
    note(`${model.name} on ${model.provider}, ${count}. Type /help for commands, quit to leave.`);
    if (resumed) recap(resumed);
    return await answerInputs(chat, flags.save);
  } finally {
    await chat.close();
    if (chat.savedId) note(`To go on later: agent chat --resume ${shortId(chat.savedId)}`);
  }
}

/** An interactive chat exits with 0. With piped input, the exit code is the worst of all the turns. */
async function answerInputs(chat: Chat, save?: boolean): Promise<number> {
  const onEvent = await createTurnView();
  let worst: number = EXIT.ok;
  const inputs = canAsk()
    ? (await import("../input/chat_input.ts")).typedInputs(chat.settings, {
      save,
      slashNames: () => slashNames(chat),
    })
    : stdinLines();
  for await (const input of inputs) {
    const line = input.trim();
    if (/^\/?(quit|exit)$/i.test(line)) break;
    if (line === "") continue;
    using interrupt = watchInterrupt();
    try {
      if (await runSlashCommand(line, chat, interrupt.signal)) continue;
      const isTyped = Deno.stdin.isTerminal();
      const done = await chat.send(line, { signal: interrupt.signal, onEvent, isTyped });
      if (done.outcome === "error") showStackIfDebugging(chat.agent.lastError);
      if (interrupt.terminated) return EXIT.interrupted;
      if (done.outcome !== "aborted") worst = Math.max(worst, exitCodeOfTurn(done));
    } catch (error) {
      if (interrupt.terminated) return EXIT.interrupted;
      if (interrupt.signal.aborted) continue;
      if (!(error instanceof InputError || error instanceof ModelError)) throw error;
      printError(error.message);
      worst = Math.max(worst, exitCodeOfError(error));
    }
  }
  return canAsk() ? EXIT.ok : worst;
}

function recap({ inputs, messages, skills }: SavedConversation): void {
  const loaded = skills.length > 0 ? `, with ${skills.map(({ name }) => name).join(", ")} loaded` : "";
  note(`Resumed ${messages.length} messages${loaded}.`);
  note(`> ${oneLine(inputs.at(-1) ?? "", 200)}`);
  const last = messages.at(-1);
  const isAnswer = last?.role === "assistant" && !last.toolCalls?.length;
  note(isAnswer ? oneLine(last.content, 400) : "That turn did not finish.");
}

function listChats(store: ConversationStore): number {
  const chats = [...store.all()];
  if (chats.length === 0) remark("There are no saved conversations.");
  for (const { id, updated, folder, inputs } of chats) {
    const when = new Date(updated).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
    print([shortId(id), when, oneLine(folder), oneLine(inputs[0] ?? "", 60)].join("  "));
  }
  return EXIT.ok;
}

function note(text: string): void {
  remark(stderrStyle.dim(oneLine(text)));
}

/** False if the line is for the model instead: a prompt, or "/skill arguments". */
async function runSlashCommand(line: string, chat: Chat, signal: AbortSignal): Promise<boolean> {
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

function slashNames({ registry }: Chat): string[] {
  const skills = registry.skills.filter((skill) => skill.userInvocable);
  return [...Object.keys(SLASH_COMMANDS), ...skills.map(({ name }) => `/${oneLine(name)}`)];
}

function costText({ spent: { calls, usage } }: Chat): string {
  const cached = usage.cached_tokens > 0 ? ` (${number(usage.cached_tokens)} cached)` : "";
  const tokens = `${number(usage.input_tokens)} tokens in${cached}, ${number(usage.output_tokens)} out`;
  const cost = usage.cost === undefined ? "The provider reports no cost." : `$${usage.cost.toFixed(4)}.`;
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
