/** Works out from a model's stored replies what the loop of formats 1 and 5 did with them. */
import type { AgentEvent, DoneEvent, EventListener, LoadedBy } from "../../../agent/events.ts";
import { LoadedSkills } from "../../../agent/loaded_skills.ts";
import { Meter } from "../../../agent/meter.ts";
import { modeOf } from "../../../agent/selection.ts";
import { invocableSkill, loadSkillTool, searchSkillsTool } from "../../../agent/skill_tools.ts";
import { choiceIn, doubtfulArguments, justMade, parseCall } from "../../../agent/small/calls.ts";
import { ToolRunner } from "../../../agent/tool_runner.ts";
import { runsLocally } from "../../../model/config.ts";
import { unflatten } from "../../../model/flat.ts";
import { readingMarkup } from "../../../model/markup/read.ts";
import { type CallPart, callsOf, type Message, textMessage, textOf } from "../../../model/message.ts";
import {
  type Model,
  ModelError,
  type ModelErrorKind,
  type ModelReply,
  type ModelRequest,
  NO_USAGE,
} from "../../../model/model.ts";
import type { Skill } from "../../../skill/skill.ts";
import { isRecord, parseJson, unfenced } from "../../../support/json.ts";
import { DELEGATE, RESERVED_NAMES } from "../../../tools/builtin/names.ts";
import type { Tool, Toolbox } from "../../../tools/tool.ts";
import type { Task } from "../../solvers/solver.ts";
import { hashOf } from "../../trial/hash.ts";
import { StaleError } from "../../trial/trace.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { takeFirst } from "../exchanges.ts";
import { parseCode, skillsNamed } from "../inputs.ts";
import { Recorder } from "../recorder.ts";
import type { ModelTraffic } from "./older_formats.ts";

/** As the loop of those releases had them. */
const [DEFAULT_MAX_STEPS, MAX_STUCK_REPLIES] = [20, 2];

type Ending = Pick<DoneEvent, "outcome" | "answer" | "limit" | "message" | "error_kind">;

/** One conversation: the main one, or that of a delegated task. */
interface Scope {
  toolbox: Toolbox;
  skills: LoadedSkills;
  messages: Message[];
  emit: EventListener;
  isDelegated: boolean;
}

/** Goes through the stored replies, runs the calls that they hold, and gives the events that the loop gave then. */
export class ReplyReader {
  readonly events: AgentEvent[] = [];
  readonly #left: ModelTraffic["model"];
  readonly #model: Model;
  /** The model chose its calls by writing JSON. */
  #isSmall: boolean;
  #steps = 0;

  constructor(
    private readonly old: ModelTraffic,
    private readonly task: Task,
    private readonly workspace: Workspace,
    recorder: Recorder,
    private readonly signal: AbortSignal,
  ) {
    this.#left = [...old.model];
    this.#isSmall = task.settings.select !== "tools" && (old.profile?.toolCalls ?? "native") !== "native";
    // Format 1 holds replies as the server sent them, with calls that the model printed as text.
    this.#model = recorder.watchModel(readingMarkup({
      provider: "replay",
      name: "replay",
      profile: () => Promise.resolve({ toolCalls: "native" }),
      complete: (request) => Promise.resolve(request).then((request) => this.#takeReply(request)),
    }));
  }

  async readTurns(toolbox: Toolbox): Promise<void> {
    const { old, task: { testCase, settings } } = this;
    const scope = this.#scopeOf(toolbox, (event) => void this.events.push(event), false);
    for (const prompt of old.version === 1 ? testCase.asWritten ?? testCase.turns : testCase.turns) {
      scope.emit({ type: "start", conversation: "", provider: "", model: settings.model!, prompt });
      this.#steps = 0;
      const ending = await this.#readTask(prompt, scope).catch((error): Ending => {
        if (!(error instanceof ModelError)) throw error;
        if (error.kind === "stale_recording") return this.#endingWithNoAnswer();
        return { outcome: "error", answer: null, message: error.message, error_kind: error.kind };
      });
      scope.emit({ type: "done", ...ending, skills_loaded: [], steps: 0, usage: NO_USAGE, duration_ms: 0 });
      if (ending.outcome !== "answered") break;
    }
    if (this.#left.some(({ reply }) => reply) && !old.timed_out) {
      throw new StaleError(`the replies of the case ${testCase.name} cannot be matched with its turns`);
    }
  }

  /** A tool's request finds its reply by its prompt, since tools ran side by side. Any other takes the next. */
  #takeReply({ messages: [first] }: ModelRequest): ModelReply {
    const { hide, restore } = this.workspace.scrubber;
    const thread = first && hashOf(hide(textOf(first))).slice(0, 6);
    const { reply, error } = takeFirst(this.#left, (exchange) => exchange.thread === thread) ??
      this.#left.shift() ?? {};
    if (reply) return { ...reply, message: unflatten(restore(reply.message)) };
    throw error
      ? new ModelError(error.kind as ModelErrorKind, error.message)
      : new StaleError("no reply is left");
  }

  #endingWithNoAnswer(): Ending {
    const { old, task: { settings: { maxSteps = DEFAULT_MAX_STEPS, maxTokens } } } = this;
    const message = "The recorded run ended with no answer.";
    if (old.timed_out) return { outcome: "limit", answer: null, limit: "time", message: old.timed_out };
    if (old.failed) return { outcome: "error", answer: null, error_kind: "bad_reply", message };
    if (old.selection_only) return { outcome: "aborted", answer: null };
    const limit = this.#steps >= maxSteps ? "steps" : maxTokens ? "tokens" : "context";
    return { outcome: "limit", answer: null, limit, message };
  }

  #scopeOf(toolbox: Toolbox, emit: EventListener, isDelegated: boolean): Scope {
    // Format 1 ran no command that stood in a skill's instructions.
    const forSkills = this.old.version > 1 ? toolbox : { ...toolbox, find: () => undefined };
    const skills = new LoadedSkills(() => this.task.catalogue.registry, forSkills);
    return { toolbox, skills, messages: [], emit, isDelegated };
  }

  /** The skill that a reply names, if it answers the question of which skill to use. */
  #pickIn(exchange?: ModelTraffic["model"][number]): string | undefined {
    const text = unfenced(exchange?.reply?.message.content ?? "");
    const value = parseJson(text);
    if (isRecord(value)) return typeof value.skill === "string" ? value.skill : undefined;
    return text === "none" || this.task.catalogue.registry.find(text)?.name === text ? text : undefined;
  }

  /** The router's choices were not stored, but the skills that were loaded were, in order. */
  #routersChoice(): Skill | undefined {
    const known = [
      ...this.events.flatMap((event) => event.type === "skill_loaded" ? event.skill : []),
      ...this.#left.map((exchange) => this.#pickIn(exchange)),
    ];
    const pending = skillsNamed(this.#storedSkills("instructions"), this.task);
    return pending.find(({ name }) =>
      !known.includes(name) && !pending.some(({ requiresSkills }) => requiresSkills.includes(name))
    );
  }

  #storedSkills(kind: "description" | "instructions"): string[] {
    return Object.keys(this.old.inputs).map(parseCode).filter((code) => code.kind === kind).map(({ name }) =>
      name
    );
  }

  #forks(skill: Skill, { isDelegated }: Scope): boolean {
    return this.old.version > 1 && skill.forks === true && !isDelegated;
  }

  async #delegate(prompt: string, parent: Scope, chosen?: { skill: Skill; by: LoadedBy }): Promise<Ending> {
    const emit: EventListener = (event) => parent.emit({ ...event, parent: DELEGATE });
    return await this.#readTask(prompt, this.#scopeOf(parent.toolbox.forDelegate(), emit, true), chosen);
  }

  /** Reads one prompt: first the choice of a skill, where the loop made one, and then the steps. */
  async #readTask(prompt: string, scope: Scope, chosen?: { skill: Skill; by: LoadedBy }): Promise<Ending> {
    const { old, task: { catalogue, settings }, signal } = this;
    const { emit, messages } = scope;
    const meter = new Meter(this.#model, emit);
    scope.toolbox.notePrompt(prompt);
    // A provider that turned out to have no tool calls was then asked as a small model is.
    if (this.#left[0]?.error?.kind === "no_tools" && settings.select !== "tools") {
      this.#left.shift();
      this.#isSmall = true;
    }
    const select = modeOf({ mode: settings.select, small: this.#isSmall });
    const shown = old.disclosure.catalogue > 0
      ? this.#storedSkills("description")
      : catalogue.registry.skills.filter(({ modelInvocable }) => modelInvocable).map(({ name }) => name);
    emit({ type: "skills_offered", select, skills: shown, tokens: 0 });

    if (!chosen && select !== "tools") {
      const pick = select === "preselect" ? this.#pickIn(this.#left[0]) : undefined;
      if (pick !== undefined) await meter.modelFor("select").complete({ messages: [] });
      const skill = pick === undefined ? this.#routersChoice() : catalogue.registry.find(pick);
      chosen = skill && { skill, by: pick === undefined ? "router" : "preselect" };
    }
    if (chosen && this.#forks(chosen.skill, scope)) {
      const ending = await this.#delegate(prompt, scope, chosen);
      emit({ type: "message", message: { role: "assistant", content: ending.answer ?? "" } });
      return ending;
    }
    const load = (skill: Skill, by: LoadedBy): Promise<string> =>
      scope.skills.load(skill, { by, arguments: prompt, signal, emit });
    messages.push(textMessage("user", chosen && await load(chosen.skill, chosen.by), prompt));

    const report = async (task: string, skill: Skill | undefined, by: LoadedBy): Promise<string> => {
      const { answer, message } = await this.#delegate(task, scope, skill && { skill, by });
      if (message) throw new Error(`The delegated task was stopped. ${message}`);
      return answer!;
    };
    const delegate: Tool = {
      name: DELEGATE,
      description: "",
      parameters: { type: "object", required: ["task"], additionalProperties: true },
      run: ({ task, skill_name }) =>
        report(`${task}`, skill_name ? invocableSkill(catalogue, `${skill_name}`) : undefined, "delegate"),
    };
    const loopTools = [
      loadSkillTool(
        () => catalogue,
        (skill) => this.#forks(skill, scope) ? report(prompt, skill, "model") : load(skill, "model"),
      ),
      searchSkillsTool(() => catalogue),
    ].filter(() => select === "tools");
    if (old.version > 1 && !scope.isDelegated) loopTools.push(delegate);
    return await this.#readSteps(scope, loopTools, meter, load);
  }

  /** Runs the calls in each reply, up to the answer or a limit. `loopTools` are those that the toolbox lacks. */
  async #readSteps(
    scope: Scope,
    loopTools: Tool[],
    meter: Meter,
    load: (skill: Skill, by: LoadedBy) => Promise<string>,
  ): Promise<Ending> {
    const { old, task: { catalogue: { registry }, testCase }, signal } = this;
    const { toolbox, emit, messages } = scope;
    let calls: CallPart[] = [];
    const find = (name: string): Tool | undefined => {
      const tool = toolbox.find(name) ?? loopTools.find((tool) => tool.name === name);
      if (!tool || old.version > 1) return tool;
      // Format 1 had fewer tools and no aliases, dropped an unknown argument, and let no call poll.
      const existed = (tool.skill || RESERVED_NAMES.includes(name)) &&
        calls.some((call) => call.name === name);
      const parameters = { additionalProperties: true, ...tool.parameters };
      return existed ? { ...tool, polls: false, parameters } : undefined;
    };
    const offered = (): Tool[] => [...loopTools, ...toolbox.offered({ minimal: this.#isSmall })];
    const runner = new ToolRunner({
      find,
      offered,
      sees: () => old.profile?.sees ?? true,
      registry,
      model: meter.modelFor("tool"),
      signal,
      emit,
      addMessage: (message) => messages.push(message),
    });

    // A small model first chose between a call and answering. It was then asked for its answer, and if it wrote
    // another choice, for the answer as JSON. `choices` counts the choices that led to no call.
    for (let choices = 0; runner.stuckReplies < MAX_STUCK_REPLIES;) {
      // The loop went on after an error that is not the last exchange.
      while (this.#left[0]?.error && this.#left.length > 1) this.#left.shift();
      const pick = this.#left.length > 1 && !this.#isSmall && this.#steps > 0
        ? this.#pickIn(this.#left[0])
        : undefined;
      const tools = this.#isSmall ? [] : offered();
      const { message, finishReason } = await meter.modelFor("step").complete({ messages: [], tools });
      if (pick !== undefined && runsLocally(this.task.settings.provider!)) {
        // A local model that kept failing at tool calls was asked as a small model from here on.
        this.#isSmall = true;
        for (const skill of skillsNamed([pick], this.task)) await load(skill, "preselect");
        continue;
      }
      let text = textOf(message);
      const choice = this.#isSmall && (old.version > 1 || choices === 0)
        ? choiceIn(text, offered())
        : undefined;
      calls = choice === undefined ? callsOf(message) : this.#chosenCall(choice, scope);
      if (calls.length === 0 && choice !== undefined) {
        if (old.version === 1 || choices > 0 || runner.draft === undefined) {
          choices++;
          continue;
        }
        text = runner.draft;
      } else if (choice !== undefined) text = "";
      else if (choices === 2) text = `${(parseJson(text) as { reply?: string } | undefined)?.reply ?? ""}`;
      choices = 0;

      // In a case of one turn, text that is neither last nor beside a call answered a question on the side.
      const isAside = testCase.turns.length === 1 && !scope.isDelegated &&
        this.#left.some(({ reply }) => reply);
      if (calls.length === 0 && isAside) continue;
      this.#steps++;
      if (finishReason === "content_filter") continue;
      emit({ type: "message", message: { role: "assistant", content: text } });
      messages.push({ role: "assistant", parts: calls });
      if (calls.length > 0) {
        this.workspace.make();
        await runner.run(calls, finishReason === "length");
      } else if (finishReason === "length") {
        return {
          outcome: "limit",
          answer: text,
          limit: "output",
          message: "The reply was cut at the model's output limit.",
        };
      } else if (text.trim() !== "") return { outcome: "answered", answer: text };
    }
    return {
      outcome: "limit",
      answer: null,
      limit: "loop",
      message: "The model kept repeating the same tool call.",
    };
  }

  /** A repeated call meant that the model was done. Format 5 also left out the arguments that nobody had mentioned. */
  #chosenCall(choice: string, { toolbox, messages }: Scope): CallPart[] {
    const call = parseCall(choice, messages);
    const tool = call && toolbox.find(call.name);
    if (!call || (!tool && call.name !== DELEGATE)) return [];
    const args = parseJson(call.arguments);
    if (tool && isRecord(args) && this.old.version > 1) {
      for (const name of doubtfulArguments(args, tool, messages)) delete args[name];
      call.arguments = JSON.stringify(args);
    }
    return justMade(call, messages) ? [] : [call];
  }
}
