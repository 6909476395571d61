/** Chooses how to run a script so that it has its Python or Node packages. */
import { isBuiltin } from "node:module";
import { basename, delimiter, dirname, isAbsolute, join, posix } from "node:path";
import { isInside, statOrNothing, textOrNothing } from "../../support/files.ts";
import { isRecord, parseJson } from "../../support/json.ts";
import { LIMITS } from "../../support/limits.ts";
import { chooseInterpreter, findProgram, type Interpreter, shebangOf } from "./interpreters.ts";

/** A script's location. `folder` is its skill's folder, and `path` is relative to that. */
export type Place = { folder: string; path: string };

interface ScriptSite extends Place {
  source: string;
  searchPath: string;
  /** Whether dependencies may be downloaded. */
  canInstall: boolean;
}

export interface Runner {
  interpreter: Interpreter;
  /** Added to a failure's message, to say which dependencies the script runs without and how to get them. */
  hint?: string;
  /** An installer such as uv works in a copy of the skill. This gives its arguments before the script's path. */
  installIn?: (copy: string) => string[];
  /** The script must be compiled to JavaScript first, because not every Node version loads TypeScript. */
  needsJavaScript?: boolean;
}

const PYTHON = /^python[\d.]*$/;
const SYSTEM_FOLDER = /^(\/usr(\/local)?|\/opt\/homebrew)?\/bin$/;
/** The block in which a script declares its own dependencies, as PEP 723 defines it. */
const INLINE_BLOCK = /^# \/\/\/ script\r?\n((?:#(?: .*)?\r?\n)+?)# \/\/\/\r?$/m;
const PROJECT_TABLE = /^\[project\][^]*?(?=^\[|$(?![^]))/m;
const SOME_DEPENDENCY = /^\s*dependencies\s*=\s*\[(?:\s|#.*$)*["']/m;
const IN_VENV = Deno.build.os === "windows" ? "Scripts/python.exe" : "bin/python";
const SPECIFIER = /(?:\bfrom|\bimport\s*\(?)\s*["']([^"'\n]+)["']/g;
const TYPE_IMPORT = /^\s*(import|export)\s+type\b[^;"']*["'].*/gm;

export function runnerOf(site: ScriptSite): Runner {
  const { name, args } = shebangOf(site.source);
  const asksForUv = name === "uv" && args.includes("run");
  if (name === "" ? /\.py$/i.test(site.path) : PYTHON.test(name) || asksForUv) return pythonRunner(site);
  return otherRunner({ ...site, searchPath: withOwnPrograms(site, site.searchPath) });
}

/** The skill's own programs come first, so that `python` in a shell script is the skill's Python too. */
export function withOwnPrograms(place: Place, searchPath: string): string {
  const python = venvPython(place);
  const binaries = findAbove(place, "node_modules/.bin").map((found) => join(place.folder, found));
  return [...python ? [dirname(python)] : [], ...binaries, searchPath].join(delimiter);
}

/** Finds files with these names in the script's folder and above, nearest first, as paths within the skill. */
export function findAbove({ folder, path }: Place, ...names: string[]): string[] {
  return path.split("/").map((_, depth, parts) => parts.slice(0, depth).join("/")).reverse()
    .flatMap((parent) => names.map((name) => posix.join(parent, name)))
    .filter((found) => statOrNothing(join(folder, found)));
}

function textOrEmpty(file: string): string {
  return textOrNothing(file, LIMITS.sourceBytes) ?? "";
}

/** The Python of the skill's own virtual environment, unless moving or unzipping the skill has broken it. */
function venvPython(place: Place): string | undefined {
  return findAbove(place, ".venv", "venv").map((venv) => join(place.folder, venv, IN_VENV)).find((python) => {
    const info = statOrNothing(python);
    return info?.isFile && (Deno.build.os === "windows" || (info.mode! & 0o111) !== 0);
  });
}

/** Prefers the script's inline dependencies, then the skill's virtual environment, then the skill's manifest. */
function pythonRunner(site: ScriptSite): Runner {
  const { path, source, searchPath, canInstall } = site;
  const { program, name, args } = shebangOf(source);
  const asksForUv = name === "uv";
  const namesEnvironment = !asksForUv && isAbsolute(program) && !SYSTEM_FOLDER.test(dirname(program));
  const command = namesEnvironment ? findProgram(program, searchPath) : undefined;
  if (command) return { interpreter: { command, args } };

  const inline = INLINE_BLOCK.exec(source)?.[1]?.replace(/^#/gm, "");
  const declaresOwn = SOME_DEPENDENCY.test(inline ?? "") ||
    (asksForUv && args.some((arg) => /^(--with|-w$)/.test(arg)));
  const venv = venvPython(site);
  const manifest = venv || declaresOwn ? undefined : manifestOf(site);
  const wantsUv = declaresOwn || manifest || (!venv && (asksForUv || /requires-python/.test(inline ?? "")));
  const uv = (asksForUv ? [program, "uv"] : ["uv"]).map((one) => findProgram(one, searchPath)).find(Boolean);
  if (wantsUv && canInstall && uv) {
    return { interpreter: { command: uv, args: [] }, installIn: (copy) => uvArguments(site, copy, manifest) };
  }

  const interpreter = venv
    ? { command: venv, args: asksForUv ? [] : args }
    : chooseInterpreter(path, asksForUv ? "#!python3" : source, searchPath);
  if (!declaresOwn && !manifest) return { interpreter };
  const remedy = canInstall
    ? "The user can install uv, which fetches them, or put them in a .venv in the skill's folder."
    : "Nothing can be downloaded here, so the user must put them in a .venv in the skill's folder.";
  const where = manifest ?? "its header";
  return { interpreter, hint: `${path} declares dependencies in ${where}, which may be missing. ${remedy}` };
}

/** The nearest file that lists a dependency. A pyproject.toml often holds only a linter's settings. */
function manifestOf(site: ScriptSite): string | undefined {
  return findAbove(site, "pyproject.toml", "requirements.txt").find((found) => {
    const text = textOrEmpty(join(site.folder, found));
    if (found.endsWith(".toml")) return SOME_DEPENDENCY.test(PROJECT_TABLE.exec(text)?.[0] ?? "");
    return /^\s*[^#\s]/m.test(text);
  });
}

/**
 * uv runs in a copy of the skill. Otherwise it would use the settings, Python and packages of the user's project, and
 * leave a lock file and build products in the skill.
 */
function uvArguments(site: ScriptSite, copy: string, manifest?: string): string[] {
  const { folder, path, source } = site;
  const { name, args } = shebangOf(source);
  const written = name === "uv" ? args.toSpliced(args.indexOf("run"), 1) : [];
  // In `uv run python`, the last word is a command, and the script takes its place.
  if (PYTHON.test(written.at(-1) ?? "") && !/^(-p|--python)$/.test(written.at(-2) ?? "")) written.pop();
  const isProject = manifest !== undefined && basename(manifest) === "pyproject.toml";
  const version = written.includes("-p") ? undefined : versionOf(site);
  const options = [
    ["--quiet"],
    ["--isolated"],
    ["--project", join(copy, posix.dirname(manifest ?? ""))],
    isProject ? ["--no-dev"] : ["--no-project"],
    manifest && !isProject ? ["--with-requirements", withAbsolutePaths(copy, manifest)] : [],
    version ? ["--python", version] : [],
    // Without --frozen, uv would rewrite the script's lock file inside the skill.
    statOrNothing(join(folder, `${path}.lock`)) && !written.includes("--locked") ? ["--frozen"] : [],
    written.includes("-s") ? [] : ["--script"],
  ];
  // uv refuses an option that is given twice.
  const added = options.filter(([flag]) => !written.some((word) => word.split("=")[0] === flag));
  return ["run", ...added.flat(), ...written];
}

/** For a script with an inline block, uv would look for a .python-version above the skill too. */
function versionOf(site: ScriptSite): string | undefined {
  const { name } = shebangOf(site.source);
  if (/^python\d\.\d+$/.test(name)) return name;
  const inline = INLINE_BLOCK.exec(site.source)?.[1];
  if (inline === undefined || findAbove(site, ".python-version").length > 0) return undefined;
  return /^#\s*requires-python\s*=\s*["']([^"']+)/m.exec(inline)?.[1] ?? ">=3";
}

/** Makes the paths in the copied requirements absolute, because uv resolves `-e .` against the working folder. */
function withAbsolutePaths(copy: string, requirements: string): string {
  const file = join(copy, requirements);
  const local = /^(\s*(?:-e\s+|--editable[\s=]+)?)(\.[^\s[;]*|\w[\w.-]*\/[^\s[;]*)/gm;
  const text = textOrEmpty(file).replace(local, (_, option, path) => option + join(dirname(file), path));
  Deno.writeTextFileSync(file, text);
  return file;
}

/** For any script that is not Python. Only Node reads a skill's node_modules, so it runs those that import from there. */
function otherRunner(site: ScriptSite): Runner {
  const { path, source, searchPath, canInstall } = site;
  const { name, args } = shebangOf(source);
  const hasPackages = findAbove(site, "node_modules").length > 0;
  // npx looks in the user's project, and downloads what it does not find there.
  const command = args.findIndex((arg) => !arg.startsWith("-"));
  const installed = name === "npx" && command >= 0 && findProgram(args[command]!, searchPath);
  if (installed && isInside(site.folder, installed)) {
    return { interpreter: { command: installed, args: args.slice(command + 1) } };
  }
  const mustNotDownload = name === "npx" && !canInstall;
  const interpreter = mustNotDownload ? "own" : chooseInterpreter(path, source, searchPath, hasPackages);
  if (interpreter !== "own" && !/\bnode(\.exe)?$/.test(interpreter.command)) return { interpreter };

  if (!hasPackages) return { interpreter, hint: installHint(site) };
  if (!importsPackages(site)) return { interpreter };
  const needsJavaScript = /\.m?ts$/.test(path);
  if (interpreter !== "own") return { interpreter, needsJavaScript };
  const node = findProgram("node", searchPath);
  if (node) return { interpreter: { command: node, args: [] }, needsJavaScript };
  return { interpreter, hint: `${path} imports from node_modules. The user can install Node to run it.` };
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
