import { Chat } from "../../session/chat.ts";
import { parseSlash, type SessionOptions } from "../../session/session.ts";
import { ConversationStore, type SavedConversation, shortId } from "../../session/store.ts";
import { InputError } from "../../support/errors.ts";
import { counted } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { didYouMean } from "../../support/text.ts";
import { createTurnView, exitCodeOfTurn } from "../display/turn_view.ts";
import { agentOptions, type Flags } from "../flags.ts";
import { watchInterrupt } from "../interrupt.ts";
import { EXIT, print, printError, remark, showStackIfDebugging, stderrStyle, warn } from "../output.ts";
import { canAsk } from "../questions.ts";
import { openSettings } from "../settings.ts";
import { stdinLines } from "../stdin.ts";
import { skillTable } from "./skills.ts";

/** The up arrow recalls this many inputs, from this many chats. */
const HISTORY = { inputs: 500, chats: 20 };

interface SlashCommand {
  argument?: string;
  summary: string;
  run(chat: Chat, argument: string): Promise<string> | string;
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
    return await answerInputs(chat);
  } finally {
    await chat.close();
    if (chat.savedId) note(`To go on later: agent chat --resume ${shortId(chat.savedId)}`);
  }
}

/** An interactive chat exits with 0. With piped input, the exit code is the worst of all the turns. */
async function answerInputs(chat: Chat): Promise<number> {
  const onEvent = await createTurnView();
  let worst: number = EXIT.ok;
  for await (const input of canAsk() ? typedInputs(chat) : stdinLines()) {
    const line = input.trim();
    if (/^\/?(quit|exit)$/i.test(line)) break;
    if (line === "") continue;
    using interrupt = watchInterrupt();
    try {
      if (await runSlashCommand(line, chat)) continue;
      const isTyped = Deno.stdin.isTerminal();
      const done = await chat.send(line, { signal: interrupt.signal, onEvent, isTyped });
      if (done.outcome === "error") showStackIfDebugging(chat.agent.lastError);
      if (interrupt.terminated) return EXIT.interrupted;
      if (done.outcome !== "aborted") worst = Math.max(worst, exitCodeOfTurn(done));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      printError(error.message);
      worst = Math.max(worst, EXIT.usage);
    }
  }
  return canAsk() ? EXIT.ok : worst;
}

async function* typedInputs(chat: Chat): AsyncGenerator<string> {
  const { readLine } = await import("../line_input.ts");
  const earlierChats = new ConversationStore(chat.settings.agentHome).all().take(HISTORY.chats);
  const newestFirst = [...earlierChats.flatMap(({ inputs }) => inputs.toReversed())];
  while (true) {
    remark();
    const input = await readLine({
      prompt: stderrStyle.bold("> "),
      history: [...new Set(newestFirst)].filter((line) => !line.includes("\n")).slice(0, HISTORY.inputs),
      complete: (typed) => slashNames(chat).filter((name) => typed !== "" && name.startsWith(typed)),
    });
    if (input.kind === "end") return remark();
    if (input.kind === "line") {
      if (input.text.trim() !== "") newestFirst.unshift(input.text);
      yield input.text;
    } else if (!input.typed) note("Type quit, or press Ctrl-D, to leave.");
  }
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
async function runSlashCommand(line: string, chat: Chat): Promise<boolean> {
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
  if (command.argument && args === "") throw new InputError(`Type it as ${typed} ${command.argument}.`);
  if (!command.argument && args !== "") throw new InputError(`Type ${typed} with nothing after it.`);
  print(await command.run(chat, args));
  return true;
}

function slashNames({ registry }: Chat): string[] {
  const skills = registry.skills.filter((skill) => skill.userInvocable);
  return [...Object.keys(SLASH_COMMANDS), ...skills.map(({ name }) => `/${oneLine(name)}`)];
}

function helpText(): string {
  const row = (usage: string, summary: string): string => `  ${usage.padEnd(16)}${summary}`;
  const commands = Object.entries(SLASH_COMMANDS);
  return [
    row("/<skill> ARGS", "use that skill for this turn"),
    ...commands.map(([name, { argument = "", summary }]) => row(`${name} ${argument}`, summary)),
    row("quit", "leave (or Ctrl-D)"),
    "Ctrl-C cancels a turn. Tab completes a /name. End a line with \\ to go on typing.",
  ].join("\n");
}
