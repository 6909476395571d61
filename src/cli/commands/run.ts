import { Conversation, failedToStart } from "../../agent/conversation.ts";
import type { AgentEvent, EventListener } from "../../agent/events.ts";
import { createModel } from "../../model/provider.ts";
import { InputError } from "../../support/errors.ts";
import { createToolbox } from "../../tools/toolbox.ts";
import { createTurnView, explainEnding } from "../display/turn_view.ts";
import { watchInterrupt } from "../interrupt.ts";
import { type AgentFlags, exitCodeOf, loopOptions, showStackIfDebugging } from "../loop_setup.ts";
import { startObservers } from "../observe_setup.ts";
import { OutputClosed, print, toJson } from "../output.ts";
import { requireProvider } from "../provider_setup.ts";
import { loadSettings } from "../settings.ts";
import { openSkills } from "../skill_setup.ts";
import { readStdin } from "../stdin.ts";
import { toolboxOptions } from "../tool_setup.ts";

interface RunFlags extends AgentFlags {
  skill?: string[];
  json?: boolean;
  quiet?: boolean;
}

export async function runCommand(args: string[], flags: RunFlags): Promise<number> {
  try {
    return await runTask(args, flags);
  } catch (error) {
    // A reader of the events is promised a last line, even when the task never began.
    if (flags.json && !(error instanceof OutputClosed)) print(toJson(failedToStart(error)));
    throw error;
  }
}

async function runTask(args: string[], flags: RunFlags): Promise<number> {
  const settings = loadSettings(flags);
  const prompt = await readPrompt(args);
  const catalogue = await openSkills(settings);
  const { registry } = catalogue;
  for (const name of flags.skill ?? []) registry.withDependencies(registry.get(name));
  const model = createModel(await requireProvider(settings));

  const show = flags.json
    ? printEvent
    : await createTurnView({ stream: Deno.stdout.isTerminal(), quiet: flags.quiet });
  const toolbox = createToolbox(toolboxOptions(settings, flags, () => registry));
  const observers = await startObservers(settings);
  const conversation = new Conversation({ model, catalogue, toolbox, ...loopOptions(flags) });
  using interrupt = watchInterrupt();
  try {
    const onEvent: EventListener = (event) => {
      observers.onEvent(event);
      show(event);
    };
    const done = await conversation.send(prompt, { signal: interrupt.signal, skills: flags.skill, onEvent });
    if (done.outcome === "error") showStackIfDebugging(conversation.lastError);
    return exitCodeOf(done);
  } finally {
    await Promise.all([toolbox.close(), observers.close()]);
  }
}

async function readPrompt(args: string[]): Promise<string> {
  const words = args.filter((argument) => argument !== "-");
  if (words.length > 1) {
    throw new InputError('Put the prompt in quotes, as in: agent run "What time is it in Oslo?"');
  }
  const prompt = [...words, args.includes("-") ? await readStdin() : ""].filter(Boolean).join("\n\n").trim();
  if (prompt === "") {
    throw new InputError("The prompt is empty. Give a task as the argument, or on stdin with -.");
  }
  return prompt;
}

function printEvent(event: AgentEvent): void {
  print(toJson(event));
  if (event.type === "done") explainEnding(event);
}
