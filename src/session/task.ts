import type { AgentEvent, DoneEvent } from "../agent/events.ts";
import { openSkillsForSearch } from "../project/model.ts";
import type { Settings } from "../project/settings.ts";
import { InputError } from "../support/errors.ts";
import {
  paragraphs,
  type Request,
  requestOf,
  Session,
  type SessionOptions,
  type TurnOptions,
} from "./session.ts";
import type { SavedConversation } from "./store.ts";

const RESUME_PROMPT = "Go on with this task from where you stopped. Do not repeat what is done.";
/** Only the start of a resumed task is repeated, since the history holds all of it. */
const REPEATED_CHARACTERS = 1500;

export interface TaskOptions extends SessionOptions {
  /** The task, or "/skill arguments". With `resume`, it is advice on how to go on. */
  prompt?: string;
  /** Extra text for the prompt, such as piped input. Hosts that it mentions are not allowed automatically. */
  attached?: string;
  /** Names of skills to load before the first step. */
  skills?: string[];
}

/** The one turn of `agent run`. It stays on disk until it is answered, so it can go on after a limit or a kill. */
export class SavedTask extends Session {
  #request!: Request;
  #inputs!: string[];

  static async open(settings: Settings, options: TaskOptions): Promise<SavedTask> {
    const { prompt = "", attached, resume, skills = [] } = options;
    if (!resume && paragraphs(prompt, attached) === "") {
      throw new InputError("The prompt is empty. Give a task as the argument, or on stdin.");
    }
    const task = new SavedTask(settings, options, "task");
    const { registry } = task.catalogue = await openSkillsForSearch(settings);
    const saved = resume ? task.store.open(resume, settings.workingFolder) : undefined;
    const request = saved ? resumeRequest(saved, settings, options) : requestOf(registry, prompt, attached);
    request.skills = [...new Set([...request.skills ?? [], ...skills])];
    // A missing skill is reported before the user is asked to approve anything.
    for (const name of request.skills) registry.withDependencies(registry.get(name));
    task.#request = request;
    task.#inputs = saved?.inputs ?? [request.prompt];
    await task.setUp(saved);
    return task;
  }

  run(options: TurnOptions = {}): Promise<DoneEvent> {
    return this.runTurn(this.#request, options);
  }

  protected saveIfDue(event: AgentEvent): void {
    if (event.type === "done" && event.outcome === "answered") {
      if (this.savedId && this.options.save !== false) this.store.remove(this.savedId);
      this.savedId = undefined;
      return;
    }
    // Saving starts once there is work to lose. A task that overflowed the context cannot be resumed.
    const startsSaving = event.type === "tool_call" ||
      (event.type === "done" && event.limit !== undefined && event.limit !== "context");
    if (startsSaving || (this.savedId && (event.type === "message" || event.type === "done"))) {
      const { prompt: _, ...invoked } = this.#request;
      this.save({ inputs: this.#inputs, invoked });
    }
  }
}

function resumeRequest(
  { folder, inputs: [task = ""], invoked }: SavedConversation,
  { workingFolder, fromDotEnv }: Settings,
  { prompt: advice, attached }: TaskOptions,
): Request {
  if (folder !== workingFolder) throw new InputError(`That task was begun in ${folder}. Resume it there.`);
  // If the project's .env sets AGENT_HOME, the saved task may be forged, so its hosts are not trusted.
  const typedBefore = fromDotEnv.has("AGENT_HOME") ? "" : invoked?.typed;
  return {
    ...invoked,
    prompt: paragraphs(RESUME_PROMPT, task.slice(0, REPEATED_CHARACTERS).toWellFormed(), advice, attached),
    typed: paragraphs(typedBefore, advice),
  };
}
