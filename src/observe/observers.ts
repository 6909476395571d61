/**
 * Listens to conversations, to keep statistics and send traces. SQLite and OpenTelemetry load only when the first task
 * has ended, and no failure here fails a run.
 */
import type { EventListener } from "../agent/events.ts";
import { refusalOf } from "../project/approvals.ts";
import type { Settings } from "../project/settings.ts";
import type { Skill } from "../skill/skill.ts";
import { messageOf } from "../support/errors.ts";
import { Masker } from "../support/masker.ts";
import { secretsIn } from "../support/secrets.ts";
import type { TraceOptions, TraceSender } from "./otlp.ts";
import { readTraceOptions } from "./settings.ts";
import { talliesOf } from "./stats.ts";
import { recordTasks } from "./task_record.ts";

const FLUSH_DEADLINE_MS = 1500;

export interface Traces {
  /** A listener for one conversation. Any number may run at once. */
  listen(): EventListener;
  close(): Promise<void>;
}

/** Sources of secrets that the masker would not recognise by their name or format. */
export interface KnownSecrets {
  /** The variables that are passed on to scripts and commands. */
  passed?: string[];
  /** Skills may declare more variables. */
  skills(): readonly Skill[];
  /** The messages of a conversation that is resumed. */
  earlier?: unknown;
}

/** If the user refuses a destination that `.env` sets, only the exported variables are used. */
export async function approvedTraceOptions(
  settings: Settings,
  onProblem: (message: string) => void,
): Promise<TraceOptions | undefined> {
  const options = readTraceOptions(settings, onProblem);
  for (const transfer of options?.transfers ?? []) {
    const refusal = await refusalOf(settings, transfer);
    if (!refusal) continue;
    onProblem(`The trace settings of .env are ignored. ${refusal}`);
    return readTraceOptions({ env: settings.userEnv, fromDotEnv: new Set() }, () => {});
  }
  return options;
}

export async function startTraces(settings: Settings, secrets: KnownSecrets): Promise<Traces> {
  const warn = warningOnce(settings);
  const options = await approvedTraceOptions(settings, warn);
  if (!options) return { listen: () => () => {}, close: () => Promise.resolve() };
  const giveUp = new AbortController();
  let sender: Promise<TraceSender> | undefined;
  const report = (error: unknown): void => warn(`Traces were not sent: ${messageOf(error)}`);
  return {
    listen: () =>
      recordTasks((task) => {
        sender ??= import("./otlp.ts").then((otlp) =>
          new otlp.TraceSender({ ...options, masker: maskerFor(settings, secrets) }, giveUp.signal, warn)
        );
        sender.then((ready) => ready.add(task)).catch(report);
      }),
    async close() {
      const started = performance.now();
      let timer: ReturnType<typeof setTimeout> | undefined;
      await sender?.then((ready) => {
        // The time to import OpenTelemetry counts against the deadline, but at least half is left for sending.
        const left = Math.max(FLUSH_DEADLINE_MS - (performance.now() - started), FLUSH_DEADLINE_MS / 2);
        timer = setTimeout(() => giveUp.abort(), left);
        return ready.close();
      }).catch(report);
      clearTimeout(timer);
    },
  };
}

/** `saved` resolves once every task that has ended is in the database. */
export function startStats(settings: Settings): { onEvent: EventListener; saved(): Promise<void> } {
  const warn = warningOnce(settings);
  let saved = Promise.resolve();
  const onEvent = recordTasks((task) => {
    saved = saved.then(() => import("./stats_store.ts"))
      .then(({ addTallies, statsFile }) => addTallies(statsFile(settings.agentHome), talliesOf(task)))
      .catch((error) => warn(`Usage statistics were not saved: ${messageOf(error)}`));
  });
  return { onEvent, saved: () => saved };
}

function maskerFor({ env }: Settings, { passed = [], skills, earlier }: KnownSecrets): Masker {
  const named = [...passed, ...skills().flatMap((skill) => skill.env)].flatMap((name) => env[name] ?? []);
  const masker = new Masker({}, [...named, ...secretsIn(env)]);
  masker.learn(earlier);
  return masker;
}

/** The same failure tends to come back with every task. */
function warningOnce({ listener }: Settings): (message: string) => void {
  const warned = new Set<string>();
  return (message) => {
    if (!warned.has(message)) listener.warn(message);
    warned.add(message);
  };
}
