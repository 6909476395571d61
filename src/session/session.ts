import { type AgentOptions, type Conversation, createAgent, type SendOptions } from "../agent/agent.ts";
import type { AgentEvent, DoneEvent, EventListener } from "../agent/events.ts";
import { IN_THE_REQUEST } from "../agent/instructions.ts";
import type { ProviderConfig } from "../model/config.ts";
import type { Model } from "../model/model.ts";
import { createModel } from "../model/provider.ts";
import { startStats, startTraces, type Traces } from "../observe/observers.ts";
import { openSkillsForSearch, requireProvider } from "../project/model.ts";
import { type Settings, skillRoots } from "../project/settings.ts";
import { findServers, type Permissions, toolOptions } from "../project/tools.ts";
import { catalogueOf } from "../routing/catalogue.ts";
import type { Catalogue } from "../routing/router.ts";
import { createRegistry } from "../skill/registry.ts";
import type { SkillRegistry, SkillRoot } from "../skill/skill.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { ConversationStore, type SavedConversation } from "./store.ts";

export interface SessionOptions extends Permissions, Pick<AgentOptions, "select" | "listing" | "limits"> {
  /** Files of MCP servers to start. By default, the project's `.mcp.json` once it is approved. */
  mcpConfig?: string[];
  /** A prefix of a saved id, or true for the latest one in the working folder. */
  resume?: string | true;
  /** Set to false to save nothing to disk. */
  save?: boolean;
}

export type TurnOptions = Pick<SendOptions, "signal" | "onEvent">;

export interface Request extends Pick<SendOptions, "skills" | "skillArguments" | "typed"> {
  prompt: string;
}

/** The base of a task and a chat. It builds the agent from settings, records usage, and saves the history. */
export abstract class Session implements AsyncDisposable {
  /** Set while there is something on disk to resume. */
  savedId?: string;
  agent!: Conversation;
  protected catalogue!: Catalogue;
  /** The folders of `/load`, and the names of `/unload`. */
  protected skillFolders: string[] = [];
  protected unloaded = new Set<string>();
  protected readonly store: ConversationStore;
  readonly stats: ReturnType<typeof startStats>;
  #agentOptions!: Omit<AgentOptions, "catalogue">;
  #provider!: ProviderConfig;
  #traces!: Traces;
  #hasWarned = false;

  constructor(
    readonly settings: Settings,
    protected readonly options: SessionOptions,
    kind: ConversationStore["kind"],
  ) {
    this.store = new ConversationStore(settings.agentHome, kind, settings.listener.warn);
    this.stats = startStats(settings);
  }

  get model(): Pick<Model, "provider" | "name"> {
    return this.#agentOptions.model;
  }

  /** Goes on with another model of the same provider. */
  switchModel(name: string): void {
    this.#agentOptions.model = createModel({ ...this.#provider, model: name });
    this.agent.switchModel(this.#agentOptions.model);
  }

  async reloadSkills(): Promise<void> {
    const roots = [...this.skillFolders.map(customRoot), ...skillRoots(this.settings)];
    const found = await openSkillsForSearch(this.settings, roots);
    const kept = found.registry.skills.filter(({ name }) => !this.unloaded.has(name));
    this.catalogue = this.unloaded.size === 0 ? found : catalogueOf(createRegistry(kept, []));
  }

  /** Loads the skills as a saved conversation had them. */
  protected loadSkills(saved?: SavedConversation): Promise<void> {
    this.skillFolders = saved?.added_folders ?? [];
    this.unloaded = new Set(saved?.unloaded);
    return this.reloadSkills();
  }

  /** Ends the programs and servers that the agent started, and finishes writing statistics and traces. */
  async close(): Promise<void> {
    // Statistics are saved first, because waiting for SQLite's lock would use up the timeout for sending traces.
    await Promise.all([this.agent.close(), this.stats.saved().then(() => this.#traces.close())]);
  }

  [Symbol.asyncDispose] = (): Promise<void> => this.close();

  /** Asks for any approvals, then creates the agent. The skills must be loaded first. */
  protected async setUp(resume?: SavedConversation): Promise<void> {
    const { settings, options } = this;
    const { select, listing, limits, grants, mcpConfig } = options;
    const tools = await toolOptions(settings, options);
    this.#provider = await requireProvider(settings);
    const model = createModel(this.#provider);
    const mcp = await findServers(settings, mcpConfig);
    this.#agentOptions = { ...tools, model, mcp, select, listing, limits, asksWhatIsLeft: true };
    const secrets = { passed: grants?.env, skills: () => this.catalogue.registry.skills, earlier: resume };
    this.#traces = await startTraces(settings, secrets);
    this.agent = createAgent({ ...this.#agentOptions, catalogue: this.catalogue, resume });
  }

  /** Begins a new conversation with the same set-up, so the user is not asked about it again. */
  protected async restart(): Promise<void> {
    await this.agent.close();
    this.agent = createAgent({ ...this.#agentOptions, catalogue: this.catalogue });
    this.savedId = undefined;
  }

  protected runTurn({ prompt, ...request }: Request, options: TurnOptions): Promise<DoneEvent> {
    // Saving comes before the caller's listener, which fails if the terminal has hung up.
    const listeners = [this.noteEvent.bind(this), this.#traces.listen(), this.stats.onEvent, options.onEvent];
    const onEvent: EventListener = (event) => listeners.forEach((listener) => listener?.(event));
    this.agent.catalogue = this.catalogue;
    return this.agent.send(prompt, { ...request, signal: options.signal, onEvent });
  }

  /** Saves the conversation at the events that call for it. */
  protected abstract noteEvent(event: AgentEvent): void;

  /** A failure to save is reported once, and never stops the work. */
  protected save(details: Pick<SavedConversation, "inputs" | "invoked">, store = this.store): void {
    if (this.options.save === false) return;
    const snapshot = this.agent.snapshot();
    if (snapshot.messages.length === 0 && this.savedId === undefined) return;
    const { workingFolder: folder, listener } = this.settings;
    try {
      const skills = { added_folders: this.skillFolders, unloaded: [...this.unloaded] };
      this.savedId = store.save({ ...snapshot, ...skills, ...details, folder });
    } catch (error) {
      const problem = `This ${store.kind} cannot be saved: ${messageOf(error)}. Check AGENT_HOME.`;
      if (!this.#hasWarned) listener.warn(problem);
      this.#hasWarned = true;
    }
  }
}

export function customRoot(path: string): SkillRoot {
  return { path, source: "custom" };
}

/**
 * The parts of "/name arguments". A second slash makes it a path, as in "/etc/hosts: what is this file?",
 * and a star after the slash opens a comment in pasted code.
 */
export function parseSlash(line: string): { name: string; args: string } | undefined {
  const [, name, args = ""] = /^\/(?!\*)([^\s/]+)(?:\s+(.*))?$/s.exec(line.trim()) ?? [];
  return name === undefined ? undefined : { name, args };
}

/** "/name arguments" invokes a skill. Attached text is added to the prompt, but is no part of the arguments. */
export function requestOf(registry: SkillRegistry, words: string, attached = ""): Request {
  const slash = parseSlash(words);
  const skill = slash && registry.find(slash.name);
  if (skill && !skill.userInvocable) {
    throw new InputError(`Only the model can invoke the skill ${skill.name}.`);
  }
  const typed = skill ? slash.args : words;
  return {
    prompt: paragraphs(typed || (skill && `Use the skill ${skill.name}.`), attached),
    typed,
    skills: skill && [skill.name],
    skillArguments: typed.trim() || (attached && IN_THE_REQUEST),
  };
}

export function paragraphs(...texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n").trim();
}
