import { createAgent } from "../../agent/agent.ts";
import { failedToStart } from "../../agent/conversation.ts";
import type { AgentEvent, EventListener } from "../../agent/events.ts";
import { IN_THE_REQUEST } from "../../agent/instructions.ts";
import { createModel } from "../../model/provider.ts";
import { openSkills } from "../../project/skills.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { toJson } from "../../support/terminal_text.ts";
import { createTurnView, explainEnding } from "../display/turn_view.ts";
import { watchInterrupt } from "../interrupt.ts";
import { byUser, slashed } from "../invocation.ts";
import { type AgentFlags, exitCodeOf, loopOptions, showStackIfDebugging } from "../loop_setup.ts";
import { findServers } from "../mcp_setup.ts";
import { startObservers } from "../observe_setup.ts";
import { OutputClosed, print, warn } from "../output.ts";
import { findEmbedder, requireProvider } from "../provider_setup.ts";
import { paragraphs, type Request, SavedTask } from "../saved_task.ts";
import { loadSettings } from "../settings.ts";
import { readStdin, readStdinIfPiped } from "../stdin.ts";
import { toolboxOptions } from "../tool_setup.ts";

interface RunFlags extends AgentFlags {
  skill?: string[];
  json?: boolean;
  quiet?: boolean;
  resume?: string | true;
  save: boolean;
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
  const { words, piped } = await readPrompt(args, flags);
  const saved = new SavedTask(settings, flags.save);
  if (paragraphs(words, piped) === "" && !flags.resume) {
    throw new InputError("The prompt is empty. Give a task as the argument, or on stdin.");
  }
  const catalogue = openSkills(settings, { embedder: await findEmbedder(settings) });
  const { registry } = catalogue;
  const asked = flags.resume ? saved.resume(flags.resume, words, piped) : requestOf(words, piped, registry);
  const request = { ...asked, skills: [...new Set([...asked.skills ?? [], ...flags.skill ?? []])] };
  for (const name of request.skills) registry.withDependencies(registry.get(name));
  const options = await toolboxOptions(settings, flags, () => registry);
  const model = createModel(await requireProvider(settings));
  const mcp = await findServers(settings, flags.mcpConfig);

  const show = flags.json
    ? printEvent
    : await createTurnView({ stream: Deno.stdout.isTerminal(), quiet: flags.quiet });
  const observers = await startObservers(settings, {
    passed: flags.env,
    skills: () => registry.skills,
    earlier: saved.resumed,
  });
  const conversation = createAgent({
    ...options,
    model,
    catalogue,
    mcp,
    onServerFailure: warn,
    resume: saved.resumed,
    accountsAtLimit: true,
    ...loopOptions(flags),
  });
  using interrupt = watchInterrupt();
  try {
    const onEvent: EventListener = (event) => {
      observers.onEvent(event);
      try {
        show(event);
      } finally {
        // After a hang-up the terminal cannot be written to, and the task must be kept all the same.
        saved.note(event, conversation, request);
      }
    };
    const done = await conversation.send(request.prompt, { ...request, signal: interrupt.signal, onEvent });
    if (done.outcome === "error") showStackIfDebugging(conversation.lastError);
    return exitCodeOf(done);
  } finally {
    await Promise.all([conversation.close(), observers.close()]);
  }
}

async function readPrompt(args: string[], { resume }: RunFlags): Promise<{ words: string; piped: string }> {
  const [words = "", ...rest] = args.filter((argument) => argument !== "-");
  if (rest.length > 0) {
    throw new InputError('Put the prompt in quotes, as in: agent run "What time is it in Oslo?"');
  }
  // With no other task, a slow pipe is worth waiting for.
  const waits = args.includes("-") || (words === "" && !resume && !Deno.stdin.isTerminal());
  return { words, piped: waits ? await readStdin() : await readStdinIfPiped() };
}

/** As in a chat, "/name arguments" invokes a skill. What was piped in is sent once, and is no argument. */
function requestOf(words: string, piped: string, registry: SkillRegistry): Request {
  const slash = slashed(words.trim());
  const skill = slash && registry.find(slash.name);
  const said = skill ? slash.args : words;
  return {
    prompt: paragraphs(said || (skill && `Use the skill ${skill.name}.`), piped),
    typed: said,
    skills: skill && [byUser(skill).name],
    skillArguments: said.trim() || (piped && IN_THE_REQUEST),
  };
}

function printEvent(event: AgentEvent): void {
  print(toJson(event));
  if (event.type === "done") explainEnding(event);
}
