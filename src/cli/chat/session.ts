import { resolve } from "node:path";
import { type Agent, createAgent } from "../../agent/agent.ts";
import type { AgentEvent, DoneEvent, EventListener } from "../../agent/events.ts";
import type { Model } from "../../model/model.ts";
import { expandHome, type Settings, skillRoots } from "../../project/settings.ts";
import { openSkills } from "../../project/skills.ts";
import { catalogueOf } from "../../routing/catalogue.ts";
import type { Catalogue } from "../../routing/router.ts";
import { createRegistry } from "../../skill/registry.ts";
import type { Skill, SkillRoot } from "../../skill/skill.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { statOrNothing } from "../../support/files.ts";
import type { McpConfig } from "../../tools/mcp/config.ts";
import type { ToolboxOptions } from "../../tools/tool.ts";
import { type AgentFlags, loopOptions, showStackIfDebugging } from "../loop_setup.ts";
import { findServers } from "../mcp_setup.ts";
import { warn } from "../output.ts";
import { findEmbedder } from "../provider_setup.ts";
import { toolboxOptions } from "../tool_setup.ts";
import type { ChatStore, SavedChat } from "./store.ts";

export interface SessionOptions {
  settings: Settings;
  flags: AgentFlags;
  model: Model;
  /** Absent under `--no-save`. */
  store?: ChatStore;
  onEvent: EventListener;
}

/** A chat's conversation, kept in step with the skills on disk and saved as it goes. */
export class ChatSession {
  catalogue!: Catalogue;
  /** Set once there is something to resume. */
  savedId?: string;
  #conversation!: Agent;
  /** Settled once, so that `/clear` asks nothing again. */
  #tools?: { options: ToolboxOptions; servers?: McpConfig };
  #inputs: string[] = [];
  #addedFolders: string[] = [];
  #unloaded = new Set<string>();
  #saveFailed = false;
  readonly #roots: SkillRoot[];

  constructor(private readonly options: SessionOptions) {
    this.#roots = skillRoots(options.settings);
  }

  get settings(): Settings {
    return this.options.settings;
  }

  get loadedSkills(): string[] {
    return this.#conversation.loadedSkills;
  }

  /** Begins a new conversation, or goes on with a saved one. */
  async start(saved?: SavedChat): Promise<void> {
    const { settings, flags, model } = this.options;
    await this.close();
    this.savedId = saved?.id;
    this.#inputs = saved?.inputs ?? [];
    if (saved) [this.#addedFolders, this.#unloaded] = [saved.added_folders, new Set(saved.unloaded)];
    await this.reloadSkills();
    this.#tools ??= {
      options: await toolboxOptions(settings, flags, () => this.catalogue.registry),
      servers: await findServers(settings, flags.mcpConfig),
    };
    const { options, servers } = this.#tools;
    const { catalogue } = this;
    this.#conversation = createAgent({
      ...options,
      model,
      catalogue,
      mcp: servers,
      onServerFailure: warn,
      resume: saved,
      accountsAtLimit: true,
      ...loopOptions(flags),
    });
  }

  async reloadSkills(): Promise<void> {
    const added = this.#addedFolders.map((path): SkillRoot => ({ path, source: "custom" }));
    const found = openSkills(this.settings, {
      roots: [...added, ...this.#roots],
      embedder: await findEmbedder(this.settings),
    });
    const kept = found.registry.skills.filter(({ name }) => !this.#unloaded.has(name));
    this.catalogue = this.#unloaded.size === 0 ? found : catalogueOf(createRegistry(kept, []));
  }

  /** `input` is the line as typed: the prompt itself, or `/skill arguments`. */
  async send(
    input: string,
    signal: AbortSignal,
    invoked?: { skill: Skill; args: string },
  ): Promise<DoneEvent> {
    this.#inputs.push(input);
    this.#conversation.useCatalogue(this.catalogue);
    const prompt = invoked ? invoked.args || `Use the skill ${invoked.skill.name}.` : input;
    const done = await this.#conversation.send(prompt, {
      signal,
      skills: invoked && [invoked.skill.name],
      skillArguments: invoked?.args,
      typed: Deno.stdin.isTerminal() ? prompt : "",
      onEvent: (event: AgentEvent) => {
        // An answer was saved as a message. Any other ending may have changed the history since.
        if (event.type === "message" || (event.type === "done" && event.outcome !== "answered")) this.#save();
        this.options.onEvent(event);
      },
    });
    if (done.outcome === "error") showStackIfDebugging(this.#conversation.lastError);
    return done;
  }

  /** Adds the skills at `path`, ahead of all others. */
  load(path: string): readonly Skill[] {
    const { settings } = this;
    const folder = resolve(
      settings.workingFolder,
      expandHome(path, settings.homeFolder).replace(/(^|[\\/])SKILL\.md$/i, ""),
    );
    if (!statOrNothing(folder)?.isDirectory) throw new InputError(`${folder} is not a folder.`);
    const { skills } = openSkills(settings, { roots: [{ path: folder, source: "custom" }] }).registry;
    if (skills.length === 0) throw new InputError(`No skill could be loaded from ${folder}.`);
    this.#addedFolders = [...new Set([folder, ...this.#addedFolders])];
    for (const { name } of skills) this.#unloaded.delete(name);
    this.#save();
    return skills;
  }

  unload(skill: Skill): void {
    this.#unloaded.add(skill.name);
    this.#save();
  }

  async close(): Promise<void> {
    await this.#conversation?.close();
  }

  #save(): void {
    const snapshot = this.#conversation.snapshot();
    if (snapshot.messages.length === 0 && this.savedId === undefined) return;
    try {
      this.savedId = this.options.store?.save({
        ...snapshot,
        folder: this.settings.workingFolder,
        inputs: this.#inputs,
        added_folders: this.#addedFolders,
        unloaded: [...this.#unloaded],
      });
    } catch (error) {
      if (!this.#saveFailed) {
        warn(`This conversation cannot be saved: ${messageOf(error)}. Check AGENT_HOME.`);
      }
      this.#saveFailed = true;
    }
  }
}
