/** The operating system's sandbox for scripts and commands. docs/sandbox.md says what it allows. */
import { tmpdir } from "node:os";
import { delimiter, dirname, join, relative, resolve } from "node:path";
import { InputError, messageOf } from "../../support/errors.ts";
import { isInside, removeFolder } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { shellWord } from "../../support/text.ts";
import { realPath } from "../../support/paths.ts";
import type { Launch } from "../child.ts";
import { Jobs, printedBy } from "../jobs.ts";
import { findProgram } from "../scripts/interpreters.ts";
import { appArmorAdvice, SYSTEMS, type Wrapper } from "./systems.ts";
import { foldersIn, PROGRAM_PATHS } from "./toolchains.ts";
import { View } from "./view.ts";

const PROBE_MS = 30_000;
/**
 * A shell inside the sandbox sets the variables, so that LD_PRELOAD and the like cannot affect the sandbox program
 * itself, and no value shows on a command line.
 */
const SET_VARIABLES = ["/bin/sh", "-c", 'eval "$AGENT_EXPORTS"; unset AGENT_EXPORTS; exec "$@"', "sh"];

interface SandboxOptions {
  workingFolder: string;
  /** These are as open as the working folder. */
  addedFolders?: string[];
  /** The user's own environment, which decides which toolchains are readable. */
  env: Record<string, string | undefined>;
  /** The paths that stay closed even inside an open folder. */
  closedPaths?: () => string[];
}

type Session = { wrapper: Wrapper; view: View; variables: Launch["env"] };

/** The sandbox of one task. It starts with the first command, and if it cannot start, no command runs. */
export class Sandbox {
  #session?: Promise<Session>;
  #root?: string;

  constructor(private readonly options: SandboxOptions) {}

  async wrap(launch: Launch): Promise<Launch> {
    const { wrapper, view, variables } = await (this.#session ??= this.#start());
    const { command, args } = wrapper.prefix(view.rulesFor(launch), view.links);
    const exports = Object.entries({ ...launch.env, ...variables })
      .filter(([name]) => /^[a-z_]\w*$/i.test(name))
      .map(([name, value]) => `export ${name}=${shellWord(value)}`);
    const env = { AGENT_EXPORTS: exports.join("\n") };
    return { command, args: [...args, ...SET_VARIABLES, launch.command, ...launch.args], env };
  }

  async close(): Promise<void> {
    const session = await this.#session?.catch(() => undefined);
    await session?.wrapper.close?.();
    for (const repository of session?.view.repositories ?? []) repository.cleanUp();
    if (this.#root) removeFolder(this.#root);
    this.#session = this.#root = undefined;
  }

  async #start(): Promise<Session> {
    const { env, closedPaths, addedFolders = [] } = this.options;
    const system = SYSTEMS[Deno.build.os];
    if (!system) throw unavailable("It works on Linux, in WSL 2 and on macOS.");
    const workingFolder = realPath(resolve(this.options.workingFolder));
    const home = realPath(resolve(env.HOME ?? "/nonexistent"));
    const writable = [workingFolder, ...addedFolders.map((folder) => realPath(folder))];
    for (const folder of writable) {
      const holdsSystem = ["/usr", realPath(tmpdir())].some((path) => isInside(folder, path));
      if (folder === home || holdsSystem) {
        throw unavailable(`It would leave all of ${folder} open. Run in a project's own folder.`);
      }
    }
    const root = this.#root = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-sandbox-" }));
    const temporaryFolder = join(root, "tmp");
    const ownHome = join(root, "home");
    const blankFile = join(root, "blank");
    const scratch = [temporaryFolder, ownHome];
    for (const folder of scratch) Deno.mkdirSync(folder);
    Deno.writeTextFileSync(blankFile, "");
    const closed = closedPaths?.() ?? [];
    const view = new View({ workingFolder, writable, home, system: system.folders, scratch, closed }, env);
    linkIntoHome(view.toolchains, home, ownHome);

    // The working folder is skipped, so that a project's node_modules/.bin cannot supply a fake bwrap.
    const folders = foldersIn(env, PROGRAM_PATHS).filter((path) => !view.isWritable(realPath(path)));
    const find = (name: string): string => {
      const program = findProgram(name, folders.join(delimiter));
      if (!program) throw new Error(`${name} is not on the PATH.`);
      return program;
    };
    try {
      const wrapper = await system.open({ find, workingFolder, temporaryFolder, blankFile });
      const temporary = { TMPDIR: temporaryFolder, TMP: temporaryFolder, TEMP: temporaryFolder };
      return { wrapper, view, variables: { HOME: ownHome, ...temporary } };
    } catch (error) {
      throw failedToStart(messageOf(error));
    }
  }
}

/** Tries a command in the sandbox, by default from an empty folder. Throws an `InputError` with the remedy. */
export async function requireSandbox(
  env: SandboxOptions["env"],
  workingFolder?: string,
  addedFolders?: string[],
): Promise<void> {
  const empty = Deno.makeTempDirSync({ prefix: "agent-probe-" });
  const sandbox = new Sandbox({ workingFolder: workingFolder ?? empty, addedFolders, env });
  try {
    const jobs = new Jobs(empty, sandbox);
    const launch = { command: "/bin/sh", args: ["-c", "echo confined"], env: {} };
    const options = { subject: "A test command", timeoutMs: PROBE_MS, signal: new AbortController().signal };
    const outcome = await jobs.run(launch, options).finally(() => jobs.close());
    if (outcome.stdout.trim() === "confined") return;
    throw failedToStart(`${printedBy(outcome, "") || outcome.failure}`);
  } finally {
    await sandbox.close();
    removeFolder(empty);
  }
}

function failedToStart(printed: string): InputError {
  return unavailable(
    `${printed.replace(/\.?$/, ".")} ${appArmorAdvice(printed) ?? SYSTEMS[Deno.build.os]!.remedy}`,
  );
}

function unavailable(why: string): InputError {
  return new InputError(`${option("grants.sandbox")} cannot confine commands here. ${why}`);
}

/** Links toolchains such as ~/.pyenv into the sandbox's empty home folder, where programs look for them. */
function linkIntoHome(paths: string[], home: string, ownHome: string): void {
  const inHome = paths.filter((path) => isInside(home, path));
  const outermost = inHome.filter((path) => !inHome.some((other) => other !== path && isInside(other, path)));
  for (const path of outermost) {
    const link = join(ownHome, relative(home, path));
    Deno.mkdirSync(dirname(link), { recursive: true });
    Deno.symlinkSync(path, link);
  }
}
