import { join } from "node:path";
import { approvedTraceOptions } from "../observe/observers.ts";
import { readTallies, statsFile } from "../observe/stats_store.ts";
import { requireSandbox } from "../process/sandbox/sandbox.ts";
import { chooseInterpreter } from "../process/scripts/interpreters.ts";
import { SETTING } from "../project/dot_env.ts";
import { approvalsFolder, listApprovals } from "../project/kept_approvals.ts";
import { fileThatSets, type Settings, skillRoots } from "../project/settings.ts";
import { findRuntime, variablesFor, versionOf } from "../runtimes/program.ts";
import { howToInstall, RUNTIME_NAMES, RUNTIMES } from "../runtimes/table.ts";
import { loadRegistry } from "../skill/load.ts";
import { messageOf } from "../support/errors.ts";
import { displayPath, writeAtomically } from "../support/files.ts";
import { option } from "../support/options.ts";
import { addressOf, isLocal, type ProviderConfig, PROVIDERS, runsLocally } from "../model/config.ts";
import { type Model, ModelError, type ModelProfile } from "../model/model.ts";
import { createModel, windowControl } from "../model/provider.ts";
import { findEmbedder, requireProvider } from "../project/model.ts";
import { oneLine } from "../support/terminal_text.ts";
import { trustedSkills } from "../tools/policy/trust.ts";
import { type CallProbe, measureSpeed, tryCall } from "./model_probes.ts";

const SMALLEST_USEFUL_WINDOW = 8192;
/** The token counts of a typical task, with one bundled skill and one tool call. */
const TYPICAL_TASK = { read: 800, written: 110 };

export interface Check {
  name: string;
  status: "ok" | "warning" | "failed";
  /** Unless the status is `ok`, this ends with the remedy. */
  detail: string;
  /** For `failed`: what a task would have thrown. */
  error?: unknown;
}

const ok = (name: string, detail: string): Check => ({ name, status: "ok", detail });
const warning = (name: string, detail: string): Check => ({ name, status: "warning", detail });

function failed(name: string, error: unknown): Check {
  return { name, status: "failed", detail: messageOf(error), error };
}

/** Checks the set-up, with one small request to the model. That comes last, as a local model may be slow to load. */
export async function* doctor(settings: Settings): AsyncGenerator<Check> {
  yield settingsCheck(settings);
  yield skillsCheck(settings);
  yield stateCheck(settings);
  yield approvalsCheck(settings);
  yield interpreterCheck(settings, "python", ".py");
  yield interpreterCheck(settings, "shell", ".sh");
  yield await requireSandbox(settings.env).then(
    () => ok("sandbox", `${option("grants.sandbox")} confined a test command`),
    (error) => warning("sandbox", messageOf(error)),
  );
  yield* await traceChecks(settings);
  yield* runtimeChecks(settings);
  yield* providerChecks(settings);
}

/** Values are left out, since some are keys. */
function settingsCheck(settings: Settings): Check {
  const flags = Object.entries(settings.overrides).filter(([, value]) => value !== undefined)
    .map(([name]) => `${option(name as keyof Settings["overrides"])} from the command line`);
  const variables = Object.keys(settings.env).filter((name) => SETTING.exec(name)?.[1] === name).sort()
    .map((name) => `${name} from ${sourceOf(name, settings)}`);
  const none = `None is set. Put your own in ${settings.userFile ?? ".env"}`;
  return ok("settings", [...flags, ...variables].join("\n") || none);
}

function sourceOf(name: string, settings: Settings): string {
  const file = fileThatSets(name, settings);
  return file ? displayPath(file) : "the environment";
}

function approvalsCheck(settings: Settings): Check {
  const folder = approvalsFolder(settings);
  const kept = [...listApprovals(settings)];
  const lines = kept.map(({ file, what }) => `${oneLine(what, 200)}\n  to withdraw it, delete ${file}`);
  try {
    const trustFile = join(folder, "trust.json");
    const skills = Object.keys(trustedSkills(trustFile)).map((path) => oneLine(displayPath(path)));
    if (skills.length > 0) lines.push(`trusting ${skills.join(", ")}\n  to withdraw it, delete ${trustFile}`);
    return ok("approvals", lines.join("\n") || "none kept for this project");
  } catch (error) {
    return warning("approvals", [...lines, messageOf(error)].join("\n"));
  }
}

function skillsCheck(settings: Settings): Check {
  try {
    const { skills, problems } = loadRegistry(skillRoots(settings));
    if (skills.length === 0 && problems.length === 0) {
      return warning("skills", `None found. Check ${option("skillsDirs")}, or run "agent skills new NAME".`);
    }
    const sources = [...Map.groupBy(skills, ({ source }) => source)];
    const found = sources.map(([source, all]) => `${all.length} ${source}`).join(", ") || "none";
    const [first] = problems;
    if (!first) return ok("skills", found);
    const more = problems.length > 1 ? ` (and ${problems.length - 1} more)` : "";
    const problem = `${displayPath(first.file)}: ${first.reason}${more}`;
    return warning("skills", `${found}. ${problem} Run "agent validate".`);
  } catch (error) {
    return failed("skills", error);
  }
}

function stateCheck({ agentHome }: Settings): Check {
  try {
    Deno.mkdirSync(agentHome, { recursive: true, mode: 0o700 });
    // The file has content, because an empty one can be made even on a full disk.
    const probe = join(agentHome, crypto.randomUUID());
    writeAtomically(probe, "probe");
    Deno.removeSync(probe);
  } catch {
    const problem = `${agentHome} is not writable or its disk is full, so nothing is saved.`;
    return warning("state", `${problem} Set AGENT_HOME to another folder.`);
  }
  try {
    readTallies(statsFile(agentHome));
    return ok("state", agentHome);
  } catch (error) {
    return warning("state", messageOf(error));
  }
}

function interpreterCheck({ env }: Settings, name: string, extension: string): Check {
  try {
    const interpreter = chooseInterpreter(`script${extension}`, "", env.PATH ?? env.Path ?? "");
    return ok(name, interpreter === "own" ? "built in" : interpreter.command);
  } catch {
    return warning(name, `Not on the PATH. Install it if your skills run ${extension} scripts.`);
  }
}

/** Never prompts for approval, so it reports what an unapproved task would do. */
async function traceChecks(settings: Settings): Promise<Check[]> {
  const checks: Check[] = [];
  const unasked = { ...settings, listener: { ...settings.listener, ask: undefined } };
  const options = await approvedTraceOptions(unasked, (message) => checks.push(warning("traces", message)));
  if (!options) return checks;
  const origins = options.collectors.map(({ url }) => new URL(url).origin).join(" and ");
  const content = options.withContent ? "with content" : "without content";
  return [...checks, ok("traces", `set to go to ${origins}, ${content}`)];
}

/** Checks each installed runtime. Logins are not tested, because that would cost a model call. */
async function* runtimeChecks(settings: Settings): AsyncGenerator<Check> {
  for (const name of RUNTIME_NAMES) {
    const runtime = RUNTIMES[name];
    const env = variablesFor(runtime, settings.userEnv);
    const program = findRuntime(runtime, env);
    if (!program) continue;
    const version = await versionOf(program, env).catch(() => undefined);
    if (!version) yield warning(name, `${program} does not give its version. ${howToInstall(runtime)}.`);
    else if (!runtime.version || version === runtime.version) yield ok(name, version);
    else yield ok(name, `${version} (tested with ${runtime.version})`);
  }
}

async function* providerChecks(settings: Settings): AsyncGenerator<Check> {
  const config = await requireProvider(settings).catch((error: Error) => error);
  if (config instanceof Error) return yield failed("provider", config);
  const model = createModel(config);
  const profile = await model.profile();
  const started = performance.now();
  const probe = await tryCall(model, profile.toolCalls).catch(keepModelError);
  const error = probe instanceof ModelError ? probe : undefined;
  const seconds = ((performance.now() - started) / 1000).toFixed(1);

  if (error?.kind === "unreachable") return yield failed("provider", error);
  yield ok("provider", `${config.provider} at ${addressOf(config)}`);
  if (error?.kind === "auth" || error?.kind === "billing") return yield failed("key", error);
  const { provider, baseUrl, keyVariable } = config;
  yield ok("key", keyVariable ? `${keyVariable}, from ${sourceOf(keyVariable, settings)}` : "none needed");
  if (probe instanceof ModelError) return yield failed("model", probe);
  yield ok("model", `${config.model} answered in ${seconds} s`);
  yield toolsCheck(probe, config);
  // A server that loads models on demand may state the window only now.
  yield await windowCheck(profile.contextWindow ? profile : await createModel(config).profile(), config);
  if (runsLocally(provider) || isLocal(new URL(baseUrl).hostname)) yield await speedCheck(model);
  try {
    const embedder = await findEmbedder(settings);
    const [vector] = await embedder?.embed(["Hello"]) ?? [];
    if (vector) yield ok("embeddings", `${embedder?.name}, ${vector.length} dimensions`);
  } catch (error) {
    yield failed("embeddings", error);
  }
}

/** Returns a provider's error so that it can be reported. Any other error is a bug, and is rethrown. */
function keepModelError(error: unknown): ModelError {
  if (error instanceof ModelError) return error;
  throw error;
}

function toolsCheck({ toolCalls, worked }: CallProbe, { provider }: ProviderConfig): Check {
  const remedy = `For better results, use one such as ${PROVIDERS[provider].model}.`;
  if (toolCalls === "native") {
    if (worked) return ok("tools", "a test call worked");
    return warning("tools", `The model accepts tools, but did not make a test call. ${remedy}`);
  }
  const problem = toolCalls === "none" ? "does not support tools" : "is too small to call tools freely";
  if (worked) return ok("tools", `a test call worked, constrained by a schema since the model ${problem}`);
  const cause = `The model ${problem}, and failed a test call that was constrained by a schema.`;
  return warning("tools", `${cause} ${remedy}`);
}

async function speedCheck(model: Model): Promise<Check> {
  const speed = await measureSpeed(model).catch(keepModelError);
  if (speed instanceof ModelError) return warning("speed", `Not measured. ${speed.message}`);
  if (!speed) return ok("speed", "not measured, as the reply came all at once");
  const seconds = Math.ceil(TYPICAL_TASK.read / speed.reading + TYPICAL_TASK.written / speed.writing);
  const rates = `reads ${Math.round(speed.reading)} tokens a second and writes ${speed.writing.toFixed(1)}`;
  return ok("speed", `${rates}, so a task with one tool takes about ${seconds} s`);
}

async function windowCheck({ contextWindow }: ModelProfile, config: ProviderConfig): Promise<Check> {
  const { setBy, loaded } = await windowControl(config);
  if (setBy === "hidden") {
    const cause = "This server hides Ollama's native API, so the window cannot be set";
    const remedy = "Expose /api, or set LLM_CONTEXT_WINDOW to the server's OLLAMA_CONTEXT_LENGTH.";
    return warning("window", `${cause} and long requests may be cut. ${remedy}`);
  }
  if (contextWindow === undefined) return ok("window", "not stated; LLM_CONTEXT_WINDOW sets it");
  const size = contextWindow.toLocaleString("en-US");
  if (contextWindow < SMALLEST_USEFUL_WINDOW) {
    const weSetIt = setBy === "request" || config.contextWindow;
    const remedy = weSetIt ? "Raise LLM_CONTEXT_WINDOW" : "Start the server with a larger window";
    return warning("window", `Long skills will not fit in ${size} tokens. ${remedy}, or use another model.`);
  }
  if (!loaded || loaded >= contextWindow) return ok("window", `${size} tokens`);
  return ok("window", `${loaded.toLocaleString("en-US")} tokens now, and up to ${size} when a task needs it`);
}
