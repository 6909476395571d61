import { resolve } from "node:path";
import type { AgentEvent, DoneEvent } from "../agent/events.ts";
import { addUsage, NO_USAGE, type Usage } from "../model/model.ts";
import { expandHome, type Settings } from "../project/settings.ts";
import { openSkills } from "../project/skills.ts";
import type { Skill, SkillRegistry } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { statOrNothing } from "../support/files.ts";
import {
  customRoot,
  paragraphs,
  parseSlash,
  requestOf,
  Session,
  type SessionOptions,
  type TurnOptions,
} from "./session.ts";
import type { SavedConversation } from "./store.ts";

type Compacted = AgentEvent & { type: "compacted" };

/** The conversation of `agent chat`. It reloads skills on each turn, and is saved after each message. */
export class Chat extends Session {
  /** The saved conversation that this chat resumed, if any. */
  resumed?: SavedConversation;
  /** What the model calls have used since this chat was opened. */
  spent: { calls: number; usage: Usage } = { calls: 0, usage: NO_USAGE };
  #inputs: string[] = [];

  static async open(settings: Settings, options: SessionOptions = {}): Promise<Chat> {
    const chat = new Chat(settings, options, "conversation");
    const saved = options.resume ? chat.store.open(options.resume, settings.workingFolder) : undefined;
    chat.resumed = saved;
    chat.savedId = saved?.id;
    chat.#inputs = saved?.inputs ?? [];
    await chat.loadSkills(saved);
    await chat.setUp(saved);
    return chat;
  }

  get registry(): SkillRegistry {
    return this.catalogue.registry;
  }

  /** What the user has asked, with each "/skill arguments" in words. */
  get prompts(): string[] {
    return this.#inputs.map((input) => {
      const { name, args = "" } = parseSlash(input) ?? {};
      const skill = name === undefined ? undefined : this.registry.find(name);
      return skill ? paragraphs(`Use the skill ${skill.name}.`, args) : input;
    });
  }

  /** `input` is a prompt, or "/skill arguments". Unless `isTyped` is false, the hosts that it names are allowed. */
  async send(input: string, options: TurnOptions & { isTyped?: boolean } = {}): Promise<DoneEvent> {
    await this.reloadSkills();
    const request = requestOf(this.registry, input);
    this.#inputs.push(input);
    return await this.runTurn(options.isTyped === false ? { ...request, typed: "" } : request, options);
  }

  /** Replaces the history with a summary. The result is undefined if that would be no shorter. */
  async compact(signal?: AbortSignal): Promise<Compacted | undefined> {
    let compacted: Compacted | undefined;
    const onEvent = (event: AgentEvent): void => {
      this.noteEvent(event);
      if (event.type === "compacted") compacted = event;
    };
    await this.agent.compact({ signal, onEvent });
    this.#save();
    return compacted;
  }

  /** Adds the skills at `path`, ahead of all others. */
  load(path: string): readonly Skill[] {
    const { workingFolder, homeFolder } = this.settings;
    const folder = resolve(workingFolder, expandHome(path, homeFolder).replace(/(^|[\\/])SKILL\.md$/i, ""));
    if (!statOrNothing(folder)?.isDirectory) throw new InputError(`${folder} is not a folder.`);
    const { skills } = openSkills(this.settings, { roots: [customRoot(folder)] }).registry;
    if (skills.length === 0) throw new InputError(`No skill could be loaded from ${folder}.`);
    this.skillFolders = [...new Set([folder, ...this.skillFolders])];
    for (const { name } of skills) this.unloaded.delete(name);
    this.#save();
    return skills;
  }

  unload(name: string): Skill {
    const skill = this.registry.get(name);
    this.unloaded.add(skill.name);
    this.#save();
    return skill;
  }

  /** Starts a new conversation, keeping the effects of `/load` and `/unload`. */
  async clear(): Promise<void> {
    this.#inputs = [];
    await this.restart();
  }

  protected noteEvent(event: AgentEvent): void {
    if (event.type === "model_call") {
      this.spent = { calls: this.spent.calls + 1, usage: addUsage(this.spent.usage, event.usage) };
    }
    // An answer is already saved by its `message` event. Any other ending may have changed the history.
    if (event.type === "message" || (event.type === "done" && event.outcome !== "answered")) this.#save();
  }

  #save(): void {
    this.save({ inputs: this.#inputs });
  }
}
