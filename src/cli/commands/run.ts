import { failedToStart } from "../../agent/agent.ts";
import type { AgentEvent } from "../../agent/events.ts";
import { paragraphs } from "../../session/session.ts";
import { shortId } from "../../session/store.ts";
import { SavedTask, type TaskOptions } from "../../session/task.ts";
import { InputError } from "../../support/errors.ts";
import { toJson } from "../../support/terminal_text.ts";
import { createTurnView, exitCodeOfTurn, explainEnding } from "../display/turn_view.ts";
import { agentOptions, type Flags } from "../flags.ts";
import { watchInterrupt } from "../interrupt.ts";
import { OutputClosed, print, remark, showStackIfDebugging } from "../output.ts";
import { openSettings } from "../settings.ts";
import { readStdin } from "../input/stdin.ts";

type RunFlags = Flags & Pick<TaskOptions, "resume" | "save" | "continue"> & { skill?: string[] };

export async function runCommand(args: string[], flags: RunFlags): Promise<number> {
  try {
    const settings = await openSettings(flags);
    const saving = { save: flags.save, continue: flags.continue };
    const options = { ...agentOptions(flags), ...saving, ...await readTask(args, flags) };
    return await runTask(await SavedTask.open(settings, options), flags);
  } catch (error) {
    // With --json the last line is always a `done` event, even if the task never started.
    if (flags.json && !(error instanceof OutputClosed)) print(toJson(failedToStart(error)));
    throw error;
  }
}

async function runTask(task: SavedTask, { json, quiet }: RunFlags): Promise<number> {
  const onEvent = json ? printEvent : await createTurnView({ stream: Deno.stdout.isTerminal(), quiet });
  using interrupt = watchInterrupt();
  try {
    const done = await task.run({ signal: interrupt.signal, onEvent });
    if (done.outcome === "error") showStackIfDebugging(task.agent.lastError);
    return exitCodeOfTurn(done);
  } finally {
    if (task.savedId) remark(`To go on: agent run --resume ${shortId(task.savedId)}`);
    await task.close();
  }
}

async function readTask(args: string[], { resume, skill: skills }: RunFlags): Promise<TaskOptions> {
  const [prompt = "", ...rest] = args.filter((argument) => argument !== "-");
  if (rest.length > 0) {
    throw new InputError('Put the prompt in quotes, as in: agent run "What time is it in Oslo?"');
  }
  // If there is no prompt, stdin is the only source of one, so it is read with no timeout.
  const attached = await readStdin(args.includes("-") || (!prompt && !resume && !Deno.stdin.isTerminal()));
  // In `--resume "Skip the docs"`, the flag's value is a prompt and not an id.
  return typeof resume === "string" && /[^\da-f-]/.test(resume)
    ? { prompt: paragraphs(resume, prompt), attached, skills, resume: true }
    : { prompt, attached, skills, resume };
}

function printEvent(event: AgentEvent): void {
  print(toJson(event));
  if (event.type === "done") explainEnding(event);
}
