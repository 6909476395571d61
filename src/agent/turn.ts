import { runsLocally } from "../model/config.ts";
import { callsOf, type Message, newCallId, textMessage, textOf } from "../model/message.ts";
import { ModelError, type ModelErrorKind, type ModelProfile, type ModelReply } from "../model/model.ts";
import type { Skill } from "../skill/skill.ts";
import { counted } from "../support/numbers.ts";
import { option } from "../support/options.ts";
import { DELEGATE } from "../tools/builtin/names.ts";
import type { Tool } from "../tools/tool.ts";
import { ContextWindow } from "./context_window.ts";
import { delegateTool, handOver, mayNeedDelegation, reportOf } from "./delegation.ts";
import type { EventListener, Limit, LoadedBy } from "./events.ts";
import { History } from "./history.ts";
import { Meter } from "./meter.ts";
import { asksToWrite, blindWrite } from "./nudge.ts";
import { EnvironmentPrompt } from "./prompts.ts";
import { type Selection, selectSkills } from "./selection.ts";
import { loadSkillTool, searchSkillsTool } from "./skill_tools.ts";
import type { StepRequest } from "./small/prompt.ts";
import { constrainedStep, nudgedStep } from "./small/step.ts";
import type { ConversationState, Ending, Invocation, TurnContext } from "./state.ts";
import { ToolRunner } from "./tool_runner.ts";

const DEFAULT_MAX_STEPS = 20;
const MAX_STUCK_REPLIES = 2;
/** Each shortens the conversation by about a quarter, and an unknown window may be a tenth of its size. */
const MAX_OVERFLOWS = 8;
/** After this many printed calls or empty replies, a local model gets constrained calls. */
const MAX_BAD_REPLIES = 2;
/** Small models can ramble until the window is full. */
const SMALL_MODEL_OUTPUT_TOKENS = 2048;
/** Servers report an unsupported image as any of these errors. */
const MAY_REFUSE_IMAGES: ModelErrorKind[] = ["bad_request", "unknown_model", "server"];
const FILTERED = "The provider's content filter stopped the reply. Reword the task.";
const TOO_LONG = "The task and its skills do not fit the model's context window. " +
  "Shorten them, use a model with a larger window";

/** One prompt, from the choice of skills to the answer or a limit. Failures and aborts are thrown. */
export class Turn implements TurnContext {
  readonly meter: Meter;
  /** Absent in a delegated task, which keeps delegation one level deep. */
  readonly #delegateTool?: Tool;
  #profile!: ModelProfile;
  #environment!: EnvironmentPrompt;
  #selection!: Selection;
  #taskMessage!: Message;
  #arguments = "";
  #writes?: boolean;
  readonly #usedSkills = new Set<string>();

  constructor(
    readonly state: ConversationState,
    readonly prompt: string,
    readonly signal: AbortSignal,
    readonly emit: EventListener,
    parent?: Turn,
  ) {
    this.meter = new Meter(state.model, emit, parent?.meter.spent);
    this.#delegateTool = parent ? undefined : delegateTool(this);
  }

  async prepare(): Promise<void> {
    const { state, signal, emit } = this;
    this.#profile = await state.model.profile(signal);
    state.history.window ??= new ContextWindow(this.#profile.contextWindow ?? Infinity);
    state.constrained ??= state.select !== "tools" && this.#isSmall;
    state.surroundings ??= state.toolbox.surroundings();
    this.#environment = new EnvironmentPrompt(state.surroundings, this.#isSmall);
    if (!this.#acceptsImages) state.history.dropImages();
    await state.toolbox.prepare(signal);
    await state.history.refreshSkills({ signal, emit, footer: this.#environment.footer });
  }

  async run(invoked: Invocation, typed?: string): Promise<Ending> {
    const { state, prompt } = this;
    this.#arguments = invoked.arguments;
    state.toolbox.notePrompt(prompt, typed);
    const mayFork = this.#delegateTool !== undefined;
    try {
      if (mayFork && invoked.skills.some(({ forks }) => forks)) return await handOver(this, invoked);
      const instructions: string[] = [];
      for (const skill of invoked.skills) instructions.push(await this.#load(skill, invoked.by));
      const { picked } = await this.#select();
      if (mayFork && picked?.skill?.forks) {
        return await handOver(this, { ...invoked, skills: [picked.skill], by: picked.by });
      }
      await this.#addTask(instructions);
      return await this.#loop();
    } finally {
      const skills = this.#usedSkills.size > 0 ? [...this.#usedSkills] : state.previous?.skills ?? [];
      state.previous = { prompt, skills };
    }
  }

  async delegate(task: string, invoked: Invocation, id: string, onEvent?: EventListener): Promise<Ending> {
    const { state, signal } = this;
    const toolbox = state.toolbox.forDelegate();
    const history = new History(() => state.catalogue.registry, toolbox);
    const emit: EventListener = (event) => {
      onEvent?.(event);
      // A `text` event is not passed on, because readers would take it for the answer of the turn.
      if (event.type !== "text") this.emit({ ...event, parent: id });
    };
    const turn = new Turn({ ...state, toolbox, history, previous: undefined }, task, signal, emit, this);
    await turn.prepare();
    return await turn.run(invoked);
  }

  get #isSmall(): boolean {
    return this.#profile.toolCalls !== "native";
  }

  get #acceptsImages(): boolean {
    return this.#profile.sees ?? !this.state.refusesImages;
  }

  async #select(): Promise<Selection> {
    return this.#selection = await selectSkills(this, this.#environment.forSystem, this.#usedSkills.size > 0);
  }

  async #addTask(instructions: string[] = []): Promise<void> {
    const { picked, note } = this.#selection;
    if (picked?.skill) instructions.push(await this.#load(picked.skill, picked.by));
    this.#taskMessage = textMessage("user", note, ...instructions, this.prompt);
    this.state.history.add(this.#taskMessage, this.emit);
  }

  async #loop(): Promise<Ending> {
    const { state } = this;
    const runner = this.#toolRunner();
    let emptyReplies = 0;
    while (true) {
      const reached = this.#limitReached(runner);
      if (reached) return reached;
      const reply = await this.#nextReply(runner);
      if (!reply) return stoppedAt("context", `${TOO_LONG}, or raise ${option("config.contextWindow")}.`);
      this.meter.spent.steps++;
      const { message, finishReason } = reply;
      if (finishReason === "content_filter") throw new ModelError("bad_reply", FILTERED);
      const [answer, calls] = [textOf(message), callsOf(message)];
      const empty = calls.length === 0 && answer.trim() === "";
      if (!empty) state.history.add(message, this.emit);
      if (calls.length > 0) await runner.run(calls, finishReason === "length");
      else if (finishReason === "length") {
        return stoppedAt("output", "The reply was cut at the model's output limit. Ask for less.", answer);
      } else if (!empty) return { outcome: "answered", answer };
      else if (++emptyReplies > MAX_BAD_REPLIES) {
        const remedy = `Try ${option("select", "preselect")}, or another model.`;
        throw new ModelError("bad_reply", `The model keeps replying with nothing. ${remedy}`);
      }
      const local = runsLocally(state.model.provider);
      if ((empty || reply.printedCalls) && ++state.badReplies >= MAX_BAD_REPLIES && local) {
        await this.#constrain("keeps failing at");
      }
    }
  }

  #limitReached(runner: ToolRunner): Ending | undefined {
    const { steps = DEFAULT_MAX_STEPS, tokens = Infinity } = this.state.limits;
    if (this.meter.spent.steps >= steps) {
      const remedy = `Raise ${option("limits.steps")}.`;
      return stoppedAt("steps", `No answer after ${counted(steps, "step")}. ${remedy}`);
    }
    if (this.meter.tokens >= tokens) {
      return stoppedAt("tokens", `No answer within ${tokens} tokens. Raise ${option("limits.tokens")}.`);
    }
    if (runner.stuckReplies >= MAX_STUCK_REPLIES) {
      const remedy = "Reword the task, or use a stronger model.";
      return stoppedAt("loop", `The model kept repeating the same tool call. ${remedy}`);
    }
  }

  /** Retries after an overflow, or a rejection of tools or images. Undefined if the request cannot be made to fit. */
  async #nextReply(runner: ToolRunner): Promise<ModelReply | undefined> {
    const { state, signal, emit, meter } = this;
    const { history } = state;
    const model = meter.modelFor("step");
    const summariser = meter.modelFor("summary");
    const maxOutputTokens = this.#isSmall ? SMALL_MODEL_OUTPUT_TOKENS : undefined;
    const onText = (text: string): void => emit({ type: "text", text });
    let overflows = 0;
    while (overflows < MAX_OVERFLOWS) {
      const { system } = this.#selection;
      const offered = this.#offered();
      const tools = offered.map(({ name, description, parameters }) => ({ name, description, parameters }));
      if (!await history.fit({ task: this.#taskMessage, system, tools, summariser, signal, emit })) break;
      try {
        const reply = await this.#step({
          model,
          system,
          history,
          tools,
          runner,
          maxOutputTokens,
          signal,
          onText,
        });
        history.window!.calibrate(reply.usage.input_tokens);
        return reply;
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        if (error.kind === "context_overflow") {
          overflows++;
          history.window!.overflowed();
        } else if (error.kind === "no_tools") {
          if (!await this.#constrain("lacks")) throw error;
        } else if (!this.#dropImagesAfter(error)) throw error;
      }
    }
  }

  /** The weaker the model, the more of its step is decided for it. */
  async #step(given: Omit<StepRequest, "prompt" | "instructions" | "paths">): Promise<ModelReply> {
    const { state, prompt } = this;
    const { model, system, history, tools, maxOutputTokens, signal, onText } = given;
    if (!state.constrained && (state.select === "tools" || !runsLocally(model.provider))) {
      const messages = [system, ...history.messages];
      return await model.complete({ messages, tools, maxOutputTokens }, { signal, onText });
    }
    const instructions = history.skills.entries.filter(({ name }) => this.#usedSkills.has(name))
      .map(({ text }) => text).join("\n");
    const request = { ...given, prompt, instructions, paths: state.toolbox.pathsIn(prompt) };
    if (!state.constrained) return await nudgedStep(request);
    const mayWrite = request.paths.length > 0 && tools.some(({ name }) => name === "edit_file");
    if (mayWrite) this.#writes ??= await asksToWrite(model, prompt, signal);
    return await constrainedStep({ ...request, writes: this.#writes });
  }

  /** Takes the pictures out of the history if they may be why the provider refused it. Says whether it did. */
  #dropImagesAfter({ kind }: ModelError): boolean {
    const mayBeImageError = this.#profile.sees === undefined && MAY_REFUSE_IMAGES.includes(kind);
    if (!mayBeImageError || !this.state.history.dropImages()) return false;
    this.state.refusesImages = true;
    const message = "The provider refused a request with a picture, so pictures are left out.";
    this.emit({ type: "notice", message });
    return true;
  }

  /** Switches to schema-constrained calls, unless the select mode is `tools`. Returns whether it switched. */
  async #constrain(why: "lacks" | "keeps failing at"): Promise<boolean> {
    const { state, emit } = this;
    if (state.constrained || state.select === "tools") return false;
    state.constrained = true;
    const message = `The model ${why} tool calls, so they are now constrained by a schema.`;
    emit({ type: "notice", message });
    if (state.select !== "auto") return true;
    // For a small model `auto` chooses skills in another way, so the turn starts again.
    await this.#select();
    await this.#addTask();
    return true;
  }

  /** Empty if the skill was picked for the model, because that choice is final. */
  get #loadingTools(): Tool[] {
    if (!this.#selection.modelLoads) return [];
    const catalogue = () => this.state.catalogue;
    const load = loadSkillTool(catalogue, (skill, { id }) => this.#loadForModel(skill, id));
    return [load, searchSkillsTool(catalogue)];
  }

  #offered(): Tool[] {
    const { state } = this;
    const minimal = this.#isSmall || state.constrained === true;
    const tools = [...this.#loadingTools, ...state.toolbox.offered({ minimal })];
    // A skill's own `delegate` tool overrides the built-in one.
    if (!this.#delegateTool || tools.some(({ name }) => name === DELEGATE)) return tools;
    return mayNeedDelegation(state, minimal) ? [...tools, this.#delegateTool] : tools;
  }

  #toolRunner(): ToolRunner {
    const { state, signal, emit } = this;
    return new ToolRunner({
      find: (name) =>
        this.#loadingTools.find((tool) => tool.name === name) ?? state.toolbox.find(name) ??
          (name === DELEGATE ? this.#delegateTool : undefined),
      offered: () => this.#offered(),
      rejectionOf: ({ name }, args) =>
        state.constrained && name === "write_file" ? blindWrite(args, state) : undefined,
      acceptsImages: () => this.#acceptsImages,
      registry: state.catalogue.registry,
      model: this.meter.modelFor("tool"),
      clock: state.clock,
      signal,
      emit,
      addMessage: (message) => state.history.add(message, emit),
    });
  }

  async #loadForModel(skill: Skill, callId = newCallId()): Promise<string> {
    if (!skill.forks || !this.#delegateTool) return await this.#load(skill, "model");
    const invoked: Invocation = { skills: [skill], by: "model", arguments: this.#arguments };
    const answer = reportOf(await this.delegate(this.prompt, invoked, callId));
    return `The skill ${skill.name} did the task by itself, and reports:\n${answer}`;
  }

  /** The text to give the model, which is "" if it has the skill already. */
  async #load(skill: Skill, by: LoadedBy): Promise<string> {
    const { state: { history }, signal, emit } = this;
    const { footer } = this.#environment;
    const text = await history.skills.load(skill, { by, arguments: this.#arguments, signal, emit, footer });
    this.#usedSkills.add(skill.name);
    return text &&
      [text, ...this.#environment.forSkill(skill).filter((told) => !history.includes(told))].join("\n\n");
  }
}

export function stoppedAt(limit: Limit, message: string, answer: string | null = null): Ending {
  return { outcome: "limit", limit, message, answer };
}
