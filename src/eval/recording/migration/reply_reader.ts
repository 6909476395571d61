/** The agent loop of formats 1 and 5, reduced to what it did with the model's replies. It builds no prompt. */
import type { EventListener, LoadedBy } from "../../../agent/events.ts";
import { invocableSkills } from "../../../agent/listing.ts";
import { LoadedSkills } from "../../../agent/loaded_skills.ts";
import { Meter } from "../../../agent/meter.ts";
import { modeOf } from "../../../agent/selection.ts";
import { invocableSkill, loadSkillTool, searchSkillsTool } from "../../../agent/skill_tools.ts";
import type { Ending } from "../../../agent/state.ts";
import { ToolRunner } from "../../../agent/tool_runner.ts";
import { stoppedAt } from "../../../agent/turn.ts";
import { runsLocally } from "../../../model/config.ts";
import { type CallPart, callsOf, type Message, textMessage, textOf } from "../../../model/message.ts";
import { ModelError, type ModelReply, NO_USAGE } from "../../../model/model.ts";
import type { Skill } from "../../../skill/skill.ts";
import { isRecord, parseJson } from "../../../support/json.ts";
import { DELEGATE, RESERVED_NAMES } from "../../../tools/builtin/names.ts";
import type { Tool, Toolbox } from "../../../tools/tool.ts";
import { StaleError } from "../../trial/trace.ts";
import { namesIn } from "../inputs.ts";
import { choiceIn, inventedArguments, justMade, parseCall } from "./small_model_calls.ts";
import type { StoredReplies } from "./stored_replies.ts";

const MAX_STUCK_REPLIES = 2;
const MAX_BAD_REPLIES = 2;

type Choice = { skill: Skill; by: LoadedBy };
type Step = Pick<ModelReply, "finishReason" | "printedCalls"> & { text: string; calls: CallPart[] };

/** Runs the calls that the replies hold, and adds the events that the loop gave then to `replies.events`. */
export async function readTurns(replies: StoredReplies, toolbox: Toolbox): Promise<void> {
  const { old, task: { testCase, settings } } = replies;
  const emit: EventListener = (event) => void replies.events.push(event);
  const reader = new ConversationReader(replies, toolbox, emit);
  for (const prompt of old.version === 1 ? testCase.asWritten ?? testCase.turns : testCase.turns) {
    emit({ type: "start", conversation: "", provider: "", model: settings.model!, prompt });
    reader.meter.spent.steps = 0;
    const ending = await reader.readTurn(prompt).catch((error): Ending => {
      if (error instanceof StaleError) return replies.endingWithNoAnswer(reader.meter.spent.steps);
      if (!(error instanceof ModelError)) throw error;
      return { outcome: "error", answer: null, message: error.message, error_kind: error.kind };
    });
    emit({ type: "done", ...ending, skills_loaded: [], steps: 0, usage: NO_USAGE, duration_ms: 0 });
    if (ending.outcome !== "answered") break;
  }
  if (replies.hasMore && !old.timed_out) {
    throw new StaleError(`the replies of the case ${testCase.name} cannot be matched with its turns`);
  }
}

/** Reads the main conversation or, with a `parent`, that of a delegated task. */
class ConversationReader {
  readonly meter: Meter;
  readonly #skills: LoadedSkills;
  readonly #messages: Message[] = [];
  /** Format 1 had no delegation, aliases or polling, fewer tools, and no commands in a skill's instructions. */
  readonly #isFormat1: boolean;
  #prompt = "";

  constructor(
    private readonly replies: StoredReplies,
    private readonly toolbox: Toolbox,
    private readonly emit: EventListener,
    private readonly parent?: ConversationReader,
  ) {
    this.#isFormat1 = replies.old.version === 1;
    this.meter = new Meter(replies.model, emit, parent?.meter.spent);
    const forSkills = this.#isFormat1 ? { ...toolbox, find: () => undefined } : toolbox;
    this.#skills = new LoadedSkills(() => replies.task.catalogue.registry, forSkills);
  }

  get #mode(): ReturnType<typeof modeOf> {
    return modeOf({ mode: this.replies.task.settings.select, small: this.replies.isSmall });
  }

  get #delegates(): boolean {
    return !this.#isFormat1 && !this.parent;
  }

  async readTurn(prompt: string, given?: Choice): Promise<Ending> {
    this.#prompt = prompt;
    this.toolbox.notePrompt(prompt);
    const chosen = await this.#select(given);
    if (chosen?.skill.forks && this.#delegates) {
      const ending = await this.#delegate(prompt, chosen);
      this.emit({ type: "message", message: { role: "assistant", content: ending.answer ?? "" } });
      return ending;
    }
    this.#messages.push(textMessage("user", chosen && await this.#load(chosen), prompt));
    return await this.#readSteps();
  }

  /** The skill that was chosen for the model, by a question on the side or else by the router. */
  async #select(given?: Choice): Promise<Choice | undefined> {
    const { replies } = this;
    const { old, task: { catalogue } } = replies;
    const all = invocableSkills(catalogue).map(({ name }) => name);
    const shown = old.disclosure.catalogue > 0 ? namesIn(old.inputs, "description") : all;
    this.emit({ type: "skills_offered", select: this.#mode, skills: shown, tokens: 0 });
    if (given || this.#mode === "tools") return given;
    const pick = this.#mode === "preselect" ? replies.pickIn(replies.left[0]) : undefined;
    if (pick !== undefined) {
      await this.meter.modelFor("select").complete({ messages: [] });
      const skill = catalogue.registry.find(pick);
      if (!skill || shown.includes(skill.name)) return skill && { skill, by: "preselect" };
    }
    const skill = await replies.routersChoice(this.#prompt);
    return skill && { skill, by: "router" };
  }

  #load({ skill, by }: Choice): Promise<string> {
    const { signal } = this.replies.task;
    return this.#skills.load(skill, { by, arguments: this.#prompt, signal, emit: this.emit });
  }

  #delegate(prompt: string, chosen?: Choice): Promise<Ending> {
    const emit: EventListener = (event) => this.emit({ ...event, parent: DELEGATE });
    const reader = new ConversationReader(this.replies, this.toolbox.forDelegate(), emit, this);
    return reader.readTurn(prompt, chosen);
  }

  /** The tools that belong to the loop and not to the toolbox. */
  #loopTools(): Tool[] {
    const { catalogue } = this.replies.task;
    const report = async (task: string, skill: Skill | undefined, by: LoadedBy): Promise<string> => {
      const { answer, message } = await this.#delegate(task, skill && { skill, by });
      if (message) throw new Error(`The delegated task was stopped. ${message}`);
      return answer!;
    };
    const load = (skill: Skill): Promise<string> =>
      skill.forks && this.#delegates
        ? report(this.#prompt, skill, "model")
        : this.#load({ skill, by: "model" });
    const delegate: Tool = {
      name: DELEGATE,
      description: "",
      parameters: { type: "object", required: ["task"], additionalProperties: true },
      run: ({ task, skill_name }) =>
        report(`${task}`, skill_name ? invocableSkill(catalogue, `${skill_name}`) : undefined, "delegate"),
    };
    const skillTools = [loadSkillTool(() => catalogue, load), searchSkillsTool(() => catalogue)];
    return [...this.#mode === "tools" ? skillTools : [], ...this.#delegates ? [delegate] : []];
  }

  #offered(): Tool[] {
    return [...this.#loopTools(), ...this.toolbox.offered({ minimal: this.replies.isSmall })];
  }

  #find(name: string): Tool | undefined {
    const tool = this.toolbox.find(name) ?? this.#loopTools().find((tool) => tool.name === name);
    if (!tool || !this.#isFormat1) return tool;
    const calls = callsOf(this.#messages.findLast(({ role }) => role === "assistant")!);
    const existed = (tool.skill || RESERVED_NAMES.includes(name)) && calls.some((call) => call.name === name);
    // It also dropped an unknown argument.
    const parameters = { additionalProperties: true, ...tool.parameters };
    return existed ? { ...tool, polls: false, parameters } : undefined;
  }

  /** Runs the calls in each reply, up to the answer or a limit. */
  async #readSteps(): Promise<Ending> {
    const { replies, emit } = this;
    const { left, old, task: { catalogue, settings, workspace, signal } } = replies;
    const runner = new ToolRunner({
      find: (name) => this.#find(name),
      offered: () => this.#offered(),
      acceptsImages: () => old.profile?.sees ?? true,
      registry: catalogue.registry,
      model: this.meter.modelFor("tool"),
      signal,
      emit,
      addMessage: (message) => this.#messages.push(message),
    });
    while (runner.stuckReplies < MAX_STUCK_REPLIES) {
      // The loop went on after an error that is not the last exchange.
      while (left[0]?.error && left.length > 1) {
        if (left.shift()!.error!.kind === "no_tools") await this.#treatAsSmall();
      }
      const next = left[0]!;
      const step = replies.isSmall
        ? await this.#smallModelStep(runner.draft)
        : await this.#ask(this.#offered());
      const { text, calls, finishReason } = step;
      const isEmpty = calls.length === 0 && text.trim() === "";
      if (!this.parent && replies.isAside(next, calls.length === 0 && !isEmpty)) continue;
      this.meter.spent.steps++;
      if (finishReason === "content_filter") continue;
      emit({ type: "message", message: { role: "assistant", content: text } });
      this.#messages.push({ role: "assistant", parts: calls });
      if (calls.length > 0) {
        workspace.make();
        await runner.run(calls, finishReason === "length");
      } else if (finishReason === "length") {
        return stoppedAt("output", "The reply was cut at the model's output limit.", text);
      } else if (!isEmpty) return { outcome: "answered", answer: text };
      const keepsFailing = (isEmpty || step.printedCalls) && ++replies.badReplies >= MAX_BAD_REPLIES;
      if (keepsFailing && runsLocally(settings.provider!)) await this.#treatAsSmall();
    }
    return stoppedAt("loop", "The model kept repeating the same tool call.");
  }

  /** A model that lacked tool calls, or kept failing at them, was asked as a small model from then on. */
  async #treatAsSmall(): Promise<void> {
    const { select } = this.replies.task.settings;
    if (this.replies.isSmall || select === "tools") return;
    this.replies.isSmall = true;
    const chosen = select === "auto" && await this.#select();
    if (chosen) this.#messages.push(textMessage("user", await this.#load(chosen)));
  }

  async #ask(tools: Tool[] = []): Promise<Step> {
    const { message, ...reply } = await this.meter.modelFor("step").complete({ messages: [], tools });
    return { ...reply, text: textOf(message), calls: callsOf(message) };
  }

  /**
   * A small model that had tools first chose between a call and answering, and was then asked for its answer. Format 5
   * took a tool's `draft` as the answer, ran a call that came in its place, and asked for it as JSON as a last resort.
   */
  async #smallModelStep(draft?: string): Promise<Step> {
    const { left, old } = this.replies;
    const first = await this.#ask();
    const chosen = this.#asChoice(first);
    if (!chosen || chosen.calls.length > 0) return chosen ?? first;
    if (draft !== undefined && !this.#isFormat1) return { ...first, text: draft };
    // Nothing more was asked, so the model had no tools, and its answer only looks like a choice.
    if (left.length === 0 && !old.timed_out) return first;
    const second = await this.#ask();
    const again = this.#isFormat1 ? undefined : this.#asChoice(second);
    if (!again || again.calls.length > 0) return again ?? second;
    const third = await this.#ask();
    const value = parseJson(third.text);
    return { ...third, text: isRecord(value) ? `${value.reply ?? ""}` : "" };
  }

  /** Undefined if the text is no choice. There is no call if the model chose to answer, or repeated its last call. */
  #asChoice(step: Step): Step | undefined {
    const choice = choiceIn(step.text, this.#offered());
    if (choice === undefined) return undefined;
    const call = parseCall(choice, this.#messages);
    const tool = call && this.toolbox.find(call.name);
    const args = parseJson(call?.arguments ?? "");
    if (call && tool && isRecord(args) && !this.#isFormat1) {
      // Format 5 left out the arguments that nobody had mentioned.
      for (const name of inventedArguments(args, tool, this.#messages)) delete args[name];
      call.arguments = JSON.stringify(args);
    }
    const isNew = call && (tool || call.name === DELEGATE) && !justMade(call, this.#messages);
    return { ...step, text: "", calls: isNew ? [call] : [] };
  }
}
