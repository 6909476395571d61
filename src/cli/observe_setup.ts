import type { EventListener } from "../agent/events.ts";
import type { TraceSender } from "../observe/otlp.ts";
import { readTraceOptions } from "../observe/settings.ts";
import { talliesOf } from "../observe/tallies.ts";
import { recordTasks, type TaskRecord } from "../observe/task_record.ts";
import { exportedVariables, type Settings } from "../project/settings.ts";
import type { Skill } from "../skill/skill.ts";
import { messageOf } from "../support/errors.ts";
import { Masker } from "../support/masker.ts";
import { secretsIn } from "../support/secrets.ts";
import { askAboutTransfer, refusalOf } from "./dot_env_approval.ts";
import { warn } from "./output.ts";

/** SQLite and OpenTelemetry load only when the first task has ended, and no failure here fails a run. */

export interface Observers {
  onEvent: EventListener;
  close(): Promise<void>;
}

export interface Traces {
  /** A listener for one conversation. Any number may run at once. */
  listen(): EventListener;
  close(): Promise<void>;
}

export interface KnownSecrets {
  /** The variables of `--env`. */
  passed?: string[];
  /** They may declare more. */
  skills(): readonly Skill[];
  /** The messages of a conversation that is resumed. */
  earlier?: unknown;
}

const FLUSH_DEADLINE_MS = 1500;

const warned = new Set<string>();
let statsWritten: Promise<void> = Promise.resolve();

function maskerFor({ env }: Settings, { passed = [], skills, earlier }: KnownSecrets): Masker {
  const named = [...passed, ...skills().flatMap((skill) => skill.env)].flatMap((name) => env[name] ?? []);
  const masker = new Masker({}, [...named, ...secretsIn(env)]);
  masker.learn(earlier);
  return masker;
}

function warnOnce(message: string): void {
  if (!warned.has(message)) warn(message);
  warned.add(message);
}

/** If the user refuses a destination that only `.env` chooses, the exported variables alone count. */
async function approvedTraceOptions(settings: Settings): Promise<ReturnType<typeof readTraceOptions>> {
  const options = readTraceOptions(settings, warnOnce);
  for (const transfer of options?.transfers ?? []) {
    if (await askAboutTransfer(settings, transfer)) continue;
    warnOnce(`The trace settings of .env are ignored. ${refusalOf(transfer)}`);
    return readTraceOptions({ env: exportedVariables(settings), fromDotEnv: new Set() }, () => {});
  }
  return options;
}

/** `secrets` are those that traces could not know by themselves. */
export async function startTraces(settings: Settings, secrets: KnownSecrets): Promise<Traces> {
  const options = await approvedTraceOptions(settings);
  if (!options) return { listen: () => () => {}, close: () => Promise.resolve() };
  const giveUp = new AbortController();
  let sender: Promise<TraceSender> | undefined;
  const report = (error: unknown): void => warnOnce(`Traces were not sent: ${messageOf(error)}`);
  return {
    listen: () =>
      recordTasks((task) => {
        sender ??= import("../observe/otlp.ts").then((otlp) =>
          new otlp.TraceSender({ ...options, masker: maskerFor(settings, secrets) }, giveUp.signal, warnOnce)
        );
        sender.then((ready) => ready.add(task)).catch(report);
      }),
    async close() {
      const started = performance.now();
      let timer: ReturnType<typeof setTimeout> | undefined;
      await sender?.then((ready) => {
        // Loading counts against the deadline, but on a slow machine must leave some time to send.
        const left = Math.max(FLUSH_DEADLINE_MS - (performance.now() - started), FLUSH_DEADLINE_MS / 2);
        timer = setTimeout(() => giveUp.abort(), left);
        return ready.close();
      }).catch(report);
      clearTimeout(timer);
    },
  };
}

async function saveStats({ agentHome }: Settings, task: TaskRecord): Promise<void> {
  try {
    const { addTallies, statsFile } = await import("../observe/stats_store.ts");
    addTallies(statsFile(agentHome), talliesOf(task));
  } catch (error) {
    warnOnce(`Usage statistics were not saved: ${messageOf(error)}`);
  }
}

/** Resolves once every task that has ended is in the database. */
export function statsSaved(): Promise<void> {
  return statsWritten;
}

/** Statistics and traces for one conversation. */
export async function startObservers(settings: Settings, secrets: KnownSecrets): Promise<Observers> {
  const traces = await startTraces(settings, secrets);
  const listeners = [
    traces.listen(),
    recordTasks((task) => statsWritten = statsWritten.then(() => saveStats(settings, task))),
  ];
  return {
    onEvent: (event) => listeners.forEach((listener) => listener(event)),
    async close() {
      // SQLite blocks while it waits for a lock, which must not use up the time for sending traces.
      await statsSaved();
      await traces.close();
    },
  };
}
