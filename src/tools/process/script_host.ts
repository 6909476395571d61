import Module from "node:module";
import process from "node:process";
import { pathToFileURL } from "node:url";

const COMMON_JS = /\brequire\s*[(.]|\bmodule\.exports\b|\b__dirname\b/;
const ES_MODULE = /^\s*(import|export)[\s{*"'.]/m;

/** Runs a skill's JavaScript in this process, as if Node or Deno had been started on it. */
export async function hostScript([script = "", ...args]: string[]): Promise<void> {
  Object.defineProperty(Deno, "args", { value: args });
  process.argv.splice(1, Infinity, script, ...args);
  const source = Deno.readTextFileSync(script);
  if (script.endsWith(".cjs") || (COMMON_JS.test(source) && !ES_MODULE.test(source))) runCommonJs(script);
  else await import(pathToFileURL(script).href);
}

/** `require` cannot load a file as the main module, which scripts test for. */
function runCommonJs(script: string): void {
  (Module as unknown as { _load(path: string, parent: null, isMain: boolean): void })._load(
    script,
    null,
    true,
  );
}
