import { hasCommands } from "../../agent/instructions.ts";
import { flatten } from "../../model/flat.ts";
import { type Model, ModelError } from "../../model/model.ts";
import type { Router } from "../../routing/router.ts";
import { BUILT_IN_TOOLS, ownName, RESERVED_NAMES } from "../../tools/builtin/names.ts";
import { givenDependencies, skillDependencies } from "../recording/dependencies.ts";
import { recordingFetch } from "../recording/http.ts";
import { recordingMcp } from "../recording/mcp.ts";
import { recorder, steadyDuration, type Take } from "../recording/recorder.ts";
import { Recording } from "../recording/store.ts";
import { type ModelExchange, Tape, TAPE_VERSION, threadOf } from "../recording/tape.ts";
import { Witness } from "../recording/witness.ts";
import { learnSecrets, masked, maskedEvidence, type Scrubber } from "../scrub.ts";
import type { Solver, Task } from "../solver.ts";
import { EVIDENCE, type Trace } from "../trace.ts";
import type { Workspace } from "../workspace.ts";
import { converse, type LoopOptions, loopSolver } from "./loop.ts";
import { replay } from "./replay.ts";

/** The loop, with its traffic stored in `folder`. */
export function recordSolver(folder: string, options: LoopOptions): Solver {
  return recorder(loopSolver(options), new Recording(folder, Tape), {
    record: (task, workspace, signal) => record(task, workspace, signal, options),
    async replay(tape, task, workspace, signal) {
      const hasMoreTime = tape.timed_out && (options.limits?.seconds ?? Infinity) > (tape.timeout ?? 0);
      // An older tape's model was not told of the case's files.
      if (hasMoreTime || (tape.version < 3 && task.testCase.asWritten)) return undefined;
      const trace = await replay(tape, task, workspace, signal, options.toolTimeoutMs);
      return tape.version < 4 && needsMore(trace, task) ? undefined : trace;
    },
  });
}

async function record(
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
  options: LoopOptions,
): Promise<Take<Tape>> {
  const { testCase, settings, catalogue: { registry, router } } = task;
  const { scrubber } = workspace;
  const traffic: Traffic = { profile: undefined, rankings: [], model: [], http: [] };
  const witness = new Witness(task, scrubber);
  const failedLater = new Map<number, string>();
  const live = await converse(task, workspace, signal, {
    ...options,
    failedLater,
    model: recordingModel(task.watch(options.model), traffic, scrubber, witness),
    router: settings.embedder ? recordingRouter(router, traffic) : undefined,
    wrapFetch: (send) => recordingFetch(send, traffic.http, scrubber),
    wrapMcp: (live) =>
      live && recordingMcp(live, traffic.mcp = { tools: [], calls: [] }, scrubber, workspace.path),
  });
  const trace = { ...live, duration_ms: steadyDuration(task, live.duration_ms) };
  learnSecrets({ ...trace, observed: [...EVIDENCE] }, scrubber.masker);
  const declared = trace.loaded.flatMap(({ skill }) => registry.get(skill).env);
  const tape: Tape = {
    version: TAPE_VERSION,
    prompts: scrubber.hide(testCase.turns),
    depends_on: { ...givenDependencies(task), ...skillDependencies(task, trace, witness) },
    // A replay takes rankings and a server's replies from the tape, so it cannot tell what they would be now.
    shown: settings.embedder || traffic.mcp ? undefined : witness.everything,
    env: scrubber.secretNames.filter((name) => declared.includes(name)),
    ...traffic,
    // A secret may have passed by before anything labelled it.
    ...scrubber.hide({ model: traffic.model, http: traffic.http }),
    masked: maskedEvidence(masked(trace, scrubber)),
    failed_later: failedLater.size > 0 ? Object.fromEntries(failedLater) : undefined,
    judge: {},
    duration_ms: trace.duration_ms,
    disclosure: trace.disclosure,
    timed_out: trace.limit?.kind === "time" ? trace.limit.message : undefined,
    timeout: trace.limit?.kind === "time" ? options.limits?.seconds : undefined,
    selection_only: task.selectionOnly || undefined,
    failed: trace.fault && true,
  };
  return { trace, tape };
}

/** Whether the trial asked for something that the agent could not do before version 4. */
function needsMore({ loaded, calls }: Trace, { catalogue: { registry } }: Task): boolean {
  return loaded.map(({ skill }) => registry.get(skill)).some((skill) => skill.forks || hasCommands(skill)) ||
    calls.some(({ name, ok }) =>
      !ok && !RESERVED_NAMES.includes(name) && BUILT_IN_TOOLS.includes(ownName(name))
    );
}

type Traffic = Pick<Tape, "profile" | "rankings" | "model" | "http" | "mcp">;

function recordingModel(model: Model, traffic: Traffic, scrubber: Scrubber, witness: Witness): Model {
  return {
    provider: model.provider,
    name: model.name,
    profile: async (signal) => traffic.profile = await model.profile(signal),
    async complete(request, options) {
      witness.see(request);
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
