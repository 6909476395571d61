import { hasCommands } from "../../agent/instructions.ts";
import { flatten } from "../../model/flat.ts";
import { type Model, ModelError } from "../../model/model.ts";
import type { Router } from "../../routing/router.ts";
import { BUILT_IN_TOOLS, ownName, RESERVED_NAMES } from "../../tools/builtin/names.ts";
import { toSeconds } from "../evaluators/budget.ts";
import { givenDependencies, skillDependencies } from "../recording/dependencies.ts";
import { recordingFetch } from "../recording/http.ts";
import { recordingMcp } from "../recording/mcp.ts";
import { Recording } from "../recording/store.ts";
import { type ModelExchange, type Tape, TAPE_VERSION, threadOf } from "../recording/tape.ts";
import { tapedJudge } from "../recording/verdicts.ts";
import { forRecording, scrubbed, type Scrubber } from "../scrub.ts";
import type { Solver, Task } from "../solver.ts";
import type { Trace } from "../trace.ts";
import type { Workspace } from "../workspace.ts";
import { converse, type LoopOptions, loopSolver } from "./loop.ts";
import { replay } from "./replay.ts";

interface Take {
  trace: Trace;
  tape: Tape;
  how: "recorded" | "kept";
}

/** The loop, with its traffic stored in `folder`. It replays first, and calls the model only for a stale tape. */
export function recordSolver(folder: string, options: LoopOptions): Solver {
  const recording = new Recording(folder);
  // This refuses to write over a newer format.
  recording.findSettings();
  const counts = { recorded: 0, kept: 0 };
  const takes = new WeakMap<Task, Take>();

  async function keep(task: Task, workspace: Workspace, signal: AbortSignal): Promise<Take | undefined> {
    try {
      const tape = recording.load(task);
      const hasMoreTime = tape.timed_out && (options.limits?.seconds ?? Infinity) > (tape.timeout ?? 0);
      // An older tape's model was not told of the case's files.
      if (tape.failed || hasMoreTime || (tape.version < 3 && task.testCase.asWritten)) return undefined;
      const trace = await replay(tape, task, workspace, signal, options.toolTimeoutMs);
      const isOutdone = tape.version < 4 && needsMore(trace, task);
      if (trace.fault?.kind !== "stale_recording" && !isOutdone) return { trace, tape, how: "kept" };
      await workspace.prepare(signal);
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
    }
  }

  return {
    ...loopSolver(options),
    withheld: [folder],
    summary: () => `${folder}: ${counts.recorded} recorded, ${counts.kept} still up to date.`,
    async solve(task, workspace, signal) {
      recording.writeSettings(task.settings);
      takes.set(task, await keep(task, workspace, signal) ?? await record(task, workspace, signal, options));
      return takes.get(task)!.trace;
    },
    async aroundGrading(task, grade, judge) {
      const { tape, how } = takes.get(task)!;
      const verdicts = {};
      const result = await grade(tapedJudge(task, tape, verdicts, judge));
      // An outage must not cost a tape that was good until a small edit.
      if (result.stage === "provider" && recording.has(task)) return result;
      recording.save(task, { ...tape, judge: verdicts });
      counts[how]++;
      return result;
    },
  };
}

async function record(
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
  options: LoopOptions,
): Promise<Take> {
  const { testCase, settings, catalogue: { registry, router } } = task;
  const scrubber = forRecording(workspace.scrubber);
  const traffic: Traffic = { profile: undefined, rankings: [], model: [], http: [] };
  const live = await converse(task, workspace, signal, {
    ...options,
    model: recordingModel(task.watch(options.model), traffic, scrubber),
    router: settings.embedder ? recordingRouter(router, traffic) : undefined,
    wrapFetch: (send) => recordingFetch(send, traffic.http, scrubber),
    wrapMcp: (live) =>
      live && recordingMcp(live, traffic.mcp = { tools: [], calls: [] }, scrubber, workspace.path),
  });
  const trace = { ...scrubbed(live, scrubber), duration_ms: steadyDuration(task, live.duration_ms) };
  const declared = trace.loaded.flatMap(({ skill }) => registry.get(skill).env);
  const tape: Tape = {
    version: TAPE_VERSION,
    prompts: scrubber.hide(testCase.turns),
    depends_on: { ...givenDependencies(task), ...skillDependencies(task, trace) },
    env: scrubber.secretNames.filter((name) => declared.includes(name)),
    ...traffic,
    judge: {},
    duration_ms: trace.duration_ms,
    disclosure: trace.disclosure,
    timed_out: trace.limit?.kind === "time" ? trace.limit.message : undefined,
    timeout: trace.limit?.kind === "time" ? options.limits?.seconds : undefined,
    selection_only: task.selectionOnly || undefined,
    failed: trace.fault && true,
  };
  return { trace, tape, how: "recorded" };
}

/** Whether the trial asked for something that the agent could not do before version 4. */
function needsMore({ loaded, calls }: Trace, { catalogue: { registry } }: Task): boolean {
  return loaded.map(({ skill }) => registry.get(skill)).some((skill) => skill.forks || hasCommands(skill)) ||
    calls.some(({ name, ok }) =>
      !ok && !RESERVED_NAMES.includes(name) && BUILT_IN_TOOLS.includes(ownName(name))
    );
}

type Traffic = Pick<Tape, "profile" | "rankings" | "model" | "http" | "mcp">;

/** Whole seconds keep noise out of diffs. Rounding up changes no verdict, unless a limit has a fraction. */
function steadyDuration({ testCase }: Task, durationMs: number): number {
  const needsPrecision = testCase.checks.some(({ evaluator, args }) =>
    evaluator === "MaxDuration" && !Number.isInteger(toSeconds(args.seconds as number | string))
  );
  return needsPrecision ? durationMs : Math.ceil(durationMs / 1000) * 1000;
}

function recordingModel(model: Model, traffic: Traffic, scrubber: Scrubber): Model {
  return {
    provider: model.provider,
    name: model.name,
    profile: async (signal) => traffic.profile = await model.profile(signal),
    async complete(request, options) {
      const exchange: ModelExchange = { thread: threadOf(request, scrubber) };
      traffic.model.push(exchange);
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
function recordingRouter(router: Router, { rankings }: Traffic): Router {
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
