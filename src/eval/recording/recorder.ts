/** Collects the effects of one trial of our own loop. It wraps the tools, so it does not depend on our prompts. */
import { isDeepStrictEqual } from "node:util";
import type { ImagePart } from "../../model/message.ts";
import { type Model, ModelError } from "../../model/model.ts";
import { messageOf } from "../../support/errors.ts";
import { placeholder } from "../../support/masker.ts";
import { cutResult } from "../../tools/call.ts";
import type { CallContext, Tool, Toolbox } from "../../tools/tool.ts";
import type { RunningTask } from "../solvers/solver.ts";
import { hashOf } from "../trial/hash.ts";
import type { CallStep, Effects, Step } from "../trial/record.ts";
import type { Call, Trace } from "../trial/trace.ts";
import { Exchanges } from "./exchanges.ts";
import { periodOf } from "./times.ts";

type Arguments = Record<string, unknown>;

export class Recorder {
  readonly steps: Step[] = [];
  readonly exchanges: Exchanges;
  instructionsHash?: string;
  #profile?: Effects["profile"];
  #delegated = 0;
  /** How many steps had been taken when the model was last asked. */
  #stepsShown = 0;

  constructor(readonly task: RunningTask) {
    this.exchanges = new Exchanges(task.workspace);
  }

  watchModel(model: Model): Model {
    return {
      ...model,
      profile: async (signal) => this.#profile = await model.profile(signal),
      complete: (request, options) => {
        this.#stepsShown = this.steps.length;
        return model.complete(request, options);
      },
    };
  }

  /** `task` is the number of the delegated task whose toolbox this is. */
  watchToolbox(toolbox: Toolbox, task?: number): Toolbox {
    const { masker, hidePaths } = this.task.workspace.scrubber;
    return {
      ...toolbox,
      notePrompt: (prompt, typed) => {
        this.steps.push({ task, prompt: masker.learn(prompt) });
        toolbox.notePrompt(prompt, typed);
      },
      surroundings: () => {
        const told = toolbox.surroundings();
        this.instructionsHash = told.instructions ? hashOf(hidePaths(told.instructions)) : undefined;
        return told;
      },
      activate: async (skill, signal) => {
        const problems = await toolbox.activate(skill, signal);
        const tools = toolbox.offered().filter((tool) => tool.skill === skill.name)
          .map(({ name, description, parameters }) => [name, description, parameters]);
        this.steps.push({ task, load: skill.name, tools_hash: tools.length > 0 ? hashOf(tools) : undefined });
        return problems;
      },
      find: (name) => {
        const tool = toolbox.find(name);
        return tool && { ...tool, run: (args, context) => this.#run(tool, args, context, task) };
      },
      forDelegate: () => this.watchToolbox(toolbox.forDelegate(), ++this.#delegated),
    };
  }

  /** The effects as they are stored. `trace` still holds the trial's secrets. */
  effects(trace: Trace): Effects {
    const { selectionOnly, catalogue: { registry }, workspace: { scrubber, env, startedAt } } = this.task;
    const traffic = this.exchanges.masked();
    // Only the selection is graded in such a trial, and steps that the model never saw cannot have changed it.
    const taken = selectionOnly ? this.steps.slice(0, this.#stepsShown) : this.steps;
    const steps = taken.map((step) => "tool" in step ? pointingAtCall(step, trace.calls) : step);
    const declared = trace.loaded.flatMap(({ skill }) => registry.get(skill).env);
    const variables = scrubber.secretNames.filter((name) => declared.includes(name)).map((name) => {
      // A value that the masker leaves in the results, such as "metric", is needed to get those results again.
      const isShown = JSON.stringify([traffic.http, scrubber.hide(trace.calls)]).includes(env[name]!);
      return [name, isShown ? env[name] : placeholder(name)];
    });
    return {
      steps: scrubber.hide(steps),
      ...traffic,
      env: Object.fromEntries(variables),
      period: steps.some((step) => "tool" in step) ? periodOf(startedAt) : undefined,
      profile: this.#profile,
      instructions_hash: this.instructionsHash,
    };
  }

  async #run(tool: Tool, args: Arguments, context: CallContext, task?: number): Promise<string> {
    const { scrubber: { masker }, mocked } = this.task.workspace;
    const { skill, variables, onImage, signal, now: time = Date.now() } = context;
    const step: CallStep = { task, tool: tool.name, time, arguments: args, skill: skill?.name, variables };
    this.steps.push(step);
    this.exchanges.callStart = time;
    masker.noteOwnText(JSON.stringify(args));
    const finish = (ok: boolean, content: string): void => {
      step.result = { ok, content: masker.learn(cutResult(content)) };
      step.mocked_calls = mocked?.traced().calls.length;
    };
    const watchImage = (image: ImagePart): void => {
      (step.pictures ??= []).push(hashOf(image.data));
      onImage!(image);
    };
    const model = context.model && this.exchanges.recordModel(context.model);
    try {
      const content = await tool.run(args, { ...context, now: time, model, onImage: onImage && watchImage });
      finish(true, content);
      return content;
    } catch (error) {
      if (!signal.aborted && !(error instanceof ModelError)) finish(false, messageOf(error));
      throw error;
    }
  }
}

/** Replaces the arguments and result by the index of the call that holds the same, so that they are stored once. */
function pointingAtCall(step: CallStep, calls: Call[]): CallStep {
  const { arguments: args, result, ...rest } = step;
  const call = calls.findIndex((call) =>
    call.result === result?.content && call.ok === result.ok && isDeepStrictEqual(call.arguments, args)
  );
  return call < 0 ? step : { ...rest, call };
}

/** Undoes `pointingAtCall`. */
export function withOwnResult(step: CallStep, calls: Call[]): CallStep {
  if (!calls[step.call ?? -1]) return step;
  const { arguments: args, ok, result: content } = calls[step.call!]!;
  return { ...step, arguments: args as Arguments, result: { ok, content } };
}
