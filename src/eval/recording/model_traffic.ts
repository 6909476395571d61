/**
 * Migrates a trial that formats 1 and 5 stored as the model's replies. The replies give its calls and its answer, and
 * running those calls gives the rest. No result was stored to compare with, so any edit to what it read makes it stale.
 */
import { openToolbox } from "../../agent/agent.ts";
import type { AgentEvent, DoneEvent, EventListener, LoadedBy } from "../../agent/events.ts";
import { LoadedSkills } from "../../agent/loaded_skills.ts";
import { Meter } from "../../agent/meter.ts";
import { modeOf } from "../../agent/selection.ts";
import { invocableSkill, loadSkillTool, searchSkillsTool } from "../../agent/skill_tools.ts";
import { choiceIn, doubtfulArguments, justMade, parseCall } from "../../agent/small/chosen_call.ts";
import { ToolRunner } from "../../agent/tool_runner.ts";
import { runsLocally } from "../../model/config.ts";
import { unflatten } from "../../model/flat.ts";
import { readingMarkup } from "../../model/markup/read.ts";
import { type CallPart, callsOf, type Message, textMessage, textOf } from "../../model/message.ts";
import {
  type Model,
  ModelError,
  type ModelErrorKind,
  type ModelReply,
  type ModelRequest,
  NO_USAGE,
} from "../../model/model.ts";
import { linksOut } from "../../skill/files.ts";
import type { Skill } from "../../skill/skill.ts";
import { isRecord, parseJson, unfenced } from "../../support/json.ts";
import { MASK, placeholder } from "../../support/masker.ts";
import { DELEGATE, RESERVED_NAMES } from "../../tools/builtin/names.ts";
import type { Tool, Toolbox } from "../../tools/tool.ts";
import type { BackgroundFailure } from "../solvers/beyond_events.ts";
import { toolOptionsFor, traceOfLoop } from "../solvers/loop.ts";
import type { Task } from "../solvers/solver.ts";
import { hashOf } from "../trial/hash.ts";
import type { HttpExchange, Inputs, TrialRecord } from "../trial/record.ts";
import { withMasked } from "../trial/scrubber.ts";
import { EVIDENCE, saidIn, StaleError } from "../trial/trace.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { replayingFetch, replayingMcp, takeFirst, takeSameRequest } from "./exchanges.ts";
import {
  changedInputs,
  describeChanges,
  fileInput,
  givenInputs,
  instructionsInput,
  loopInputs,
  parseCode,
  skillsNamed,
  skillsOffered,
} from "./inputs.ts";
import type { ModelTraffic } from "./older_formats.ts";
import { Recorder } from "./recorder.ts";
import { recordedVariables } from "./rerun.ts";

/** As the loop of those releases had them. */
const [DEFAULT_MAX_STEPS, MAX_STUCK_REPLIES] = [20, 2];

type Ending = Pick<DoneEvent, "outcome" | "answer" | "limit" | "message" | "error_kind">;

export async function migrateModelTraffic(
  old: ModelTraffic,
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
  toolTimeoutMs?: number,
): Promise<TrialRecord> {
  const { scrubber } = workspace;
  const { registry } = task.catalogue;
  requireSame(old.inputs, await inputsNow(old, task, signal), task);
  const recorder = new Recorder(task, workspace);
  const failures: BackgroundFailure[] = [];
  const env = Object.fromEntries(old.env.map((name) => [name, placeholder(name)]));
  const http = old.http.map((exchange) => ({ ...exchange, request: recorder.normalize(exchange.request) }));
  const toolbox = recorder.watchToolbox(openToolbox(
    () => registry,
    toolOptionsFor(task, workspace, failures, {
      ...recorder.toolOptions,
      fetch: replayingFetch(http, recorder, takeNearestRequest),
      mcp: old.mcp && replayingMcp(old.mcp, workspace, recorder),
      env: recordedVariables(env, task, workspace),
      toolTimeoutMs,
    }),
  ));
  const reader = new ReplyReader(old, task, workspace, recorder, signal);
  try {
    await toolbox.prepare(signal);
    toolbox.surroundings!();
    await reader.readTurns(toolbox);
  } finally {
    await toolbox.close();
  }
  if (recorder.misses[0] && !old.timed_out) throw new StaleError(`${recorder.misses[0]} was not recorded`);

  const { duration_ms, disclosure, verdicts, timeout, profile } = old;
  const ran = traceOfLoop(reader.events, task, workspace, failures, old.mcp?.tools);
  const observed = old.selection_only ? ["catalogue", "selection"] as const : EVIDENCE;
  // These formats masked declared variables, keys in URLs and a server's secrets, and kept no note of it.
  const variables = [...registry.skills.flatMap((skill) => skill.env), ...task.settings.grants.env ?? []];
  const masks = old.mcp ? [MASK] : [`=${MASK}`, ...variables.map(placeholder)];
  const isMasked = saidIn(ran).some((text) => masks.some((mask) => scrubber.hide(text).includes(mask)));
  const trace = withMasked(
    { ...ran, observed: [...observed], duration_ms, disclosure },
    isMasked ? ["answer"] : [],
  );
  const effects = { ...recorder.effects(trace), env, profile };
  const inputs = await loopInputs(task, trace, effects, signal);
  if (old.inputs.searches && inputs.searches) {
    requireSame({ searches: old.inputs.searches }, { searches: inputs.searches }, task);
  }
  return { inputs, trace, effects, verdicts, timeout };
}

function requireSame(then: Inputs, now: Inputs, task: Task): void {
  const changed = changedInputs(then, now).filter((code) =>
    code in now || !["catalogue", "searches"].includes(code)
  );
  if (changed.length > 0) throw new StaleError(describeChanges(changed, then, now, task));
}

/** The stored inputs, hashed as those formats did, and any further skill that the model would be shown today. */
async function inputsNow(old: ModelTraffic, task: Task, signal: AbortSignal): Promise<Inputs> {
  const inputs = givenInputs(task);
  const describe = ({ name, description, whenToUse }: Skill): void => {
    inputs[`description:${name}`] = hashOf([description, whenToUse]);
  };
  for (const { kind, skill: name, path } of Object.keys(old.inputs).map(parseCode)) {
    const skill = task.catalogue.registry.find(name);
    if (!skill) continue;
    if (kind === "description") describe(skill);
    if (kind === "file") {
      Object.assign(
        inputs,
        fileInput(skill, path, task, old.version > 1 && linksOut(skill.folder).includes(path)),
      );
    }
    if (kind !== "instructions") continue;
    Object.assign(inputs, instructionsInput(skill));
    const { forks, allowedTools } = skill;
    if (old.version > 1 && (forks || allowedTools)) inputs[`loading:${name}`] = hashOf([forks, allowedTools]);
  }
  if (task.settings.embedder) {
    task.catalogue.registry.skills.forEach(describe);
    return inputs;
  }
  // Format 1 showed a small model only the router's best, and a sure choice of the router showed it nothing.
  const isRouted = old.disclosure.catalogue === 0 ||
    (old.version === 1 && old.profile?.toolCalls !== "native");
  const asRun = isRouted ? { ...task, settings: { ...task.settings, select: "router" as const } } : task;
  // Format 1 listed as few skills as fit an unknown window.
  const profile = old.version > 1 ? old.profile : undefined;
  const { offers } = await skillsOffered(asRun, { profile }, signal);
  if (old.profile) offers.flatMap(({ shown, routed }) => [...shown, ...routed]).forEach(describe);
  return inputs;
}

/** These formats kept no clock, and a tool may put today's date in its URL, so the nearest request will do. */
function takeNearestRequest(left: HttpExchange[], asked: HttpExchange): HttpExchange | undefined {
  const takeAlike = (simplify: (request: string) => string): HttpExchange | undefined =>
    takeFirst(left, ({ request }) => simplify(request) === simplify(asked.request));
  return takeSameRequest(left, asked) ??
    takeAlike((request) => request.replace(/\{\w+\}|[\d:-]+/g, "")) ??
    takeAlike((request) => request.split("?")[0]!);
}

/** One conversation: the main one, or that of a delegated task. */
interface Scope {
  toolbox: Toolbox;
  skills: LoadedSkills;
  messages: Message[];
  emit: EventListener;
  isDelegated: boolean;
}

/** Goes through the stored replies, runs the calls that they hold, and gives the events that the loop gave then. */
class ReplyReader {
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
      objectionTo: () => undefined,
      sees: () => old.profile?.sees ?? true,
      skillNamed: (name) => registry.find(name)?.name,
      context: {
        signal,
        model: meter.modelFor("tool"),
        onSkillFileRead: (skill, file) =>
          emit({ type: "skill_file_read", skill: skill.name, file, tokens: 0 }),
      },
      emit,
      addMessage: (message) => messages.push(message),
    });

    // A small model first chose a call or to answer, and was then asked for the answer, at most twice.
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
