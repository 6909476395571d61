import { basename, delimiter, extname, isAbsolute, join } from "node:path";
import { InputError } from "../../support/errors.ts";
import { statOrNothing } from "../../support/files.ts";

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

/** `own` is the runtime inside this program. */
export type Interpreter = { command: string; args: string[] } | "own";

export function looksLikeScript(path: string): boolean {
  if (extname(path) === "") return /^(scripts|bin)\//.test(path);
  if (!JAVASCRIPT_FILE.test(path)) return extname(path).toLowerCase() in BY_EXTENSION;
  // Elsewhere, JavaScript is more often a template or a part of tools.ts.
  return /^(scripts|bin)\//.test(path);
}

/** By the shebang, or else by the extension. `usesPackages`: the skill has a node_modules, which only Node reads. */
export function chooseInterpreter(
  script: string,
  firstLine: string,
  searchPath: string,
  usesPackages: boolean,
): Interpreter {
  const [program = "", ...args] =
    /^#!\s*(?:\S*\/env\s+(?:-S\s*)?)?(.*)/.exec(firstLine)?.[1]?.trim().split(/\s+/) ?? [];
  const name = basename(program);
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
function findProgram(program: string, searchPath: string): string | undefined {
  const ending = Deno.build.os === "windows" ? ".exe" : "";
  const places = isAbsolute(program)
    ? [program]
    : searchPath.split(delimiter).map((folder) => join(folder, program));
  return places.filter(isAbsolute).map((place) => place + ending).find((place) =>
    statOrNothing(place)?.isFile
  );
}
