/** Finds the program that runs a script, by its `#!` line or its extension, or the program behind a `.cmd` file. */
import { basename, dirname, extname, isAbsolute, join } from "node:path";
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
const BATCH_FILE = /\.(cmd|bat)$/i;
/** The interpreter's flags, and a path from the file's own folder. npm's own `npx.cmd` has the path in a variable. */
const SHIM_TARGET = /((?: +-\S+)*) *"(?:NP[MX]_CLI_JS=)?%~?dp0%?\\([^"]+)"(?: +%\*|(?<=-cli\.js"))/;

type Command = { command: string; args: string[] };
/** `own` stands for the JavaScript runtime inside the agent. */
export type Interpreter = Command | "own";

export function looksLikeScript(path: string): boolean {
  // Outside these folders, JavaScript is more often a template or a part of tools.ts.
  if (extname(path) === "" || JAVASCRIPT_FILE.test(path)) return /^(scripts|bin)\//.test(path);
  return extname(path).toLowerCase() in BY_EXTENSION;
}

/** Parses a script's `#!` line, skipping `env`. All fields are empty if there is no such line. */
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
  usesPackages = false,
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
  const problem = candidates.length > 0
    ? `needs ${name || candidates[0]}, which is not installed or not on the PATH.`
    : "is not a script: it has no #! line and no known extension. To read it, use read_skill_file.";
  throw new InputError(`${script} ${problem}`);
}

/** Relative entries of the PATH are skipped, so that the working folder cannot supply the interpreter. */
export function findProgram(program: string, searchPath: string, os = Deno.build.os): string | undefined {
  const isWindows = os === "windows";
  const files = isWindows && !/\.(exe|cmd)$/i.test(program)
    ? [`${program}.exe`, `${program}.cmd`]
    : [program];
  const folders = isWindows ? searchPath.replaceAll('"', "").split(";") : searchPath.split(":");
  const places = isAbsolute(program) ? files : folders.flatMap((one) => files.map((file) => join(one, file)));
  const git = isWindows && /^(ba)?sh(\.exe)?$/.test(program) && findProgram("git", searchPath, os);
  // Git's installer puts only Git\cmd on the PATH, and its shells in Git\bin.
  if (git) places.push(...["..", "../.."].map((up) => join(dirname(git), up, "bin", files[0]!)));
  const found = places.values().filter((place) => isAbsolute(place) && statOrNothing(place)?.isFile);
  return found.find((place) => !isWindows || (BATCH_FILE.test(place) ? readShim(place) : !isStub(place)));
}

/** What to start on Windows. A batch file is never run, because cmd.exe would read its arguments as commands. */
export function forWindows({ command, args }: Command, env: Record<string, string>): Command {
  const searchPath = env.PATH ?? env.Path ?? "";
  const file = findProgram(command, searchPath, "windows") ?? command;
  if (!BATCH_FILE.test(file)) return { command: file, args };
  const shim = isAbsolute(file) && readShim(file);
  if (!shim) throw new InputError(`${command} is missing, or is a batch file. Name the program itself.`);
  const program = findProgram(shim.command, `${dirname(file)};${searchPath}`, "windows") ?? shim.command;
  return { command: program, args: [...shim.args, ...args] };
}

/** What a `.cmd` file starts, if npm or pnpm wrote it to pass its arguments on. */
function readShim(file: string): Command | undefined {
  const text = textOrNothing(file, LIMITS.sourceBytes) ?? "";
  const [, flags = "", path = ""] = SHIM_TARGET.exec(text) ?? [];
  const target = join(dirname(file), ...path.split("\\"));
  if (/\.exe$/i.test(path)) return { command: target, args: [] };
  const interpreter = path && /\\(\w+\.exe)"/.exec(text)?.[1];
  return interpreter ? { command: interpreter, args: [...flags.match(/\S+/g) ?? [], target] } : undefined;
}

/** WSL's bash cannot open a Windows path, and the Store's python is only an installer until Python is installed. */
function isStub(file: string): boolean {
  if (/[\\/](System32|Sysnative|SysWOW64|WindowsApps)[\\/]bash\.exe$/i.test(file)) return true;
  if (!/[\\/]WindowsApps[\\/]python3?\.exe$/i.test(file)) return false;
  const installed = [...Deno.readDirSync(dirname(file))];
  return !installed.some(({ name }) => name.startsWith("PythonSoftwareFoundation."));
}
