import Module from "node:module";
import process from "node:process";
import { pathToFileURL } from "node:url";

interface CommonJsLoader {
  _extensions: Record<
    string,
    (module: { _compile(code: string, path: string, format: string): void }, path: string) => void
  >;
  _load(path: string, parent: null, isMain: boolean): void;
}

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

function runCommonJs(script: string): void {
  const loader = Module as unknown as CommonJsLoader;
  // In a compiled program, the usual loader sees only the files inside the binary.
  loader._extensions[".js"] = loader._extensions[".cjs"] = (module, path) =>
    module._compile(Deno.readTextFileSync(path).replace(/^\uFEFF?#!/, "//"), path, "commonjs");
  // Unlike `require`, this can make it the main module, which scripts test for.
  loader._load(script, null, true);
}
