import type { SmallModelProtocol } from "../../agent/small/protocol.ts";
import { unflatten } from "../../model/flat.ts";
import { readingMarkup } from "../../model/markup/read.ts";
import {
  type Model,
  ModelError,
  type ModelErrorKind,
  type ModelReply,
  type ModelRequest,
} from "../../model/model.ts";
import type { Router } from "../../routing/router.ts";
import type { Skill } from "../../skill/skill.ts";
import { type Channel, type JudgeReply, liveJudge } from "../channel.ts";
import { type Question, quote } from "../evaluators/evaluator.ts";
import { parseRuling } from "../evaluators/judge.ts";
import { type Scrubber, standIn } from "../scrub.ts";
import type { Trace } from "../trace.ts";
import type { Harness, Trial } from "../trial.ts";
import { describeChanges, givenDependencies, skillDependencies, stale } from "./dependencies.ts";
import { replayingFetch } from "./http.ts";
import { questionKey, threadOf } from "./keys.ts";
import type { ModelExchange, Tape } from "./tape.ts";
import { VERSION_1_PROTOCOL } from "./version_1.ts";

/** A channel that answers from a tape. The loop, the tools and the evaluators are the real ones. */
export class Replayer implements Channel {
  readonly model: Model;
  readonly router: Router;
  readonly tools: Channel["tools"];
  readonly protocol?: SmallModelProtocol;
  readonly #unplayed: ModelExchange[];
  readonly #verdicts: Tape["judge"] = {};
  /** How the run left the recorded path. */
  #strayed?: string;

  constructor(
    private readonly recorded: Tape,
    private readonly trial: Trial,
    private readonly harness: Harness,
    private readonly scrubber: Scrubber,
  ) {
    const { settings, tools } = harness;
    this.#unplayed = [...recorded.model];
    if (recorded.version === 1) this.protocol = VERSION_1_PROTOCOL;
    // Version 1 holds replies as the server sent them, printed calls included.
    this.model = readingMarkup({
      provider: settings.provider!,
      name: settings.model!,
      profile: () => Promise.resolve(recorded.profile ?? { toolCalls: "native" }),
      complete: (request) => Promise.resolve().then(() => this.#nextReply(request)),
    });
    this.router = settings.embedder ? this.#replayRouter() : trial.catalogue.router;
    // Skills find set what was set then, and nothing else, but never get a real value.
    const env = { ...tools.env };
    for (const name of scrubber.secretNames) delete env[name];
    for (const name of recorded.env) env[name] = standIn(name);
    const onMiss = (request: string): void => void (this.#strayed ??= `${request} was not recorded`);
    this.tools = { env, fetch: replayingFetch(recorded.http, scrubber, onMiss) };
  }

  get failed(): boolean {
    return this.recorded.failed === true;
  }

  /** The tape, with the verdicts that the present checks asked for. */
  tape(): Tape {
    return { ...this.recorded, judge: this.#verdicts };
  }

  /** While recording, a new rubric costs one call of the judge and none of the agent. */
  async judge(question: Question, signal: AbortSignal): Promise<JudgeReply> {
    const key = questionKey(this.harness, question);
    const known = this.#verdicts[key] ?? this.recorded.judge[key];
    const canAsk = this.harness.modelNamed !== undefined;
    if (known && (!canAsk || parseRuling(known.text))) return this.#verdicts[key] = known;
    if (!canAsk) {
      throw stale(
        `the case ${this.trial.testCase.name} has no verdict of this judge on ${quote(question.rubric)}`,
      );
    }
    this.#verdicts[key] = { rubric: question.rubric, ...await liveJudge(this.harness)(question, signal) };
    return this.#verdicts[key];
  }

  settle(trace: Trace): Trace {
    const { recorded, trial, harness: { settings } } = this;
    const now = {
      ...givenDependencies(trial, settings),
      ...skillDependencies(trial, trace, settings.embedder !== undefined),
    };
    if (this.#unplayed.length > 0) this.#strayed ??= "it made fewer model calls than were recorded";
    const strayed = recorded.timed_out ? undefined : this.#strayed;
    const why = describeChanges(recorded.depends_on, now) ??
      (strayed && `the case ${trial.testCase.name} took another path, as ${strayed}`);
    if (why) return { ...trace, fault: stale(why) };
    const measured = { ...trace, durationMs: recorded.duration_ms, disclosure: recorded.disclosure };
    if (!recorded.timed_out) return measured;
    return {
      ...measured,
      answer: null,
      fault: undefined,
      limit: { kind: "time", message: recorded.timed_out },
    };
  }

  #nextReply(request: ModelRequest): ModelReply {
    const thread = threadOf(request, this.scrubber);
    // A prompt that holds the time of day finds no thread, and takes the next in line.
    const index = Math.max(0, this.#unplayed.findIndex((exchange) => exchange.thread === thread));
    const [{ reply, error } = {} as ModelExchange] = this.#unplayed.splice(index, 1);
    if (reply) return { ...reply, message: unflatten(this.scrubber.restore(reply.message)) };
    if (error) throw new ModelError(error.kind as ModelErrorKind, error.message);
    throw stale(this.#strayed ??= "it made more model calls than were recorded");
  }

  #replayRouter(): Router {
    const rankings = [...this.recorded.rankings];
    const next = (): Skill[] =>
      (rankings.shift() ?? []).flatMap((name) => this.trial.catalogue.registry.find(name) ?? []);
    return {
      search: () => Promise.resolve(next().map((skill) => ({ skill, score: 1, reasons: [] }))),
      choose: () => Promise.resolve(next()[0]),
    };
  }
}
