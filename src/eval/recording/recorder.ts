/** Collects the effects of one trial of our own loop. It sits between the loop and its tools, so it knows no prompt of ours. */
import { isDeepStrictEqual } from "node:util";
import type { ToolOptions } from "../../agent/agent.ts";
import type { ImagePart } from "../../model/message.ts";
import { type Model, ModelError } from "../../model/model.ts";
import { messageOf } from "../../support/errors.ts";
import { placeholder } from "../../support/masker.ts";
import { cutResult } from "../../tools/call.ts";
import type { Tool, Toolbox } from "../../tools/tool.ts";
import type { Task } from "../solvers/solver.ts";
import { hashOf } from "../trial/hash.ts";
import type { CallStep, Completion, Effects, HttpExchange, McpTraffic, Step } from "../trial/record.ts";
import type { Scrubber } from "../trial/scrubber.ts";
import type { Call, Trace } from "../trial/trace.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type ExchangeContext, recordingFetch, recordingMcp, recordingModel } from "./exchanges.ts";
import { maskTimestamps, periodOf } from "./times.ts";

/** A timestamp in a request counts as the present time for this long after its call began. */
const CALL_MS = 120_000;

export class Recorder implements ExchangeContext {
  readonly scrubber: Scrubber;
  readonly steps: Step[] = [];
  /** The requests that a replay could not answer. */
  readonly misses: string[] = [];
  instructionsHash?: string;
  readonly #http: HttpExchange[] = [];
  readonly #completions: Completion[] = [];
  #mcp?: McpTraffic;
  #profile?: Effects["profile"];
  #delegated = 0;
  /** How many steps had been taken when the model was last asked. */
  #stepsShown = 0;
  #callStart = 0;

  constructor(private readonly task: Task, private readonly workspace: Workspace) {
    this.scrubber = workspace.scrubber;
  }

  readonly onMiss = (request: string): void => void this.misses.push(request);

  readonly normalize = (request: string): string => {
    const call = { start: this.#callStart, end: this.#callStart + CALL_MS, utc_offset: 0 };
    return maskTimestamps(this.scrubber.hide(request).replaceAll("%3A", ":"), [call]);
  };

  /** The options that make a toolbox show its traffic. */
  get toolOptions(): ToolOptions {
    return {
      wrapFetch: (send) => recordingFetch(send, this.#http, this),
      wrapMcp: (source) => recordingMcp(source, this.#mcp = { tools: [], calls: [] }, this.workspace),
    };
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
    return {
      ...toolbox,
      notePrompt: (prompt, typed) => {
        this.steps.push({ task, prompt: this.scrubber.masker.learn(prompt) });
        toolbox.notePrompt(prompt, typed);
      },
      surroundings: () => {
        const surroundings = toolbox.surroundings();
        const { instructions } = surroundings;
        this.instructionsHash = instructions ? hashOf(this.scrubber.hidePaths(instructions)) : undefined;
        return surroundings;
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
        return tool && this.#watchTool(tool, task);
      },
      forDelegate: () => this.watchToolbox(toolbox.forDelegate(), ++this.#delegated),
    };
  }

  /** The effects as they are stored. `trace` still holds the trial's secrets. */
  effects(trace: Trace): Effects {
    const { selectionOnly, catalogue: { registry } } = this.task;
    // What the model never saw cannot have changed its selection, and nothing else of such a trial is graded.
    const taken = selectionOnly ? this.steps.slice(0, this.#stepsShown) : this.steps;
    const steps = taken.map((step) => "tool" in step ? pointingAtCall(step, trace.calls) : step);
    const traffic = this.scrubber.hide({ steps, http: this.#http, completions: this.#completions });
    const declared = trace.loaded.flatMap(({ skill }) => registry.get(skill).env);
    const env = this.scrubber.secretNames.filter((name) => declared.includes(name)).map((name) => {
      // A value that the masker leaves in the results, such as "metric", is needed to get those results again.
      const value = this.workspace.env[name]!;
      const isShown = JSON.stringify([traffic.http, this.scrubber.hide(trace.calls)]).includes(value);
      return [name, isShown ? value : placeholder(name)];
    });
    return {
      ...traffic,
      mcp: this.#mcp,
      env: Object.fromEntries(env),
      period: steps.some((step) => "tool" in step) ? periodOf(this.workspace.startedAt) : undefined,
      profile: this.#profile,
      instructions_hash: this.instructionsHash,
    };
  }

  #watchTool(tool: Tool, task?: number): Tool {
    const { masker } = this.scrubber;
    return {
      ...tool,
      run: async (args, context) => {
        const { skill, variables, onImage, signal, now = Date.now() } = context;
        const step: CallStep = {
          task,
          tool: tool.name,
          time: now,
          arguments: args,
          skill: skill?.name,
          variables,
        };
        this.steps.push(step);
        this.#callStart = now;
        masker.noteOwnText(JSON.stringify(args));
        const finish = (ok: boolean, content: string): void => {
          step.result = { ok, content: masker.learn(cutResult(content)) };
        };
        const watchImage = (image: ImagePart): void => {
          (step.pictures ??= []).push(hashOf(image.data));
          onImage!(image);
        };
        const model = context.model && recordingModel(context.model, this.#completions, this);
        try {
          const content = await tool.run(args, { ...context, now, model, onImage: onImage && watchImage });
          finish(true, content);
          return content;
        } catch (error) {
          if (!signal.aborted && !(error instanceof ModelError)) finish(false, messageOf(error));
          throw error;
        }
      },
    };
  }
}

function pointingAtCall(step: CallStep, calls: Call[]): CallStep {
  const { arguments: args, result, ...rest } = step;
  const call = calls.findIndex((call) =>
    call.result === result?.content && call.ok === result.ok && isDeepStrictEqual(call.arguments, args)
  );
  return call < 0 ? step : { ...rest, call };
}

/** Undoes `pointingAtCall`. */
export function withOwnResult(step: CallStep, calls: Call[]): CallStep {
  const call = calls[step.call ?? -1];
  if (!call) return step;
  return {
    ...step,
    arguments: call.arguments as CallStep["arguments"],
    result: { ok: call.ok, content: call.result },
  };
}
