import type { Conversation, SendOptions } from "../agent/conversation.ts";
import type { AgentEvent, DoneEvent } from "../agent/events.ts";
import type { Settings } from "../project/settings.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { ChatStore, type SavedChat, SHORT_ID } from "./chat/store.ts";
import { remark, warn } from "./output.ts";

/** The history holds the task whole. */
const REPEATED_CHARACTERS = 1500;
const GO_ON = "Go on with this task from where you stopped. Do not repeat what is done.";

export function paragraphs(...texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n").trim();
}

export interface Request extends Pick<SendOptions, "skills" | "skillArguments"> {
  prompt: string;
  typed: string;
}

/** Keeps the task of `run` on disk while it is unfinished, so that it can go on after a limit, Ctrl-C or a kill. */
export class SavedTask {
  resumed?: SavedChat;
  readonly #store: ChatStore;
  #id?: string;
  #hasFailed = false;

  constructor(private readonly settings: Settings, private readonly saves: boolean) {
    this.#store = new ChatStore(settings.agentHome, "task");
  }

  /** Gives the request that goes on with a saved task. `given` follows the flag, and the user adds the rest. */
  resume(given: string | true, words: string, piped: string): Request {
    const isId = given !== true && /^[\da-f-]+$/.test(given);
    const advice = paragraphs(isId || given === true ? "" : given, words);
    const { id, folder, inputs: [task = ""], invoked } = this.resumed = this.#store.open(
      isId ? given : undefined,
      this.settings.workingFolder,
    );
    if (folder !== this.settings.workingFolder) {
      throw new InputError(`That task was begun in ${folder}. Resume it there.`);
    }
    this.#id = id;
    const start = task.slice(0, REPEATED_CHARACTERS).toWellFormed();
    // A project that chooses AGENT_HOME may also have written the task.
    const typedBefore = this.settings.fromDotEnv.has("AGENT_HOME") ? "" : invoked?.typed;
    return {
      ...invoked,
      prompt: paragraphs(GO_ON, start, advice, piped),
      typed: paragraphs(typedBefore, advice),
    };
  }

  /** Nothing is written until there is work that could be lost. */
  note(event: AgentEvent, conversation: Conversation, request: Request): void {
    if (event.type === "done") this.#end(event, conversation, request);
    else if (event.type === "tool_call" || (event.type === "message" && this.#id)) {
      this.#save(conversation, request);
    }
  }

  #end({ outcome, limit }: DoneEvent, conversation: Conversation, request: Request): void {
    if (outcome === "answered") return void (this.#id && this.saves && this.#store.remove(this.#id));
    if (this.#id !== undefined || (limit && limit !== "context")) this.#save(conversation, request);
    if (this.#id) remark(`To go on: agent run --resume ${this.#id.slice(0, SHORT_ID)}`);
  }

  #save(conversation: Conversation, { prompt, ...invoked }: Request): void {
    if (!this.saves || this.#hasFailed) return;
    const { inputs = [prompt], added_folders = [], unloaded = [] } = this.resumed ?? {};
    try {
      const folder = this.settings.workingFolder;
      this.#id = this.#store.save({
        ...conversation.snapshot(),
        folder,
        inputs,
        added_folders,
        unloaded,
        invoked,
      });
    } catch (error) {
      this.#hasFailed = true;
      warn(`This task cannot be saved: ${messageOf(error)}. Check AGENT_HOME.`);
    }
  }
}
