import { join } from "node:path";
import { approvedTraceOptions } from "../observe/observers.ts";
import { readTallies, statsFile } from "../observe/stats_store.ts";
import { requireSandbox } from "../process/sandbox/sandbox.ts";
import { chooseInterpreter } from "../process/scripts/interpreters.ts";
import { exportedVariables, type Settings, skillRoots } from "../project/settings.ts";
import { findRuntime, variablesFor, versionOf } from "../runtimes/program.ts";
import { howToInstall, RUNTIME_NAMES, RUNTIMES } from "../runtimes/table.ts";
import { loadRegistry } from "../skill/load.ts";
import { messageOf } from "../support/errors.ts";
import { displayPath, writeAtomically } from "../support/files.ts";
import { option } from "../support/options.ts";
import { type Check, failed, ok, warning } from "./check.ts";
import { providerChecks } from "./provider_checks.ts";

/** Checks the set-up, with one small request to the model. That comes last, as a local model may be slow to load. */
export async function* doctor(settings: Settings): AsyncGenerator<Check> {
  yield skillsCheck(settings);
  yield stateCheck(settings);
  yield interpreterCheck(settings, "python", ".py");
  yield interpreterCheck(settings, "shell", ".sh");
  yield await sandboxCheck(settings);
  yield* await traceChecks(settings);
  yield* runtimeChecks(settings);
  yield* providerChecks(settings);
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
    const trial = join(agentHome, crypto.randomUUID());
    writeAtomically(trial, "trial");
    Deno.removeSync(trial);
  } catch {
    return warning(
      "state",
      `${agentHome} is not writable or its disk is full, so nothing is saved. Set AGENT_HOME to another folder.`,
    );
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

async function sandboxCheck({ env }: Settings): Promise<Check> {
  try {
    await requireSandbox(env);
    return ok("sandbox", `${option("grants.sandbox")} confined a trial command`);
  } catch (error) {
    return warning("sandbox", messageOf(error));
  }
}

/** It asks for no approval, and shows what a task would do without one. */
async function traceChecks(settings: Settings): Promise<Check[]> {
  const checks: Check[] = [];
  const unasked = { ...settings, listener: { ...settings.listener, ask: undefined } };
  const options = await approvedTraceOptions(unasked, (message) => checks.push(warning("traces", message)));
  if (!options) return checks;
  const origins = options.collectors.map(({ url }) => new URL(url).origin).join(" and ");
  const content = options.withContent ? "with content" : "without content";
  return [...checks, ok("traces", `set to go to ${origins}, ${content}`)];
}

/** One for each runtime that is installed. Its login is not tried, as that would cost a call of its model. */
async function* runtimeChecks(settings: Settings): AsyncGenerator<Check> {
  for (const name of RUNTIME_NAMES) {
    const runtime = RUNTIMES[name];
    const env = variablesFor(runtime, exportedVariables(settings));
    const program = findRuntime(runtime, env);
    if (!program) continue;
    const version = await versionOf(program, env).catch(() => undefined);
    if (!version) yield warning(name, `${program} does not give its version. ${howToInstall(runtime)}.`);
    else if (!runtime.version || version === runtime.version) yield ok(name, version);
    else yield ok(name, `${version} (tested with ${runtime.version})`);
  }
}
