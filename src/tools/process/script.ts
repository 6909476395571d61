import { dirname, join } from "node:path";
import { filesBelow } from "../../skill/files.ts";
import type { Skill } from "../../skill/skill.ts";
import { messageOf } from "../../support/errors.ts";
import { readText, statOrNothing } from "../../support/files.ts";
import { LIMITS } from "../limits.ts";
import { chooseInterpreter, type Interpreter } from "./interpreters.ts";
import { type Launch, launchSelf } from "./self.ts";

/** `path` lies within the skill. */
export interface Script {
  skill: Skill;
  path: string;
  source: string;
  interpreter: Interpreter;
}

const TYPESCRIPT = /\.m?ts$/;
const IMPORTS_TYPESCRIPT = /\.m?ts["']/;
const SHELL = /\b(ba|da|z|k)?sh(\.exe)?$/;

/** Throws if nothing can run it, so that nobody is asked to approve it in vain. */
export function openScript(skill: Skill, path: string, searchPath: string): Script {
  const file = join(skill.folder, path);
  const source = readText(file, LIMITS.sourceBytes);
  const usesPackages = [skill.folder, dirname(file)].some((folder) =>
    statOrNothing(join(folder, "node_modules"))
  );
  const interpreter = chooseInterpreter(path, source.split(/[\r\n]/, 1)[0]!, searchPath, usesPackages);
  return { skill, path, source, interpreter };
}

/** A script that cannot run where it lies runs from a copy of its skill, which disposal removes. */
export async function launchScript(
  script: Script,
  args: string[],
  env: Launch["env"],
): Promise<Launch & Disposable> {
  const { skill, interpreter } = script;
  const edits = await neededEdits(script);
  // Other programs cannot see the files inside the binary.
  const copy = edits.size > 0 || skill.source === "bundled" ? copyFolder(skill.folder, edits) : undefined;
  const folder = copy ?? skill.folder;
  const file = join(folder, script.path);
  const start = interpreter === "own"
    ? launchSelf("__script", file, ...args)
    : { command: interpreter.command, args: [...interpreter.args, file, ...args], env: {} };
  // Skills import their own modules as `scripts.name`, and must not change by being run.
  const python = { PYTHONPATH: folder, PYTHONDONTWRITEBYTECODE: "1", PYTHONUTF8: "1", PYTHONUNBUFFERED: "1" };
  return {
    ...start,
    env: { ...python, ...env, ...start.env },
    [Symbol.dispose]: () => copy && Deno.removeSync(copy, { recursive: true }),
  };
}

async function neededEdits({ skill, path, source, interpreter }: Script): Promise<Map<string, string>> {
  const edits = new Map<string, string>();
  if (interpreter !== "own") {
    // A shell trips over line ends other than LF, and a byte order mark.
    const clean = source.replace(source.includes("\n") ? /\r\n/g : /\r/g, "\n");
    const differs = SHELL.test(interpreter.command) &&
      clean !== Deno.readTextFileSync(join(skill.folder, path));
    return differs ? edits.set(path, clean) : edits;
  }
  if (TYPESCRIPT.test(path) || IMPORTS_TYPESCRIPT.test(source)) {
    for (const name of filesBelow(skill.folder).filter((name) => TYPESCRIPT.test(name))) {
      edits.set(name, await stripTypes(skill.folder, name));
    }
  }
  // The runtime's own main module is this program.
  const code = edits.get(path) ?? source;
  return code.includes("import.meta.main")
    ? edits.set(path, code.replaceAll("import.meta.main", "true"))
    : edits;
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
    const bytes = edits.has(name)
      ? new TextEncoder().encode(edits.get(name))
      : Deno.readFileSync(join(folder, name));
    Deno.mkdirSync(dirname(target), { recursive: true });
    Deno.writeFileSync(target, bytes, { mode: 0o700 });
  }
  return copy;
}
