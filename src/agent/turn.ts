import { runsLocally } from "../model/config.ts";
import { callsOf, type Message, textMessage, textOf } from "../model/message.ts";
import { ModelError, type ModelErrorKind, type ModelProfile, type ModelReply } from "../model/model.ts";
import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import { counted, estimateTokens } from "../support/numbers.ts";
import { option } from "../support/options.ts";
import { DELEGATE } from "../tools/builtin/names.ts";
import type { Tool } from "../tools/tool.ts";
import { tokensOf } from "./compaction.ts";
import { Context } from "./context.ts";
import { ContextWindow } from "./context_window.ts";
import { Delegation } from "./delegation.ts";
import type { EventListener, Limit, LoadedBy } from "./events.ts";
import { Meter } from "./meter.ts";
import { type Selection, selectSkills } from "./selection.ts";
import { loadSkillTool, searchSkillsTool } from "./skill_tools.ts";
import type { ConversationState, Ending, Invocation } from "./state.ts";
import { nativeStep } from "./step.ts";
import { ToolRunner } from "./tool_runner.ts";
import { objectionTo } from "./small/chosen_call.ts";
import { constrainedStep } from "./small/step.ts";

const DEFAULT_MAX_STEPS = 20;
const MAX_STUCK_REPLIES = 2;
const MAX_OVERFLOWS = 3;
/** After this many printed calls or empty replies, a local model gets constrained calls. */
const MAX_BAD_REPLIES = 2;
/** Small models can ramble until the window is full. */
const SMALL_MODEL_OUTPUT_TOKENS = 2048;

/** Servers word the refusal of a picture in many ways. */
const MAY_REFUSE_IMAGES: ModelErrorKind[] = ["bad_request", "unknown_model", "server"];

/** One prompt, from the choice of skills to the answer or a limit. Failures and aborts are thrown. */
export class Turn {
  readonly meter: Meter;
  /** Absent where the turn may not delegate. */
  readonly delegation?: Delegation;
  #profile!: ModelProfile;
  #context!: Context;
  #selection!: Selection;
  #arguments = "";
  #task?: Message;
  readonly #used = new Set<string>();
  readonly #skillTools: Tool[];

  constructor(
    private readonly state: ConversationState,
    private readonly prompt: string,
    private readonly signal: AbortSignal,
    private readonly emit: EventListener,
    parent?: Turn,
  ) {
    this.meter = new Meter(state.model, emit, parent?.meter.spent);
    const catalogue = (): Catalogue => state.catalogue;
    this.#skillTools = [
      loadSkillTool(catalogue, async (skill, { id }) => {
        if (!skill.forks || !this.delegation) return await this.#load(skill, "model");
        const answer = await this.delegation.report(prompt, {
          skills: [skill],
          by: "model",
          arguments: this.#arguments,
        }, id);
        return `The skill ${skill.name} did the task by itself, and reports:\n${answer}`;
      }),
      searchSkillsTool(catalogue),
    ];
    if (!state.delegates) return;
    this.delegation = new Delegation(state, emit, async (state, task, invoked, emit) => {
      const turn = new Turn(state, task, signal, emit, this);
      await turn.prepare();
      return await turn.run(invoked);
    });
  }

  /** Readies the tools, and brings the history up to date with the model and the skills. */
  async prepare(): Promise<void> {
    const { state, signal, emit } = this;
    this.#profile = await state.model.profile(signal);
    state.history.window ??= new ContextWindow(this.#profile.contextWindow ?? Infinity);
    state.constrained ??= state.select !== "tools" && this.#profile.toolCalls !== "native";
    state.surroundings ??= state.toolbox.surroundings();
    this.#context = new Context(state.surroundings, this.#profile.toolCalls !== "native");
    if (!this.#sees) state.history.dropImages();
    await state.toolbox.prepare(signal);
    await state.history.refreshSkills({ signal, emit, footer: (skill) => this.#context.folderOf(skill) });
  }

  async run(invoked: Invocation, typed?: string): Promise<Ending> {
    const { state, prompt, delegation } = this;
    this.#arguments = invoked.arguments;
    state.toolbox.notePrompt(prompt, typed);
    try {
      if (delegation && invoked.skills.some(({ forks }) => forks)) {
        return await delegation.handOver(prompt, invoked);
      }
      const instructions: string[] = [];
      for (const skill of invoked.skills) instructions.push(await this.#load(skill, invoked.by));
      await this.#select();
      const { picked } = this.#selection;
      if (delegation && picked?.skill.forks) {
        return await delegation.handOver(prompt, { ...invoked, skills: [picked.skill], by: picked.by });
      }
      await this.#begin(instructions);
      return await this.#loop();
    } finally {
      const skills = this.#used.size > 0 ? [...this.#used] : state.previous?.skills ?? [];
      state.previous = { prompt, skills };
    }
  }

  get #sees(): boolean {
    return this.#profile.sees ?? !this.state.blind;
  }

  /** It and `#begin` run again if `auto` changes its mode. */
  async #select(): Promise<void> {
    const { state, prompt, signal, emit } = this;
    const { catalogue, history, previous } = state;
    this.#selection = await selectSkills({
      mode: state.select,
      listing: state.listing,
      catalogue,
      history,
      model: this.meter.modelFor("select"),
      small: state.constrained === true,
      context: this.#context.forSystem,
      prompt,
      previous: previous &&
        { ...previous, skills: previous.skills.flatMap((name) => catalogue.registry.find(name) ?? []) },
      alreadyChosen: this.#used.size > 0,
      signal,
      emit,
    });
  }

  /** Puts the task in the history. */
  async #begin(instructions: string[] = []): Promise<void> {
    const { picked, note } = this.#selection;
    if (picked) instructions.push(await this.#load(picked.skill, picked.by));
    this.#task = textMessage("user", note, ...instructions, this.prompt);
    this.state.history.add(this.#task, this.emit);
  }

  async #loop(): Promise<Ending> {
    const { steps: maxSteps = DEFAULT_MAX_STEPS, tokens: maxTokens = Infinity } = this.state.limits;
    const { history } = this.state;
    const tools = this.#toolRunner();
    let emptyReplies = 0;
    while (true) {
      if (this.meter.spent.steps >= maxSteps) {
        return limit(
          "steps",
          `No answer after ${counted(maxSteps, "step")}. Raise ${option("limits.steps")}.`,
        );
      }
      if (this.meter.tokens >= maxTokens) {
        return limit("tokens", `No answer within ${maxTokens} tokens. Raise ${option("limits.tokens")}.`);
      }
      if (tools.stuckReplies >= MAX_STUCK_REPLIES) {
        return limit(
          "loop",
          "The model kept repeating the same tool call. Reword the task, or use a stronger model.",
        );
      }
      const reply = await this.#nextReply(tools);
      if (!reply) {
        return limit(
          "context",
          "The task and its skills do not fit the model's context window. Shorten them, use a model with a " +
            `larger window, or raise ${option("config.contextWindow")}.`,
        );
      }
      this.meter.spent.steps++;
      const { message, finishReason } = reply;
      if (finishReason === "content_filter") {
        throw new ModelError(
          "bad_reply",
          "The provider's content filter stopped the reply. Reword the task.",
        );
      }
      const [answer, calls] = [textOf(message), callsOf(message)];
      const empty = calls.length === 0 && answer.trim() === "";
      if (!empty) history.add(message, this.emit);
      if (calls.length > 0) await tools.run(calls, finishReason === "length");
      else if (finishReason === "length") {
        return { ...limit("output", "The reply was cut at the model's output limit. Ask for less."), answer };
      } else if (!empty) return { answer };
      else if (++emptyReplies > MAX_BAD_REPLIES) {
        throw new ModelError(
          "bad_reply",
          `The model keeps replying with nothing. Try ${option("select", "preselect")}, or another model.`,
        );
      }
      const local = runsLocally(this.state.model.provider);
      if ((empty || reply.printedCalls) && ++this.state.badReplies >= MAX_BAD_REPLIES && local) {
        await this.#constrain("keeps failing at");
      }
    }
  }

  /** `undefined` when the request cannot be made to fit the window. */
  async #nextReply(runner: ToolRunner): Promise<ModelReply | undefined> {
    const { state, signal, emit } = this;
    const { history } = state;
    const window = history.window!;
    for (let overflows = 0; overflows < MAX_OVERFLOWS;) {
      const system = textMessage("system", this.#selection.system);
      const tools = this.#offered().map(({ name, description, parameters }) => ({
        name,
        description,
        parameters,
      }));
      const summariser = this.meter.modelFor("summary");
      if (!await history.fit({ task: this.#task!, system, tools, summariser, signal, emit })) break;
      const estimated = tokensOf([system, ...history.messages], tools);
      try {
        const reply = await (state.constrained ? constrainedStep : nativeStep)({
          model: this.meter.modelFor("step"),
          system,
          history,
          tools,
          draft: runner.draft,
          isRepeat: (call) => runner.isRepeat(call),
          maxOutputTokens: this.#profile.toolCalls === "native" ? undefined : SMALL_MODEL_OUTPUT_TOKENS,
          signal,
          onText: (text) => emit({ type: "text", text }),
        });
        window.calibrate(estimated, reply.usage.input_tokens);
        return reply;
      } catch (error) {
        const kind = error instanceof ModelError && error.kind;
        if (kind === "context_overflow") {
          overflows++;
          window.overflowed(estimated);
        } else if (
          kind && MAY_REFUSE_IMAGES.includes(kind) && this.#profile.sees === undefined && history.dropImages()
        ) {
          state.blind = true;
          emit({
            type: "notice",
            message: "The provider refused a request with a picture, so pictures are left out.",
          });
        } else if (kind !== "no_tools" || !await this.#constrain("lacks")) throw error;
      }
    }
    return undefined;
  }

  /** Whether it could switch: `--select tools` asks for the provider's own tool calls. */
  async #constrain(why: "lacks" | "keeps failing at"): Promise<boolean> {
    const { state } = this;
    if (state.constrained || state.select === "tools") return false;
    state.constrained = true;
    this.emit({
      type: "notice",
      message: `The model ${why} tool calls, so they are now constrained by a schema.`,
    });
    if (state.select !== "auto") return true;
    await this.#select();
    await this.#begin();
    return true;
  }

  #offered(): Tool[] {
    const { state, delegation } = this;
    const minimal = this.#profile.toolCalls !== "native" || state.constrained === true;
    const tools = [
      ...this.#selection.modelLoads ? this.#skillTools : [],
      ...state.toolbox.offered({ minimal }),
    ];
    // A skill's own tool of that name takes its place.
    const delegates = delegation?.isWorthOffering(minimal) && !tools.some(({ name }) => name === DELEGATE);
    return delegates ? [...tools, delegation!.tool] : tools;
  }

  #toolRunner(): ToolRunner {
    const { state, signal, emit } = this;
    return new ToolRunner({
      // Where a skill is picked for the model, that pick is final.
      find: (name) =>
        this.#skillTools.find((tool) => this.#selection.modelLoads && tool.name === name) ??
          state.toolbox.find(name) ?? (name === DELEGATE ? this.delegation?.tool : undefined),
      objectionTo: (args, tool) =>
        state.constrained ? objectionTo(args, tool, state.history.messages) : undefined,
      sees: () => this.#sees,
      offered: () => this.#offered(),
      skillNamed: (name) => state.catalogue.registry.find(name)?.name,
      context: {
        signal,
        model: this.meter.modelFor("tool"),
        onSkillFileRead: (skill, file, text) =>
          emit({ type: "skill_file_read", skill: skill.name, file, tokens: estimateTokens(text) }),
      },
      emit,
      addMessage: (message) => state.history.add(message, emit),
    });
  }

  async #load(skill: Skill, by: LoadedBy): Promise<string> {
    const { state: { history }, signal, emit } = this;
    const footer = (skill: Skill): string | undefined => this.#context.folderOf(skill);
    const text = await history.skills.load(skill, { by, arguments: this.#arguments, signal, emit, footer });
    this.#used.add(skill.name);
    return text &&
      [text, ...this.#context.forSkill(skill).filter((told) => !history.includes(told))].join("\n\n");
  }
}

function limit(limit: Limit, message: string): { limit: Limit; message: string } {
  return { limit, message };
}
