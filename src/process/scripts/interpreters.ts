/** Finds the program that runs a skill's script, and the files around the script that say what it needs. */
import { basename, dirname, extname, isAbsolute, join, posix } from "node:path";
import { InputError } from "../../support/errors.ts";
import { statOrNothing, textOrNothing } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";

const PYTHON = Deno.build.os === "windows" ? ["py", "python", "python3"] : ["python3", "python"];
const BY_EXTENSION: Record<string, string[]> = {
  ".py": PYTHON,
  ".sh": ["bash", "sh"],
  ".bash": ["bash"],
  ".zsh": ["zsh"],
  ".ps1": ["pwsh", "powershell"],
  ".rb": ["ruby"],
  ".pl": ["perl"],
};
const JAVASCRIPT_FILE = /\.(m?ts|[cm]?js)$/i;
const JAVASCRIPT_RUNTIME = /^(node|deno|bun|npx|tsx|ts-node)$/;

/** `own` stands for the JavaScript runtime inside the agent. */
type Interpreter = { command: string; args: string[] } | "own";

/** A script, and what may be used to run it. `folder` is its skill's, and `path` is relative to that. */
export interface ScriptSite {
  folder: string;
  path: string;
  source: string;
  searchPath: string;
  /** Whether dependencies may be downloaded. */
  canInstall: boolean;
}

/** What runs a script with its dependencies. */
export interface Runner {
  interpreter: Interpreter;
  /** Added to a failure's message, to say which dependencies the script runs without and how to get them. */
  hint?: string;
  /** An installer such as uv works in a copy of the skill. This gives its arguments before the script's path. */
  installIn?: (copy: string) => string[];
  /** Node runs it, and cannot be relied on to load a file that is named as TypeScript. */
  needsJavaScript?: boolean;
}

export function looksLikeScript(path: string): boolean {
  if (extname(path) === "") return /^(scripts|bin)\//.test(path);
  if (!JAVASCRIPT_FILE.test(path)) return extname(path).toLowerCase() in BY_EXTENSION;
  // Elsewhere, JavaScript is more often a template or a part of tools.ts.
  return /^(scripts|bin)\//.test(path);
}

/** What the `#!` line of a script runs, past any `env`. All are empty if it has none. */
export function shebangOf(source: string): { program: string; name: string; args: string[] } {
  const [program = "", ...args] =
    /^#![ \t]*(?:\S*\/env[ \t]+(?:-S[ \t]*)?)?(.*)/.exec(source)?.[1]?.trim().split(/\s+/) ?? [];
  return { program, name: basename(program), args };
}

/** Goes by the `#!` line, or else by the extension. `usesPackages` says that the skill has a node_modules. */
export function chooseInterpreter(
  script: string,
  source: string,
  searchPath: string,
  usesPackages: boolean,
): Interpreter {
  const { program, name, args } = shebangOf(source);
  const candidates = program
    ? [program, name, .../^python3?$/.test(name) ? PYTHON : []]
    : BY_EXTENSION[extname(script).toLowerCase()] ??
      (usesPackages && /\.[cm]?js$/.test(script) ? ["node"] : []);
  const command = candidates.map((candidate) => findProgram(candidate, searchPath)).find(Boolean);
  const needsTypeStripping = name === "node" && /\.m?ts$/.test(script) && !usesPackages;
  if (command && !needsTypeStripping) return { command, args };
  if (JAVASCRIPT_FILE.test(script) || JAVASCRIPT_RUNTIME.test(name)) return "own";
  throw new InputError(
    candidates.length > 0
      ? `${script} needs ${name || candidates[0]}, which is not installed or not on the PATH.`
      : `${script} is not a script: it has no #! line and no known extension. To read it, use read_skill_file.`,
  );
}

/** Relative entries of the PATH are skipped, so that the working folder cannot supply the interpreter. */
export function findProgram(
  program: string,
  searchPath: string,
  os: typeof Deno.build.os = Deno.build.os,
): string | undefined {
  const isWindows = os === "windows";
  const file = isWindows && !/\.exe$/i.test(program) ? `${program}.exe` : program;
  const folders = isWindows ? searchPath.replaceAll('"', "").split(";") : searchPath.split(":");
  const places = isAbsolute(file) ? [file] : folders.map((folder) => join(folder, file));
  const git = isWindows && /^(ba)?sh\.exe$/.test(file) && findProgram("git", searchPath, os);
  // Git's installer puts only Git\cmd on the PATH, and its shells in Git\bin.
  if (git) places.push(...["..", "../.."].map((up) => join(dirname(git), up, "bin", file)));
  return places.find((place) =>
    isAbsolute(place) && statOrNothing(place)?.isFile && !(isWindows && isStub(place))
  );
}

/** WSL's bash cannot open a Windows path, and the Store's python is only an installer until Python is installed. */
function isStub(file: string): boolean {
  if (/[\\/](System32|Sysnative|SysWOW64|WindowsApps)[\\/]bash\.exe$/i.test(file)) return true;
  if (!/[\\/]WindowsApps[\\/]python3?\.exe$/i.test(file)) return false;
  return ![...Deno.readDirSync(dirname(file))].some(({ name }) =>
    name.startsWith("PythonSoftwareFoundation.")
  );
}

/** The files of these names that lie beside the script or above it, as paths within the skill, nearest first. */
export function findAbove(
  { folder, path }: Pick<ScriptSite, "folder" | "path">,
  ...names: string[]
): string[] {
  return path.split("/").map((_, depth, parts) => parts.slice(0, depth).join("/")).reverse()
    .flatMap((parent) => names.map((name) => posix.join(parent, name)))
    .filter((found) => statOrNothing(join(folder, found)));
}

/** A file that cannot be read declares nothing. */
export function textOrEmpty(file: string): string {
  return textOrNothing(file, LIMITS.sourceBytes) ?? "";
}
