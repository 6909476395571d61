import { unflatten } from "../../model/flat.ts";
import { readingMarkup } from "../../model/markup/read.ts";
import { ModelError, type ModelErrorKind, type ModelReply, type ModelRequest } from "../../model/model.ts";
import type { Router } from "../../routing/router.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { MASK, placeholder } from "../../support/masker.ts";
import { option } from "../../support/options.ts";
import { isTool } from "../dataset/tool_names.ts";
import { describeChanges, givenDependencies, skillDependencies, stale } from "../recording/dependencies.ts";
import { replayingFetch } from "../recording/http.ts";
import { replayingMcp } from "../recording/mcp.ts";
import { asRecorded } from "../recording/older.ts";
import { Recording } from "../recording/store.ts";
import { type ModelExchange, Tape, threadOf } from "../recording/tape.ts";
import { tapedJudge } from "../recording/verdicts.ts";
import { Witness } from "../recording/witness.ts";
import { type Scrubber, withMasked } from "../scrub.ts";
import { NO_GRANTS, type Solver, type Task } from "../solver.ts";
import { EVIDENCE, type Evidence, faultOf, saidIn, type Trace } from "../trace.ts";
import type { Workspace } from "../workspace.ts";
import { converse, fullOrNothing, hashOfServers, type LoopOptions } from "./loop.ts";

/** Each defaults to what was recorded. Another value makes the recording stale, and says so. */
export interface ReplayOptions
  extends Pick<LoopOptions, "select" | "listing" | "limits" | "grants" | "toolTimeoutMs" | "mcp"> {
  model?: string;
}

export function isRecorded(folder: string): boolean {
  return new Recording(folder, Tape).findSettings() !== undefined;
}

/** Answers from a recording, with no key or network. The loop, the tools and the evaluators are the real ones. */
export function replaySolver(folder: string, options: ReplayOptions = {}): Solver {
  const recording = new Recording(folder, Tape);
  const recorded = recording.findSettings();
  if (!recorded) {
    throw new InputError(`${folder} holds no recording. Make one with ${option("recordSolver", folder)}.`);
  }
  // With no network and no secrets, hosts, trust and recorded servers cost nothing. Only the user can allow processes.
  const { trust, hosts, mcp } = recorded.grants;
  const tapes = new WeakMap<Task, { tape: Tape; scrubber: Scrubber }>();
  return {
    name: "replay",
    observes: new Set(EVIDENCE),
    isTool,
    withheld: [folder],
    settings: {
      ...recorded,
      model: options.model ?? recorded.model,
      select: options.select ?? recorded.select,
      listing: options.listing ? fullOrNothing(options.listing) : recorded.listing,
      maxSteps: options.limits?.steps ?? recorded.maxSteps,
      maxTokens: options.limits?.tokens ?? recorded.maxTokens,
      grants: { ...NO_GRANTS, ...options.grants, trust, hosts, mcp },
      mcp: options.mcp ? hashOfServers(options.mcp) : recorded.mcp,
    },
    solve(task, workspace, signal) {
      const tape = recording.load(task);
      tapes.set(task, { tape, scrubber: workspace.scrubber });
      return replay(tape, task, workspace, signal, options.toolTimeoutMs);
    },
    aroundGrading: (task, grade) => grade(tapedJudge(task, tapes.get(task)!, {})),
  };
}

/** The trace has a fault of the kind `stale_recording` if the run did not go as it was recorded. */
export async function replay(
  tape: Tape,
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
  toolTimeoutMs?: number,
): Promise<Trace> {
  const { settings, testCase } = task;
  const { scrubber } = workspace;
  const unused = [...tape.model];
  const witness = new Witness(task, scrubber);
  /** How the run left the recorded path. */
  let strayed: string | undefined;

  function nextReply(request: ModelRequest): ModelReply {
    witness.see(request);
    const thread = threadOf(request, scrubber);
    // A prompt that holds the time of day finds no thread, and takes the next in line.
    const index = Math.max(0, unused.findIndex((exchange) => exchange.thread === thread));
    const [{ reply, error } = {} as ModelExchange] = unused.splice(index, 1);
    if (reply) return { ...reply, message: unflatten(scrubber.restore(reply.message)) };
    if (error) throw new ModelError(error.kind as ModelErrorKind, error.message);
    throw stale(strayed ??= "it made more model calls than were recorded");
  }

  // Skills find set what was set then, and nothing else, but get a real value only if the user passes it on.
  const env = { ...workspace.env };
  for (const name of scrubber.secretNames) delete env[name];
  for (const name of tape.env) env[name] = placeholder(name);
  for (const name of settings.grants.env ?? []) env[name] = workspace.env[name];
  const { task: recorded, agent } = asRecorded(tape, task);
  const onMiss = (what: string): void => void (strayed ??= `${what} was not recorded`);
  const live = await converse(recorded, workspace, signal, {
    // Version 1 holds replies as the server sent them, printed calls included.
    model: readingMarkup({
      provider: settings.provider!,
      name: settings.model!,
      profile: () => Promise.resolve(tape.profile ?? { toolCalls: "native" }),
      complete: (request) => Promise.resolve(request).then(nextReply),
    }),
    ...agent,
    router: settings.embedder ? replayingRouter(tape, task) : undefined,
    fetch: replayingFetch(tape.http, scrubber, onMiss),
    wrapMcp: () => tape.mcp && replayingMcp(tape.mcp, scrubber, workspace.folder, onMiss),
    env,
    toolTimeoutMs,
    failedLater: new Map(Object.entries(tape.failed_later ?? {}).map(([index, how]) => [Number(index), how])),
  });
  const trace = {
    ...withMasked(live, tape.masked ?? maskedEarlier(tape, live, task)),
    verdicts: tape.verdicts,
  };

  if (unused.length > 0) strayed ??= "it made fewer model calls than were recorded";
  // Requests also differ for harmless reasons, such as the time in a tool's result. Then the edits decide.
  // So they do where the time is checked, since an edit can slow a tool and leave its result the same.
  const isTimed = testCase.checks.some(({ evaluator }) => evaluator === "MaxDuration");
  const isSame = !strayed && !isTimed && tape.shown === witness.everything;
  const edits = isSame ? undefined : describeChanges(tape.depends_on, {
    ...givenDependencies(task),
    ...skillDependencies(task, trace, witness, tape.version),
  });
  const why = edits ??
    (!tape.timed_out && strayed && `the case ${testCase.name} took another path, as ${strayed}`);
  if (why) return { ...trace, fault: faultOf(stale(why)) };
  const measured = { ...trace, duration_ms: tape.duration_ms, disclosure: tape.disclosure };
  if (!tape.timed_out) return measured;
  return { ...measured, answer: null, fault: undefined, limit: { kind: "time", message: tape.timed_out } };
}

/** Earlier versions masked declared variables, keys in URLs and an MCP server's secrets, and kept no note of it. */
function maskedEarlier({ mcp }: Tape, trace: Trace, { catalogue: { registry }, settings }: Task): Evidence[] {
  const names = [...registry.skills.flatMap((skill) => skill.env), ...settings.grants.env ?? []];
  const masks = mcp ? [MASK] : [`=${MASK}`, ...names.map(placeholder)];
  return saidIn(trace).some((text) => masks.some((mask) => text.includes(mask))) ? ["answer"] : [];
}

function replayingRouter(tape: Tape, { catalogue: { registry } }: Task): Router {
  const rankings = [...tape.rankings];
  const next = (): Skill[] => (rankings.shift() ?? []).flatMap((name) => registry.find(name) ?? []);
  return {
    search: () => Promise.resolve(next().map((skill) => ({ skill, score: 1, reasons: [] }))),
    choose: () => Promise.resolve(next()[0]),
  };
}
