/** Turns a skill's script into a command line, working from a corrected copy of the skill where one is needed. */
import { writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { filesBelow } from "../../skill/files.ts";
import type { Skill } from "../../skill/skill.ts";
import { messageOf } from "../../support/errors.ts";
import { readText, statOrNothing } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import type { Launch } from "../child.ts";
import { launchSelf } from "../self.ts";
import { findAbove, type Place, type Runner, runnerOf, withOwnPrograms } from "./dependencies.ts";

interface Script extends Runner, Place {
  isBundled: boolean;
  source: string;
}

const TYPESCRIPT = /\.m?ts$/;
const IMPORTS_TYPESCRIPT = /\.m?ts["']/;
const TYPESCRIPT_SPECIFIER = /((?:\bfrom|\bimport\s*\(?)\s*["']\.[^"'\n]*\.m?ts)(?=["'])/g;
/** Added to the name of a TypeScript file that Node is to load. */
const AS_JAVASCRIPT = ".mjs";
const SHELL = /\b(ba|da|z|k)?sh(\.exe)?$/;

/**
 * Throws if no interpreter is found, so that the user is not asked to approve a script that cannot run.
 * Without `canInstall`, nothing is chosen that would download dependencies.
 */
export function openScript(skill: Skill, path: string, searchPath: string, canInstall = true): Script {
  const { folder } = skill;
  const source = readText(join(folder, path), LIMITS.sourceBytes);
  const site = { folder, path, source, canInstall, searchPath };
  return { ...site, ...runnerOf(site), isBundled: skill.source === "bundled" };
}

/** A script that cannot run in place runs from a copy of its skill. Disposing of the result removes the copy. */
export async function launchScript(
  script: Script,
  args: string[],
  env: Launch["env"],
): Promise<Launch & Disposable> {
  const { path, interpreter, installIn, needsJavaScript } = script;
  const edits = await neededEdits(script);
  // Other programs cannot see the files inside the binary.
  const runsFromCopy = edits.size > 0 || script.isBundled;
  const copy = runsFromCopy || installIn ? copyFolder(script.folder, edits) : undefined;
  if (runsFromCopy) linkInstalled(script, copy!);
  const folder = runsFromCopy ? copy! : script.folder;
  const file = join(folder, needsJavaScript ? path + AS_JAVASCRIPT : path);
  const start = interpreter === "own" ? launchSelf("__script", file, ...args) : {
    command: interpreter.command,
    args: [...installIn?.(copy!) ?? interpreter.args, file, ...args],
    env: {},
  };
  // PYTHONPATH lets a script import `scripts.name`. Bytecode is off so that a run leaves the skill unchanged.
  const PYTHONPATH = [folder, env.PYTHONPATH].filter(Boolean).join(delimiter);
  const python = { PYTHONDONTWRITEBYTECODE: "1", PYTHONUTF8: "1", PYTHONUNBUFFERED: "1" };
  const paths = Object.entries(env).filter(([name]) => name.toUpperCase() === "PATH")
    .map(([name, value]) => [name, withOwnPrograms(script, value)]);
  return {
    ...start,
    env: { ...python, ...env, PYTHONPATH, ...Object.fromEntries(paths), ...start.env },
    reads: copy ? [copy] : [],
    [Symbol.dispose]: () => copy && Deno.removeSync(copy, { recursive: true }),
  };
}

/** The files that must differ in the copy, with their new text. */
async function neededEdits(script: Script): Promise<Map<string, string>> {
  const { folder, path, source, interpreter, needsJavaScript } = script;
  const edits = new Map<string, string>();
  if (interpreter !== "own" && !needsJavaScript) {
    // Shells fail on CR line endings and on a byte order mark.
    const clean = source.replace(source.includes("\n") ? /\r\n/g : /\r/g, "\n");
    const differs = SHELL.test(interpreter.command) && clean !== Deno.readTextFileSync(join(folder, path));
    return differs ? edits.set(path, clean) : edits;
  }
  if (TYPESCRIPT.test(path) || IMPORTS_TYPESCRIPT.test(source)) {
    const names = filesBelow(folder).filter((name) => TYPESCRIPT.test(name));
    for (const name of names) edits.set(name, await stripTypes(folder, name));
  }
  // In the agent's own runtime the main module is the agent, and an older Node has no `import.meta.main`.
  const code = edits.get(path) ?? source;
  if (code.includes("import.meta.main")) edits.set(path, code.replaceAll("import.meta.main", "true"));
  if (!needsJavaScript) return edits;
  const repointed = (text: string): string => text.replace(TYPESCRIPT_SPECIFIER, `$1${AS_JAVASCRIPT}`);
  return new Map([...edits].map(([name, text]) => [name + AS_JAVASCRIPT, repointed(text)]));
}

/** The compiled program cannot read TypeScript. A file that does not parse fails only if it is imported. */
async function stripTypes(folder: string, name: string): Promise<string> {
  const { transform } = await import("sucrase");
  try {
    const source = readText(join(folder, name), LIMITS.sourceBytes);
    return transform(source, { transforms: ["typescript"], disableESTransforms: true }).code;
  } catch (error) {
    return `throw new SyntaxError(${JSON.stringify(`${name}: ${messageOf(error)}`)});`;
  }
}

function copyFolder(folder: string, edits: Map<string, string>): string {
  const copy = Deno.makeTempDirSync({ prefix: "agent-skill-" });
  for (const name of new Set([...filesBelow(folder), ...edits.keys()])) {
    const target = join(copy, name);
    Deno.mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, edits.get(name) ?? Deno.readFileSync(join(folder, name)), { mode: 0o700 });
  }
  return copy;
}

/** Installed packages are symlinked into the copy, because they are large and break when moved. */
function linkInstalled(script: Script, copy: string): void {
  for (const name of findAbove(script, "node_modules", ".venv", "venv")) {
    // Windows lets anyone make a junction, but not a symbolic link.
    const [target, link] = [join(script.folder, name), join(copy, name)];
    if (!statOrNothing(link)) Deno.symlinkSync(target, link, { type: "junction" });
  }
}
