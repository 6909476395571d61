/** The agent starts itself, with a hidden first argument that names a role, to run a skill's code in another process. */
import Module from "node:module";
import process from "node:process";
import { fileURLToPath, pathToFileURL } from "node:url";
import envPaths from "env-paths";
import { InputError } from "../support/errors.ts";
import { trustSystemAuthorities } from "../support/network.ts";
import type { Launch } from "./child.ts";

const HOME_VARIABLES = ["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA", "USERPROFILE"];
/** What Deno needs to find its cache of packages. A compiled program carries its packages inside. */
const CACHE_VARIABLES = ["DENO_DIR", "NPM_CONFIG_REGISTRY", ...HOME_VARIABLES];
const COMMON_JS = /\brequire\s*[(.]|\bmodule\.exports\b|\b__dirname\b/;
const ES_MODULE = /^\s*(import|export)[\s{*"'.]/m;

/** How to start this program again in one of the roles of `runInternal`. */
export function launchSelf(...args: string[]): Launch {
  const command = Deno.execPath();
  if (Deno.build.standalone) {
    // Without this check, a host program that ignores the role would spawn itself forever.
    const ignoresRole = Deno.args[0]?.startsWith("__");
    if (ignoresRole) throw new Error('Pass arguments that start with "__" to runInternal.');
    return { command, args, env: ownVariables(["SystemRoot"]), runtime: [command] };
  }
  const inProject = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
  const cache = Deno.env.get("DENO_DIR") ?? envPaths("deno", { suffix: "" }).cache;
  // Without lazy caching, Deno would download the rest of deno.lock, which only the tests use.
  const flags = ["-A", "--quiet", "--unstable-npm-lazy-caching", "--config", inProject("deno.json")];
  const run = ["run", ...flags, fileURLToPath(import.meta.url)];
  const env = ownVariables(["SystemRoot", ...CACHE_VARIABLES]);
  if (Deno.build.os !== "windows") env.DENO_DIR = cache;
  const runtime = [command, cache, ...["src", "deno.json", "deno.lock"].map(inProject)];
  return { command, args: [...run, ...args], env, runtime };
}

function ownVariables(names: string[]): Record<string, string> {
  const present = names.filter((name) => Deno.env.has(name));
  return Object.fromEntries(present.map((name) => [name, Deno.env.get(name)!]));
}

/** Whether these are arguments that the program starts itself with. Anything else was typed by a user. */
export function isInternal([role, script]: string[]): boolean {
  return role === "__script" ? script !== undefined : role === "__isolate" || role === "__sqlite";
}

/** Runs the role that the first argument names. Do not exit when it returns, since a script may still be running. */
export async function runInternal([role, ...args]: string[]): Promise<number> {
  if (role === "__script") await hostScript(args);
  else if (role === "__isolate" || role === "__sqlite") {
    await (await import("./isolate/host.ts")).hostWorker(role);
  } else throw new InputError(`Unknown command "${role}".`);
  return Deno.exitCode;
}

/** Runs a skill's JavaScript in this process, as if Node or Deno had been started on it. */
async function hostScript([script = "", ...args]: string[]): Promise<void> {
  trustSystemAuthorities(Deno.env);
  Object.defineProperty(Deno, "args", { value: args });
  process.argv.splice(1, Infinity, script, ...args);
  const source = Deno.readTextFileSync(script);
  if (script.endsWith(".cjs") || (COMMON_JS.test(source) && !ES_MODULE.test(source))) runCommonJs(script);
  else await import(pathToFileURL(script).href);
}

function runCommonJs(script: string): void {
  type CommonJsModule = { _compile(code: string, path: string, format: string): void };
  const loader = Module as unknown as {
    _extensions: Record<string, (module: CommonJsModule, path: string) => void>;
    _load(path: string, parent: null, isMain: boolean): void;
  };
  // In a compiled program, the usual loader sees only the files inside the binary.
  loader._extensions[".js"] = loader._extensions[".cjs"] = (module, path) =>
    module._compile(Deno.readTextFileSync(path).replace(/^\uFEFF?#!/, "//"), path, "commonjs");
  // Unlike `require`, this can make it the main module, which scripts test for.
  loader._load(script, null, true);
}

if (import.meta.main) runInternal(Deno.args);
