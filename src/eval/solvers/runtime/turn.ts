/** Puts one prompt to a runtime. The turn is an error unless the runtime says that it has finished. */
import { stripVTControlCharacters } from "node:util";
import { ModelError } from "../../../model/model.ts";
import type { Launch } from "../../../process/child.ts";
import type { Exit } from "../../../process/run.ts";
import { appArmorAdvice } from "../../../process/sandbox/systems.ts";
import { runProcess } from "../../../runtimes/program.ts";
import type { Step } from "../../../runtimes/runtime.ts";
import type { KnownRuntime } from "../../../runtimes/table.ts";
import { isRecord, parseJson } from "../../../support/json.ts";
import { option } from "../../../support/options.ts";
import { quote } from "../../evaluators/evaluator.ts";
import type { Tracer } from "./tracer.ts";

const NOT_LOGGED_IN =
  /(?<!line |:)\b401\b|\blog ?in\b|logged in|\bauth(entica\w+| method)|unauthori[sz]ed|api[ _-]?key/i;
const RATE_LIMITED =
  /(?<!line |:)\b429\b|too many requests|rate.?limit|usage limit|resource.{1,10}exhausted|quota (exceeded|increase)/i;
const CHARACTERS_SHOWN = 500;
const OUTPUT_CUT = "The model reached its limit of output.";

export interface Turn {
  runtime: KnownRuntime;
  folder: string;
  seconds: number;
  tracer: Tracer;
  signal: AbortSignal;
  onEvent(): void;
  /** Asked after each tool result. True stops the runtime, because the checks can already be decided. */
  isEnough(): boolean | Promise<boolean>;
}

/** Returns whether the conversation can go on. */
export async function takeTurn(turn: Turn, launch: Launch, prompt: string): Promise<boolean> {
  const { runtime, tracer, seconds, signal } = turn;
  const [enough, deadline] = [new AbortController(), new AbortController()];
  let printed = "";
  async function onLine(line: string): Promise<void> {
    if (!runtime.read || !line.startsWith("{")) {
      printed += line;
      return;
    }
    turn.onEvent();
    for (const step of stepsIn(line, runtime)) {
      tracer.add(step);
      if (step.type === "failed" && step.isFinal) throw failure(runtime, step.message);
      if (step.type === "result" && await turn.isEnough()) return enough.abort();
    }
  }

  tracer.startTurn(prompt);
  const timer = setTimeout(() => deadline.abort(), seconds * 1000);
  const stop = AbortSignal.any([signal, enough.signal, deadline.signal]);
  const exit = await runProcess(launch, { cwd: turn.folder, stdin: prompt, signal: stop, onLine })
    .finally(() => clearTimeout(timer));
  signal.throwIfAborted();
  if (enough.signal.aborted) return false;
  const { status } = exit;
  if (!status) {
    const remedy = `Raise ${option("limits.seconds")}, or check that it answers when you run it yourself.`;
    throw new ModelError("broken_stream", `${runtime.name} did not finish within ${seconds} s. ${remedy}`);
  }
  if (!runtime.read && status.success) {
    tracer.add({ type: "text", text: printed.trim() });
    tracer.add({ type: "done" });
  }
  const { ending } = tracer;
  if (ending?.type === "failed") throw failure(runtime, ending.message);
  const how = status.signal ? `it was ended by ${status.signal}` : `it exited with ${status.code}`;
  if (!status.success) throw failure(runtime, `${how}. ${endOfOutput(exit, printed)}`);
  if (!ending) throw unreadable(runtime, `it ended with no result. ${endOfOutput(exit, printed)}`);
  if (ending.isTruncated) tracer.trace.limit = { kind: "output", message: OUTPUT_CUT };
  return !ending.isTruncated;
}

/** Throws unless the runtime can run a command in its sandbox. */
export async function probeSandbox(turn: Turn, launch: Launch): Promise<void> {
  const { runtime, folder, seconds, signal } = turn;
  const limited = AbortSignal.any([signal, AbortSignal.timeout(seconds * 1000)]);
  const exit = await runProcess(launch, { cwd: folder, signal: limited });
  if (exit.status?.success) return;
  const cause = `${runtime.name} cannot start its sandbox, so it could read no skill: ${endOfOutput(exit)}`;
  const remedy = appArmorAdvice(exit.stderr) ?? "Install it from npm. In a container, allow user namespaces.";
  throw new ModelError("unreachable", `${cause}\n${remedy}`);
}

function stepsIn(line: string, runtime: KnownRuntime): Step[] {
  const event = parseJson(line);
  try {
    if (isRecord(event)) return runtime.read!(event as never);
  } catch {
    // The event lacks a field that the tested version had, which is reported below.
  }
  throw unreadable(runtime, `${quote(line.trim())}.`);
}

function endOfOutput({ stderr }: Exit, printed = ""): string {
  const lines = stripVTControlCharacters(stderr.trim() || printed).split("\n");
  const withoutStack = lines.filter((line) => !/^\s+at /.test(line)).join("\n");
  return withoutStack.trim().slice(-CHARACTERS_SHOWN).toWellFormed();
}

function failure({ name, howToLogIn, read }: KnownRuntime, message: string): ModelError {
  const said = message.trim().replace(/(?<![.!?])$/, ".");
  // This comes first, because the advice on a rate limit may be to log in another way.
  if (read && RATE_LIMITED.test(message)) {
    return new ModelError("rate_limit", `${name} met a rate limit: ${said} Try again later.`);
  }
  return read && NOT_LOGGED_IN.test(message)
    ? new ModelError("auth", `${name} is not logged in: ${said} ${howToLogIn}`)
    : new ModelError("server", `${name} failed: ${said} Check that it answers when you run it yourself.`);
}

function unreadable({ name }: KnownRuntime, what: string): ModelError {
  const remedy = 'Update agent, or install the version that "agent doctor" names as tested.';
  return new ModelError("bad_reply", `The output of ${name} cannot be read: ${what.trim()} ${remedy}`);
}
