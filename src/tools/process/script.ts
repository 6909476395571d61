import { dirname, extname, join } from "node:path";
import { filesBelow } from "../../skill/files.ts";
import type { Skill } from "../../skill/skill.ts";
import { messageOf } from "../../support/errors.ts";
import { readText, statOrNothing } from "../../support/files.ts";
import { LIMITS } from "../limits.ts";
import { chooseInterpreter } from "./interpreters.ts";
import { type Launch, launchSelf } from "./self.ts";

export interface PreparedScript {
  /** Gives the command line, and a way to clear up after it. */
  launch(args: string[], env: Record<string, string>): Promise<Launch & Disposable>;
}

const TYPESCRIPT = /\.m?ts$/;

/** `script` is a path within the skill. Throws, before anyone is asked to approve it, if nothing can run it. */
export function prepareScript(skill: Skill, script: string, searchPath: string): PreparedScript {
  const file = join(skill.folder, script);
  const source = readText(file, LIMITS.sourceBytes);
  const usesPackages = [skill.folder, dirname(file)].some((folder) =>
    statOrNothing(join(folder, "node_modules"))
  );
  const interpreter = chooseInterpreter(script, source.split("\n", 1)[0]!, searchPath, usesPackages);
  const isShell = interpreter !== "own" && /sh(\.exe)?$/.test(interpreter.command) &&
    extname(script) !== ".ps1";
  // A shell trips over CRLF and a byte order mark.
  const forShell = isShell ? source.replaceAll("\r\n", "\n") : undefined;
  const needsMending = forShell !== undefined && forShell !== Deno.readTextFileSync(file);
  const stripsTypes = interpreter === "own" && TYPESCRIPT.test(script);
  // Other programs cannot see the files inside the binary.
  const needsCopy = needsMending || stripsTypes || skill.source === "bundled";

  return {
    async launch(args, env) {
      const folder = needsCopy ? await copySkill(skill.folder, stripsTypes) : skill.folder;
      const path = join(folder, script);
      if (needsMending) Deno.writeTextFileSync(path, forShell);
      const start = interpreter === "own"
        ? launchSelf("__script", path, ...args)
        : { command: interpreter.command, args: [...interpreter.args, path, ...args], env: {} };
      // Skills import their own modules as `scripts.name`, and must not change by being run.
      const python = {
        PYTHONPATH: folder,
        PYTHONDONTWRITEBYTECODE: "1",
        PYTHONUTF8: "1",
        PYTHONUNBUFFERED: "1",
      };
      return {
        ...start,
        env: { ...python, ...env, ...start.env },
        [Symbol.dispose]: () => needsCopy && Deno.removeSync(folder, { recursive: true }),
      };
    },
  };
}

async function copySkill(folder: string, stripsTypes: boolean): Promise<string> {
  const contents = await Promise.all(
    filesBelow(folder).map(async (name) => {
      const path = join(folder, name);
      return {
        name,
        path,
        stripped: stripsTypes && TYPESCRIPT.test(name) ? await stripTypes(name, path) : undefined,
      };
    }),
  );
  const copy = Deno.makeTempDirSync({ prefix: "agent-skill-" });
  for (const { name, path, stripped } of contents) {
    const target = join(copy, name);
    Deno.mkdirSync(dirname(target), { recursive: true });
    if (stripped === undefined) Deno.writeFileSync(target, Deno.readFileSync(path), { mode: 0o700 });
    else Deno.writeTextFileSync(target, stripped);
  }
  return copy;
}

/** The compiled program cannot read TypeScript. A file that does not parse fails only if it is imported. */
async function stripTypes(name: string, path: string): Promise<string> {
  const { transform } = await import("sucrase");
  try {
    return transform(readText(path, LIMITS.sourceBytes), {
      transforms: ["typescript"],
      disableESTransforms: true,
    }).code;
  } catch (error) {
    return `throw new SyntaxError(${JSON.stringify(`${name}: ${messageOf(error)}`)});`;
  }
}
