/** Formats 1 and 5 stored a model's replies in order, but not what each answered. This works that out. */
import type { AgentEvent } from "../../../agent/events.ts";
import type { Ending } from "../../../agent/state.ts";
import { stoppedAt } from "../../../agent/turn.ts";
import { unflatten } from "../../../model/flat.ts";
import { withMarkupParsing } from "../../../model/markup/read.ts";
import { textOf } from "../../../model/message.ts";
import { type Model, ModelError, type ModelReply, type ModelRequest } from "../../../model/model.ts";
import type { Skill } from "../../../skill/skill.ts";
import { isRecord, parseJson, unfenced } from "../../../support/json.ts";
import type { RunningTask } from "../../solvers/solver.ts";
import { hashOf } from "../../trial/hash.ts";
import { StaleError } from "../../trial/trace.ts";
import { storedModel, takeFirst } from "../exchanges.ts";
import { namesIn, skillsNamed } from "../inputs.ts";
import type { Recorder } from "../recorder.ts";
import type { ModelTraffic } from "./older_formats.ts";

const DEFAULT_MAX_STEPS = 20;

type Exchange = ModelTraffic["model"][number];

export class StoredReplies {
  /** What the loop did with the replies that have been read. */
  readonly events: AgentEvent[] = [];
  readonly left: Exchange[];
  readonly model: Model;
  /** The model chose its calls by writing JSON. */
  isSmall: boolean;
  /** How many replies were empty, or had their calls printed as text. */
  badReplies = 0;
  /** The thread of the main conversation's last step, unless a summary has replaced its start since. */
  #thread?: string;

  constructor(readonly old: ModelTraffic, readonly task: RunningTask, recorder: Recorder) {
    this.left = [...old.model];
    this.isSmall = task.settings.select !== "tools" && (old.profile?.toolCalls ?? "native") !== "native";
    // Format 1 holds replies as the server sent them, with calls that the model printed as text.
    this.model = recorder.watchModel(withMarkupParsing(storedModel((request) => this.#take(request))));
  }

  get hasMore(): boolean {
    return this.left.some(({ reply }) => reply);
  }

  /** A tool's request finds its reply by its prompt, since tools ran side by side. Any other takes the next. */
  #take({ messages }: ModelRequest): ModelReply {
    const { hide, restore } = this.task.workspace.scrubber;
    const prompt = messages.find(({ role }) => role === "user");
    const thread = prompt && hashOf(hide(textOf(prompt))).slice(0, 6);
    const { reply, error } = takeFirst(this.left, (next) => next.thread === thread) ?? this.left.shift() ??
      {};
    if (reply) return { ...reply, message: unflatten(restore(reply.message)) };
    throw error
      ? new ModelError(error.kind as ModelError["kind"], error.message)
      : new StaleError("no reply is left");
  }

  /** Whether the reply just read answered a question on the side, such as the request for a summary. */
  isAside({ thread }: Exchange, isText: boolean): boolean {
    const isAlone = this.#thread !== undefined && this.#thread !== thread &&
      !this.left.some((later) => later.thread === thread);
    // A case of one turn has one answer. Otherwise, an aside is known by having a first prompt of its own.
    const isAside = isText && this.hasMore &&
      (this.task.testCase.turns.length === 1 || (isAlone && !this.isSmall));
    this.#thread = isAside ? undefined : thread;
    return isAside;
  }

  /** The name that a reply gives, if it answers the question of which skill to use. */
  pickIn(exchange?: Exchange): string | undefined {
    const text = unfenced(exchange?.reply?.message.content ?? "");
    const value = parseJson(text);
    if (isRecord(value)) return typeof value.skill === "string" ? value.skill : undefined;
    return text === "none" || this.task.catalogue.registry.find(text)?.name === text ? text : undefined;
  }

  /** The router's choices were not stored, but the skills that were loaded were. Today's router tells in which turn. */
  async routersChoice(prompt: string): Promise<Skill | undefined> {
    const { catalogue: { router }, testCase: { turns }, signal } = this.task;
    const known = [
      ...this.events.flatMap((event) => event.type === "skill_loaded" ? event.skill : []),
      ...this.left.map((exchange) => this.pickIn(exchange)),
    ];
    const loaded = skillsNamed(namesIn(this.old.inputs, "instructions"), this.task);
    const pending = loaded.filter(({ name }) => !known.includes(name));
    const prompts = [prompt, ...turns.slice(this.events.filter(({ type }) => type === "start").length)];
    const [now, ...later] = await Promise.all(prompts.map((text) => router.choose(text, signal)));
    if (now && pending.includes(now)) return now;
    const isDependency = ({ name }: Skill): boolean =>
      loaded.some((skill) => skill.requiresSkills.includes(name));
    return pending.find((skill) => !later.includes(skill) && !isDependency(skill));
  }

  /** How a turn ended whose replies ran out after this many steps. */
  endingWithNoAnswer(steps: number): Ending {
    const { old, task: { settings: { maxSteps = DEFAULT_MAX_STEPS, maxTokens } } } = this;
    const message = "The recorded run ended with no answer.";
    if (old.timed_out) return stoppedAt("time", old.timed_out);
    if (old.failed) return { outcome: "error", answer: null, error_kind: "bad_reply", message };
    if (old.selection_only) return { outcome: "aborted", answer: null };
    return stoppedAt(steps >= maxSteps ? "steps" : maxTokens ? "tokens" : "context", message);
  }
}
