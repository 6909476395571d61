import { resolve } from "node:path";
import type { AgentEvent, DoneEvent } from "../agent/events.ts";
import { openSkillsForSearch } from "../project/model.ts";
import { expandHome, type Settings, skillRoots } from "../project/settings.ts";
import { openSkills } from "../project/skills.ts";
import { catalogueOf } from "../routing/catalogue.ts";
import { createRegistry } from "../skill/registry.ts";
import type { Skill, SkillRegistry, SkillRoot } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { statOrNothing } from "../support/files.ts";
import { requestOf, Session, type SessionOptions, type TurnOptions } from "./session.ts";
import type { SavedConversation } from "./store.ts";

/** The conversation of `agent chat`. It reloads skills on each turn, and is saved after each message. */
export class Chat extends Session {
  /** The saved conversation that this chat resumed, if any. */
  resumed?: SavedConversation;
  readonly #roots = skillRoots(this.settings);
  #inputs: string[] = [];
  #addedFolders: string[] = [];
  #unloaded = new Set<string>();

  static async open(settings: Settings, options: SessionOptions = {}): Promise<Chat> {
    const chat = new Chat(settings, options, "conversation");
    if (options.resume) {
      const saved = chat.resumed = chat.store.open(options.resume, settings.workingFolder);
      chat.#inputs = saved.inputs;
      chat.#addedFolders = saved.added_folders;
      chat.#unloaded = new Set(saved.unloaded);
    }
    await chat.reloadSkills();
    await chat.setUp(chat.resumed);
    return chat;
  }

  get registry(): SkillRegistry {
    return this.catalogue.registry;
  }

  /** `input` is a prompt, or "/skill arguments". Unless `isTyped` is false, the hosts that it names are allowed. */
  async send(input: string, options: TurnOptions & { isTyped?: boolean } = {}): Promise<DoneEvent> {
    await this.reloadSkills();
    const request = requestOf(this.registry, input);
    this.#inputs.push(input);
    return await this.runTurn(options.isTyped === false ? { ...request, typed: "" } : request, options);
  }

  async reloadSkills(): Promise<void> {
    const roots = [...this.#addedFolders.map(customRoot), ...this.#roots];
    const found = await openSkillsForSearch(this.settings, roots);
    const kept = found.registry.skills.filter(({ name }) => !this.#unloaded.has(name));
    this.catalogue = this.#unloaded.size === 0 ? found : catalogueOf(createRegistry(kept, []));
  }

  /** Adds the skills at `path`, ahead of all others. */
  load(path: string): readonly Skill[] {
    const { workingFolder, homeFolder } = this.settings;
    const folder = resolve(workingFolder, expandHome(path, homeFolder).replace(/(^|[\\/])SKILL\.md$/i, ""));
    if (!statOrNothing(folder)?.isDirectory) throw new InputError(`${folder} is not a folder.`);
    const { skills } = openSkills(this.settings, { roots: [customRoot(folder)] }).registry;
    if (skills.length === 0) throw new InputError(`No skill could be loaded from ${folder}.`);
    this.#addedFolders = [...new Set([folder, ...this.#addedFolders])];
    for (const { name } of skills) this.#unloaded.delete(name);
    this.#save();
    return skills;
  }

  unload(name: string): Skill {
    const skill = this.registry.get(name);
    this.#unloaded.add(skill.name);
    this.#save();
    return skill;
  }

  /** Starts a new conversation, keeping the effects of `/load` and `/unload`. */
  async clear(): Promise<void> {
    this.#inputs = [];
    await this.restart();
  }

  protected saveIfDue(event: AgentEvent): void {
    // An answer is already saved by its `message` event. Any other ending may have changed the history.
    if (event.type === "message" || (event.type === "done" && event.outcome !== "answered")) this.#save();
  }

  #save(): void {
    this.save({ inputs: this.#inputs, added_folders: this.#addedFolders, unloaded: [...this.#unloaded] });
  }
}

function customRoot(path: string): SkillRoot {
  return { path, source: "custom" };
}
