import type { AgentEvent, DoneEvent } from "../agent/events.ts";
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
import { ConversationStore, type SavedConversation } from "./store.ts";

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
  /** Makes the prompt the next turn of the latest conversation in the working folder. */
  continue?: boolean;
}

/** The one turn of `agent run`. While unfinished it is kept as a task, so it can go on after a limit or a kill. */
export class SavedTask extends Session {
  #request!: Request;
  #inputs!: string[];
  readonly #conversations = new ConversationStore(this.settings.agentHome);

  static async open(settings: Settings, options: TaskOptions): Promise<SavedTask> {
    const { prompt = "", attached, resume, skills = [] } = options;
    if (!resume && paragraphs(prompt, attached) === "") {
      throw new InputError("The prompt is empty. Give a task as the argument, or on stdin.");
    }
    const task = new SavedTask(settings, options, "task");
    const saved = task.#openSaved(options);
    await task.loadSkills(saved);
    const { registry } = task.catalogue;
    const request = saved && resume
      ? resumeRequest(saved, settings, options)
      : requestOf(registry, prompt, attached);
    request.skills = [...new Set([...request.skills ?? [], ...skills])];
    // A missing skill is reported before the user is asked to approve anything.
    for (const name of request.skills) registry.withDependencies(registry.get(name));
    task.#request = request;
    task.#inputs = [...saved?.inputs ?? [], ...resume ? [] : [request.prompt]];
    await task.setUp(saved);
    return task;
  }

  run(options: TurnOptions = {}): Promise<DoneEvent> {
    return this.runTurn(this.#request, options);
  }

  #openSaved(options: TaskOptions): SavedConversation | undefined {
    const { workingFolder } = this.settings;
    if (!options.resume && !options.continue) return undefined;
    const updatedIn = (store: ConversationStore): string => store.latestIn(workingFolder)?.updated ?? "";
    const isUnfinished = options.resume || updatedIn(this.store) > updatedIn(this.#conversations);
    const store = isUnfinished ? this.store : this.#conversations;
    const saved = store.open(options.resume ?? true, workingFolder);
    if (isUnfinished) this.savedId = saved.id;
    return saved;
  }

  protected noteEvent(event: AgentEvent): void {
    // Nothing is written as a task until there is work that could be lost. A task that does not fit cannot go on.
    const startsSaving = event.type === "tool_call" ||
      (event.type === "done" && event.limit !== undefined && event.limit !== "context");
    const isTask = startsSaving || this.savedId !== undefined;
    if (event.type === "done" && (event.outcome === "answered" || !isTask)) this.#saveAsConversation();
    else if (startsSaving || (isTask && (event.type === "message" || event.type === "done"))) {
      const { prompt: _, ...invoked } = this.#request;
      this.save({ inputs: this.#inputs, invoked });
    }
  }

  #saveAsConversation(): void {
    const taskId = this.savedId;
    this.save({ inputs: this.#inputs }, this.#conversations);
    if (taskId && this.options.save !== false) this.store.remove(taskId);
    this.savedId = undefined;
  }
}

function resumeRequest(
  { folder, inputs, invoked }: SavedConversation,
  { workingFolder, fromDotEnv }: Settings,
  { prompt: advice, attached }: TaskOptions,
): Request {
  if (folder !== workingFolder) throw new InputError(`That task was begun in ${folder}. Resume it there.`);
  const task = inputs.at(-1) ?? "";
  // If the project's .env sets AGENT_HOME, the saved task may be forged, so its hosts are not trusted.
  const typedBefore = fromDotEnv.has("AGENT_HOME") ? "" : invoked?.typed;
  return {
    ...invoked,
    prompt: paragraphs(RESUME_PROMPT, task.slice(0, REPEATED_CHARACTERS).toWellFormed(), advice, attached),
    typed: paragraphs(typedBefore, advice),
  };
}
