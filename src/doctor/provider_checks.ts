/** Small requests that show whether the model answers, what it can do, and how fast. */
import { callSchema, describeTool, parseCall } from "../agent/small/calls.ts";
import { addressOf, isLocal, type ProviderConfig, PROVIDERS, runsLocally } from "../model/config.ts";
import { callsOf, textMessage, textOf } from "../model/message.ts";
import { type Model, ModelError, type ModelProfile, type ToolSpec } from "../model/model.ts";
import { createModel, windowControl } from "../model/provider.ts";
import { findEmbedder, requireProvider } from "../project/model.ts";
import type { Settings } from "../project/settings.ts";
import { type Check, failed, ok, warning } from "./check.ts";

const SMALLEST_USEFUL_WINDOW = 8192;
/** The tokens of a task with one bundled skill and one call. */
const TYPICAL_TASK = { read: 800, written: 110 };

const WORD = "harbour";
const LOOK_UP: ToolSpec = {
  name: "look_up",
  description: "Look a word up in the dictionary.",
  parameters: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
};
const ASK = `Look up the word "${WORD}".`;
const FILLER = "The tide comes in and goes out twice a day, and the boats rise and fall with it. ".repeat(12);
const REPLY_TOKENS = 48;

interface CallTrial {
  /** As the profile has it, unless the provider refused tools. */
  toolCalls: ModelProfile["toolCalls"];
  /** The model named the tool and gave it the right argument. */
  worked: boolean;
}

export async function* providerChecks(settings: Settings): AsyncGenerator<Check> {
  let config: ProviderConfig;
  try {
    config = await requireProvider(settings);
  } catch (error) {
    return yield failed("provider", error);
  }
  const model = createModel(config);
  const profile = await model.profile();
  const started = performance.now();
  const trial = await tryCall(model, profile.toolCalls).catch((error) => {
    if (error instanceof ModelError) return error;
    throw error;
  });
  const error = trial instanceof ModelError ? trial : undefined;
  const seconds = ((performance.now() - started) / 1000).toFixed(1);

  if (error?.kind === "unreachable") return yield failed("provider", error);
  yield ok("provider", `${config.provider} at ${addressOf(config)}`);
  if (error?.kind === "auth" || error?.kind === "billing") return yield failed("key", error);
  const { keyVariable } = config;
  const origin = keyVariable && settings.fromDotEnv.has(keyVariable) ? ".env" : "the environment";
  yield ok("key", keyVariable ? `${keyVariable}, from ${origin}` : "none needed");
  if (trial instanceof ModelError) return yield failed("model", trial);
  yield ok("model", `${config.model} answered in ${seconds} s`);
  yield toolsCheck(trial, config);
  yield await windowCheck(profile, config);
  if (runsLocally(config.provider) || isLocal(new URL(config.baseUrl).hostname)) {
    yield await speedCheck(model);
  }
  try {
    const embedder = await findEmbedder(settings);
    const [vector] = await embedder?.embed(["Hello"]) ?? [];
    if (vector) yield ok("embeddings", `${embedder?.name}, ${vector.length} dimensions`);
  } catch (error) {
    yield failed("embeddings", error);
  }
}

function toolsCheck({ toolCalls, worked }: CallTrial, { provider }: ProviderConfig): Check {
  const remedy = `For better results, use one such as ${PROVIDERS[provider].model}.`;
  if (toolCalls === "native") {
    return worked
      ? ok("tools", "a test call worked")
      : warning("tools", `The model accepts tools, but did not make a test call. ${remedy}`);
  }
  const problem = toolCalls === "none" ? "does not support tools" : "is too small to call tools freely";
  return worked
    ? ok("tools", `a test call worked, held to a schema since the model ${problem}`)
    : warning("tools", `The model ${problem}, and failed a test call that was held to a schema. ${remedy}`);
}

async function speedCheck(model: Model): Promise<Check> {
  try {
    const speed = await measureSpeed(model);
    if (!speed) return ok("speed", "not measured, as the reply came all at once");
    const { reading, writing } = speed;
    const seconds = TYPICAL_TASK.read / reading + TYPICAL_TASK.written / writing;
    return ok(
      "speed",
      `reads ${Math.round(reading)} tokens a second and writes ${writing.toFixed(1)}, ` +
        `so a task with one tool takes about ${Math.ceil(seconds)} s`,
    );
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    return warning("speed", `Not measured. ${error.message}`);
  }
}

async function windowCheck({ contextWindow }: ModelProfile, config: ProviderConfig): Promise<Check> {
  const { setBy, loaded } = await windowControl(config);
  if (setBy === "hidden") {
    return warning(
      "window",
      "This server hides Ollama's native API, so the window cannot be set and long requests may be cut. " +
        "Expose /api, or set LLM_CONTEXT_WINDOW to the server's OLLAMA_CONTEXT_LENGTH.",
    );
  }
  if (contextWindow === undefined) return ok("window", "not stated; LLM_CONTEXT_WINDOW sets it");
  const count = (tokens: number): string => tokens.toLocaleString("en-US");
  if (contextWindow < SMALLEST_USEFUL_WINDOW) {
    const remedy = setBy === "request" || config.contextWindow
      ? "Raise LLM_CONTEXT_WINDOW"
      : "Start the server with a larger window";
    return warning(
      "window",
      `Long skills will not fit in ${count(contextWindow)} tokens. ${remedy}, or use another model.`,
    );
  }
  return ok(
    "window",
    loaded && loaded < contextWindow
      ? `${count(loaded)} tokens now, and up to ${count(contextWindow)} when a task needs it`
      : `${count(contextWindow)} tokens`,
  );
}

/** Asks for one call, in the way that a task would. */
export async function tryCall(model: Model, toolCalls: ModelProfile["toolCalls"]): Promise<CallTrial> {
  const request = toolCalls === "native" ? { messages: [textMessage("user", ASK)], tools: [LOOK_UP] } : {
    messages: [textMessage("user", ASK, `Call a tool, in JSON:\n${describeTool(LOOK_UP)}`)],
    schema: callSchema([LOOK_UP]),
  };
  try {
    const { message } = await model.complete({ ...request, maxOutputTokens: REPLY_TOKENS, temperature: 0 });
    const call = toolCalls === "native" ? callsOf(message)[0] : parseCall(textOf(message), []);
    return { toolCalls, worked: call?.name === LOOK_UP.name && call.arguments.toLowerCase().includes(WORD) };
  } catch (error) {
    if (error instanceof ModelError && error.kind === "no_tools" && toolCalls === "native") {
      return await tryCall(model, "none");
    }
    throw error;
  }
}

/** Tokens a second, for a model that is already loaded. Undefined if the reply was too short or too quick to time. */
export async function measureSpeed(
  model: Model,
  now = (): number => performance.now(),
): Promise<{ reading: number; writing: number } | undefined> {
  // A random start keeps the server from using its cache.
  const prompt = `${crypto.randomUUID().slice(0, 8)} ${FILLER}\n\nCount from 1 to 100.`;
  const started = now();
  const arrivals: number[] = [];
  const { usage } = await model.complete(
    { messages: [textMessage("user", prompt)], maxOutputTokens: REPLY_TOKENS },
    { onText: () => arrivals.push(now()) },
  );
  const [first = 0, last = 0] = [arrivals[0], arrivals.at(-1)];
  if (last <= first || usage.output_tokens < 2) return undefined;
  return {
    reading: (usage.input_tokens - usage.cached_tokens) / (first - started) * 1000,
    writing: (usage.output_tokens - 1) / (last - first) * 1000,
  };
}
