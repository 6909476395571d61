import { Chat } from "../../session/chat.ts";
import { ConversationStore, type SavedConversation, shortId } from "../../session/store.ts";
import { InputError } from "../../support/errors.ts";
import { counted } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { createTurnView } from "../display/turn_view.ts";
import { EXIT, exitCodeOfTurn } from "../exit_codes.ts";
import { watchInterrupt } from "../interrupt.ts";
import { print, printError, remark, showStackIfDebugging, stderrStyle, warn } from "../output.ts";
import { canAsk } from "../questions.ts";
import { loadSettings } from "../settings.ts";
import { type SessionFlags, sessionOptions } from "../setup.ts";
import { stdinLines } from "../stdin.ts";
import { runSlashCommand, slashNames } from "./slash_commands.ts";

/** The up arrow recalls this many inputs, from this many chats. */
const HISTORY = { inputs: 500, chats: 20 };

export async function chatCommand(flags: SessionFlags & { list?: boolean }): Promise<number> {
  const settings = loadSettings(flags);
  if (flags.list) return listChats(new ConversationStore(settings.agentHome, "conversation", warn));
  const chat = await Chat.open(settings, sessionOptions(flags));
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

/** A person has seen any failure and moved on; a script that pipes its lines gets the worst as the exit code. */
async function answerInputs(chat: Chat): Promise<number> {
  const onEvent = await createTurnView({ stream: true });
  let worst: number = EXIT.ok;
  for await (const input of canAsk() ? typedInputs(chat) : stdinLines()) {
    const line = input.trim();
    if (/^\/?(quit|exit)$/i.test(line)) break;
    if (line === "") continue;
    using interrupt = watchInterrupt();
    try {
      if (await runSlashCommand(line, chat)) continue;
      const done = await chat.send(line, {
        signal: interrupt.signal,
        onEvent,
        isTyped: Deno.stdin.isTerminal(),
      });
      if (done.outcome === "error") showStackIfDebugging(chat.lastError);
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
      complete: (typed) =>
        typed.startsWith("/") ? slashNames(chat).filter((name) => name.startsWith(typed)) : [],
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
