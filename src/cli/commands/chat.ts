import { ModelError } from "../../model/model.ts";
import { Chat } from "../../session/chat.ts";
import type { SessionOptions } from "../../session/session.ts";
import { ConversationStore, type SavedConversation, shortId } from "../../session/store.ts";
import { InputError } from "../../support/errors.ts";
import { counted } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { createTurnView, exitCodeOfTurn } from "../display/turn_view.ts";
import { agentOptions, type Flags } from "../flags.ts";
import { canAsk } from "../input/questions.ts";
import { stdinLines } from "../input/stdin.ts";
import { watchInterrupt } from "../interrupt.ts";
import {
  EXIT,
  exitCodeOfError,
  print,
  printError,
  remark,
  showStackIfDebugging,
  stderrStyle,
  warn,
} from "../output.ts";
import { openSettings } from "../settings.ts";
import { runSlashCommand, slashNames } from "./slash_commands.ts";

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
    ? (await import("../input/chat_input.ts")).typedInputs(chat.settings, () => slashNames(chat), save)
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
