import { createModel } from "../../model/provider.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { canAsk } from "../approval.ts";
import { ChatSession } from "../chat/session.ts";
import { interpret, slashNames } from "../chat/slash_commands.ts";
import { ChatStore, type SavedChat, SHORT_ID } from "../chat/store.ts";
import { createTurnView } from "../display/turn_view.ts";
import { EXIT } from "../exit_codes.ts";
import { watchInterrupt } from "../interrupt.ts";
import { type AgentFlags, exitCodeOf } from "../loop_setup.ts";
import { startObservers } from "../observe_setup.ts";
import { print, printError, remark, stderrStyle } from "../output.ts";
import { requireProvider } from "../provider_setup.ts";
import { loadSettings } from "../settings.ts";
import { stdinLines } from "../stdin.ts";

interface ChatFlags extends AgentFlags {
  resume?: string | true;
  list?: boolean;
  save: boolean;
}

const CHATS_IN_HISTORY = 20;

export async function chatCommand(flags: ChatFlags): Promise<number> {
  const settings = loadSettings(flags);
  const store = new ChatStore(settings.agentHome);
  if (flags.list) return listChats(store);
  const saved = flags.resume
    ? store.open(flags.resume === true ? undefined : flags.resume, settings.workingFolder)
    : undefined;
  const model = createModel(await requireProvider(settings));
  const show = await createTurnView({ stream: true });
  const skills = (): readonly Skill[] => session.catalogue.registry.skills;
  const observers = await startObservers(settings, { passed: flags.env, skills, earlier: saved });
  const session: ChatSession = new ChatSession({
    settings,
    flags,
    model,
    store: flags.save ? store : undefined,
    onEvent(event): void {
      observers.onEvent(event);
      show(event);
    },
  });
  try {
    await session.start(saved);
    const count = session.catalogue.registry.skills.length;
    note(
      `${model.name} on ${model.provider}, ${count} skill${
        count === 1 ? "" : "s"
      }. Type /help for commands, quit to leave.`,
    );
    if (saved) recap(saved);
    const history = store.all({ quiet: true }).take(CHATS_IN_HISTORY).flatMap(({ inputs }) =>
      inputs.toReversed()
    );
    return await converse(session, [...history]);
  } finally {
    await Promise.all([session.close(), observers.close()]);
    if (session.savedId) note(`To go on later: agent chat --resume ${session.savedId.slice(0, SHORT_ID)}`);
  }
}

/** A person has seen any failure and moved on; a script that pipes its lines gets the worst as the exit code. */
async function converse(session: ChatSession, history: string[]): Promise<number> {
  let worst: number = EXIT.ok;
  for await (const input of chatInputs(history, () => slashNames(session))) {
    const line = input.trim();
    if (/^\/?(quit|exit)$/i.test(line)) break;
    if (line === "") continue;
    using interrupt = watchInterrupt();
    try {
      await session.reloadSkills();
      const intent = await interpret(line, session);
      if (intent === "handled") continue;
      const done = await session.send(line, interrupt.signal, intent === "prompt" ? undefined : intent);
      if (interrupt.terminated) return EXIT.interrupted;
      if (done.outcome !== "aborted") worst = Math.max(worst, exitCodeOf(done));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      printError(error.message);
      worst = Math.max(worst, EXIT.usage);
    }
  }
  return canAsk() ? EXIT.ok : worst;
}

function recap({ inputs, messages, skills }: SavedChat): void {
  const loaded = skills.length > 0 ? `, with ${skills.map(({ name }) => name).join(", ")} loaded` : "";
  note(`Resumed ${messages.length} messages${loaded}.`);
  note(`> ${oneLine(inputs.at(-1) ?? "", 200)}`);
  const last = messages.at(-1);
  note(
    last?.role === "assistant" && !last.toolCalls?.length
      ? oneLine(last.content, 400)
      : "That turn did not finish.",
  );
}

function listChats(store: ChatStore): number {
  const chats = [...store.all()];
  if (chats.length === 0) remark("There are no saved conversations.");
  for (const { id, updated, folder, inputs } of chats) {
    const when = new Date(updated).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
    print([id.slice(0, SHORT_ID), when, oneLine(folder), oneLine(inputs[0] ?? "", 60)].join("  "));
  }
  return EXIT.ok;
}

function note(text: string): void {
  remark(stderrStyle.dim(oneLine(text)));
}

const MAX_HISTORY = 500;

/** What the user types, or the lines of a piped stdin. `history` is newest first. */
async function* chatInputs(history: string[], completions: () => string[]): AsyncGenerator<string> {
  if (!canAsk()) return yield* stdinLines();
  const { readLine } = await import("../line_input.ts");
  while (true) {
    remark();
    const input = await readLine({
      prompt: stderrStyle.bold("> "),
      history: [...new Set(history)].filter((line) => !line.includes("\n")).slice(0, MAX_HISTORY),
      complete: (typed) =>
        typed.startsWith("/") ? completions().filter((name) => name.startsWith(typed)) : [],
    });
    if (input.kind === "end") return remark();
    if (input.kind === "line") {
      if (input.text.trim() !== "") history.unshift(input.text);
      yield input.text;
    } else if (!input.typed) remark(stderrStyle.dim("Type quit, or press Ctrl-D, to leave."));
  }
}
