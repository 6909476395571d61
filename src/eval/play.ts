import { dirname, join } from "node:path";
import { Conversation } from "../agent/conversation.ts";
import type { AgentEvent } from "../agent/events.ts";
import { createToolbox } from "../tools/toolbox.ts";
import type { Channel } from "./channel.ts";
import type { CaseFile } from "./dataset/dataset.ts";
import { mockedFetch, mockedHosts } from "./mocks.ts";
import { type Trace, traceOf } from "./trace.ts";
import type { Harness, Trial } from "./trial.ts";

function placeFiles(files: CaseFile[], scratch: string): void {
  for (const file of files) {
    const path = join(scratch, file.path);
    Deno.mkdirSync(dirname(path), { recursive: true });
    // Not a copy: that would keep a read-only mode, and cannot read from inside the binary.
    if ("from" in file) Deno.writeFileSync(path, Deno.readFileSync(file.from));
    else Deno.writeTextFileSync(path, file.text);
  }
}

/** Plays a case's turns in a fresh conversation, on the same loop as `run`. */
export async function play(
  { testCase, catalogue: { registry } }: Trial,
  { settings, tools }: Harness,
  channel: Channel,
  scratch: string,
  signal: AbortSignal,
): Promise<Trace> {
  placeFiles(testCase.files, scratch);
  const events: AgentEvent[] = [];
  const onEvent = (event: AgentEvent): void => {
    events.push(event);
    channel.onEvent?.(event);
  };
  const { http, env } = testCase;
  const { grants } = settings;
  // Approvals that were remembered on this machine play no part: a run must be the same everywhere.
  const toolbox = createToolbox({
    ...tools,
    ...channel.tools,
    ...http && { fetch: mockedFetch(http), wrapFetch: undefined },
    ...Object.keys(env).length > 0 && { env: { ...channel.tools.env, ...env } },
    registry: () => registry,
    workingFolder: scratch,
    grants: { ...grants, write: true },
    mockedHosts: mockedHosts(http ?? []),
  });
  const conversation = new Conversation({
    model: channel.model,
    catalogue: { registry, router: channel.router },
    toolbox,
    select: settings.select,
    protocol: channel.protocol,
    limits: { steps: settings.maxSteps, tokens: settings.maxTokens, seconds: channel.timeoutSeconds },
  });
  try {
    for (const prompt of testCase.turns) {
      const { outcome } = await conversation.send(prompt, { signal, onEvent });
      if (outcome !== "answered") break;
    }
  } finally {
    await toolbox.close();
  }
  signal.throwIfAborted();
  return traceOf(events);
}

/** With no model, only the choice of skills can be played. The router makes it. */
export async function playOffline({ testCase, catalogue }: Trial, signal: AbortSignal): Promise<Trace> {
  const { registry, router } = catalogue;
  const trace = traceOf([]);
  for (const prompt of testCase.turns) {
    trace.transcript.push({ kind: "user", text: prompt });
    const chosen = await router.choose(prompt, signal);
    for (const { name } of chosen ? registry.withDependencies(chosen) : []) {
      if (trace.loaded.some(({ skill }) => skill === name)) continue;
      const by = name === chosen?.name ? "router" : "dependency";
      trace.loaded.push({ skill: name, by });
      trace.transcript.push({ kind: "skill", name, text: `loaded by ${by}` });
    }
  }
  const offered = registry.skills.filter((skill) => skill.modelInvocable).map((skill) => skill.name);
  return { ...trace, select: "router", offered, durationMs: 0 };
}
