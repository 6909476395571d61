import { flatten } from "../../model/flat.ts";
import { type Model, ModelError } from "../../model/model.ts";
import type { Router } from "../../routing/router.ts";
import { type Channel, type JudgeReply, liveChannel } from "../channel.ts";
import { toSeconds } from "../evaluators/budget.ts";
import type { Question } from "../evaluators/evaluator.ts";
import type { Scrubber } from "../scrub.ts";
import type { Trace } from "../trace.ts";
import type { Harness, Trial } from "../trial.ts";
import { givenDependencies, skillDependencies } from "./dependencies.ts";
import { recordingFetch } from "./http.ts";
import { questionKey, threadOf } from "./keys.ts";
import { type ModelExchange, type Tape, TAPE_VERSION } from "./tape.ts";

/** A live channel that writes down what passes through it. */
export class Recorder implements Channel {
  readonly model: Model;
  readonly router: Router;
  readonly tools: Channel["tools"];
  readonly timeoutSeconds?: number;
  readonly onEvent: Channel["onEvent"];
  readonly #live: Channel;
  readonly #tape: Tape;

  constructor(
    private readonly trial: Trial,
    private readonly harness: Harness,
    private readonly scrubber: Scrubber,
  ) {
    const live = this.#live = liveChannel(harness, trial);
    this.#tape = {
      version: TAPE_VERSION,
      prompts: scrubber.hide(trial.testCase.turns),
      depends_on: givenDependencies(trial, harness.settings),
      env: [],
      profile: undefined,
      rankings: [],
      model: [],
      http: [],
      judge: {},
      duration_ms: 0,
      disclosure: { catalogue: 0, instructions: 0, files: 0 },
    };
    this.model = this.#recordModel(live.model);
    this.router = harness.settings.embedder ? this.#recordRouter(live.router) : live.router;
    this.tools = { ...live.tools, wrapFetch: (send) => recordingFetch(send, this.#tape.http, scrubber) };
    this.timeoutSeconds = live.timeoutSeconds;
    this.onEvent = live.onEvent;
  }

  tape(): Tape {
    return this.#tape;
  }

  async judge(question: Question, signal: AbortSignal): Promise<JudgeReply> {
    const { judge } = this.#tape;
    return judge[questionKey(this.harness, question)] ??= {
      rubric: question.rubric,
      ...await this.#live.judge(question, signal),
    };
  }

  settle(trace: Trace): Trace {
    const { trial, harness: { settings } } = this;
    const tape = this.#tape;
    const declared = trace.loaded.flatMap(({ skill }) => trial.catalogue.registry.get(skill).env);
    Object.assign(tape.depends_on, skillDependencies(trial, trace, settings.embedder !== undefined));
    tape.env = this.scrubber.secretNames.filter((name) => declared.includes(name));
    tape.duration_ms = this.#steadyDuration(trace.durationMs);
    tape.disclosure = trace.disclosure;
    if (trace.limit?.kind === "time") tape.timed_out = trace.limit.message;
    if (trace.fault) tape.failed = true;
    return { ...trace, durationMs: tape.duration_ms };
  }

  /** Whole seconds keep noise out of diffs. Rounding up changes no verdict, unless a limit has a fraction. */
  #steadyDuration(durationMs: number): number {
    const needsPrecision = this.trial.testCase.checks.some(({ evaluator, args }) =>
      evaluator === "MaxDuration" && !Number.isInteger(toSeconds(args.seconds as number | string))
    );
    return needsPrecision ? durationMs : Math.ceil(durationMs / 1000) * 1000;
  }

  #recordModel(model: Model): Model {
    const { scrubber } = this;
    return {
      provider: model.provider,
      name: model.name,
      profile: async (signal) => this.#tape.profile = await model.profile(signal),
      complete: async (request, options) => {
        const exchange: ModelExchange = { thread: threadOf(request, scrubber) };
        this.#tape.model.push(exchange);
        try {
          const reply = await model.complete(request, options);
          // Only the provider has a use for the reasoning and signatures, which are large and opaque.
          const { reasoning: _, parts: __, ...message } = flatten(reply.message);
          exchange.reply = scrubber.hide({ ...reply, message });
          return reply;
        } catch (error) {
          if (error instanceof ModelError) {
            exchange.error = { kind: error.kind, message: scrubber.hide(error.message) };
          }
          throw error;
        }
      },
    };
  }

  /** A ranking is a few names, where the vectors behind it would be megabytes. */
  #recordRouter(router: Router): Router {
    const { rankings } = this.#tape;
    return {
      async search(query, limit, signal) {
        const matches = await router.search(query, limit, signal);
        rankings.push(matches.map(({ skill }) => skill.name));
        return matches;
      },
      async choose(query, signal, confidence) {
        const skill = await router.choose(query, signal, confidence);
        rankings.push(skill ? [skill.name] : []);
        return skill;
      },
    };
  }
}
