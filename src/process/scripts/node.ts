/** Chooses how to run any script that is not Python. Most of the work is deciding when JavaScript needs Node. */
import { isBuiltin } from "node:module";
import { dirname, join, posix } from "node:path";
import { isInside } from "../../support/files.ts";
import { isRecord, parseJson } from "../../support/json.ts";
import {
  chooseInterpreter,
  findAbove,
  findProgram,
  type Runner,
  type ScriptSite,
  shebangOf,
  textOrEmpty,
} from "./interpreters.ts";

const SPECIFIER = /(?:\bfrom|\bimport\s*\(?)\s*["']([^"'\n]+)["']/g;
const TYPE_IMPORT = /^\s*(import|export)\s+type\b[^;"']*["'].*/gm;

/** Only Node reads a skill's node_modules, so it runs the scripts that import from there. */
export function runnerFor(site: ScriptSite): Runner {
  const { path, source, searchPath, canInstall } = site;
  const { name, args } = shebangOf(source);
  const hasPackages = findAbove(site, "node_modules").length > 0;
  // npx looks in the user's project, and downloads what it does not find there.
  const command = args.findIndex((arg) => !arg.startsWith("-"));
  const installed = name === "npx" && command >= 0 && findProgram(args[command]!, searchPath);
  if (installed && isInside(site.folder, installed)) {
    return { interpreter: { command: installed, args: args.slice(command + 1) } };
  }
  const interpreter = name === "npx" && !canInstall
    ? "own"
    : chooseInterpreter(path, source, searchPath, hasPackages);
  if (interpreter !== "own" && !/\bnode(\.exe)?$/.test(interpreter.command)) return { interpreter };

  if (!hasPackages) return { interpreter, hint: installHint(site) };
  if (!importsPackages(site)) return { interpreter };
  const node = interpreter === "own" ? findProgram("node", searchPath) : interpreter.command;
  if (!node) {
    return { interpreter, hint: `${path} imports from node_modules. The user can install Node to run it.` };
  }
  return {
    interpreter: interpreter === "own" ? { command: node, args: [] } : interpreter,
    needsJavaScript: /\.m?ts$/.test(path),
  };
}

/** Whether the script or a module that it imports uses a package, while none of them uses Deno's API. */
function importsPackages({ folder, path }: ScriptSite): boolean {
  const files = new Set([join(folder, path)]);
  let found = false;
  for (const file of files) {
    const code = textOrEmpty(file).replace(TYPE_IMPORT, "");
    if (/\bDeno\.\w/.test(code)) return false;
    for (const [, specifier = ""] of code.matchAll(SPECIFIER)) {
      const target = join(dirname(file), specifier);
      if (!specifier.startsWith(".")) found ||= !specifier.includes(":") && !isBuiltin(specifier);
      else if (isInside(folder, target)) files.add(target);
    }
  }
  return found;
}

function installHint(site: ScriptSite): string | undefined {
  const manifest = findAbove(site, "package.json").find((found) => {
    const value = parseJson(textOrEmpty(join(site.folder, found)));
    return isRecord(value) && Object.keys(value.dependencies ?? {}).length > 0;
  });
  return manifest &&
    `${site.path} declares dependencies in ${manifest}, which are not installed. ` +
      `The user can run "npm install" in ${join(site.folder, posix.dirname(manifest))}.`;
}
