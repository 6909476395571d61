import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join, relative, resolve } from "node:path";
import { realPathOrNothing } from "../../skill/folders.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { isInside, removeFolder } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { realPath } from "../policy/paths.ts";
import { findProgram } from "../process/interpreters.ts";
import { atMost, Job, printedBy } from "../process/job.ts";
import type { Launch } from "../process/self.ts";
import { BUBBLEWRAP } from "./bubblewrap.ts";
import { accessTo, folderRules, ordered, type Rule } from "./rules.ts";
import { SEATBELT } from "./seatbelt.ts";
import type { System, Wrapper } from "./system.ts";
import { foldersIn, LIBRARY_PATHS, PROGRAM_PATHS, toolchainPaths } from "./toolchains.ts";

const SYSTEMS: Record<string, System | undefined> = { linux: BUBBLEWRAP, darwin: SEATBELT };
const SYSTEM_KEYS = ["shadow", "shadow-", "gshadow", "gshadow-", "ssh", "ssl/private"].map((name) =>
  `/etc/${name}`
);
const TRIAL_MS = 30_000;
/** Variables such as LD_PRELOAD must reach only the confined program, and values must stay off the command line. */
const SET_VARIABLES = ["/bin/sh", "-c", 'eval "$AGENT_EXPORTS"; unset AGENT_EXPORTS; exec "$@"', "sh"];

export interface ConfinementOptions {
  workingFolder: string;
  /** The user's own, since it decides which toolchains are readable. */
  env: Record<string, string | undefined>;
  /** What stays closed, wherever it lies. */
  closedPaths?: () => string[];
}

interface Session {
  wrapper: Wrapper;
  workingFolder: string;
  home: string;
  /** The rules that hold for every command, and the links by which their paths are known. */
  rules: Rule[];
  closed: Rule[];
  links: Map<string, string>;
  variables: Launch["env"];
}

/** The sandbox for the scripts and commands of one task. It starts with the first, and never lets one run outside. */
export class Confinement {
  #session?: Promise<Session>;
  #root?: string;

  constructor(private readonly options: ConfinementOptions) {}

  async wrap(launch: Launch): Promise<Launch> {
    const session = await (this.#session ??= this.#start());
    const { workingFolder, home, closed, variables } = session;
    const links = new Map(session.links);
    const outside = (paths: string[] = []): string[] =>
      realPaths(paths, links).filter((path) => !isInside(path, home) && !isInside(workingFolder, path));
    // Afresh each time, as key files come and go.
    const rules = ordered([
      ...session.rules,
      ...outside(launch.runtime).map((path): Rule => ({ path, access: "read" })),
      ...outside(launch.reads).flatMap((path) => folderRules(path, "read")),
      ...folderRules(workingFolder, "write").filter(({ access }) => access === "none"),
      ...closed,
    ]);
    const { command, args } = session.wrapper.prefix(rules, links);
    const exports = Object.entries({ ...launch.env, ...variables })
      .filter(([name]) => /^[a-z_]\w*$/i.test(name))
      .map(([name, value]) => `export ${name}='${value.replaceAll("'", "'\\''")}'`);
    return {
      command,
      args: [...args, ...SET_VARIABLES, launch.command, ...launch.args],
      env: { AGENT_EXPORTS: exports.join("\n") },
    };
  }

  async close(): Promise<void> {
    await this.#session?.then(({ wrapper }) => wrapper.close(), () => {});
    if (this.#root) removeFolder(this.#root);
    this.#session = this.#root = undefined;
  }

  async #start(): Promise<Session> {
    const { env, closedPaths } = this.options;
    const system = SYSTEMS[Deno.build.os];
    if (!system) throw unavailable("It works on Linux, in WSL 2 and on macOS.");
    const workingFolder = realPath(resolve(this.options.workingFolder));
    const home = realPath(resolve(env.HOME ?? "/nonexistent"));
    if (
      workingFolder === home || ["/usr", realPath(tmpdir())].some((path) => isInside(workingFolder, path))
    ) {
      throw unavailable(`It would leave all of ${workingFolder} open. Run in a project's own folder.`);
    }
    this.#root = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-sandbox-" }));
    const [temporaryFolder, ownHome, blankFile] = ["tmp", "home", "blank"].map((name) =>
      join(this.#root!, name)
    );
    for (const folder of [temporaryFolder!, ownHome!]) Deno.mkdirSync(folder);
    Deno.writeTextFileSync(blankFile!, "");

    const links = new Map<string, string>();
    const rulesFor = (access: Rule["access"], paths: string[]): Rule[] =>
      realPaths(paths, access === "none" ? new Map() : links).map((path) => ({ path, access }));
    const base = ordered([...rulesFor("read", system.folders), ...rulesFor("none", [home])]);
    const isOpen = (path: string): boolean =>
      accessTo(realPath(path), base) === "read" && !isInside(home, path);
    const opens = (path: string): boolean =>
      !isInside(workingFolder, path) && !isInside(realPath(path), home);
    const toolchains = toolchainPaths(env, home, workingFolder, isOpen).filter(opens);
    const searched = foldersIn(env, [...PROGRAM_PATHS, ...LIBRARY_PATHS]).filter((path) =>
      opens(path) && !isOpen(path)
    );
    linkIntoHome(toolchains, home, ownHome!);
    const rules = [
      ...base,
      ...rulesFor("read", toolchains),
      ...realPaths(searched, links).flatMap((path) =>
        basename(path) === "node_modules" ? rulesFor("read", [path]) : folderRules(path, "read")
      ),
      ...rulesFor("write", [temporaryFolder!, ownHome!]),
      ...pinned(workingFolder),
    ];
    const closed = rulesFor("none", [...SYSTEM_KEYS, home, ...closedPaths?.() ?? []])
      .filter(({ path }) => path === home || !isInside(path, workingFolder));

    // A project's node_modules/.bin must not supply what confines it.
    const searchPath = foldersIn(env, PROGRAM_PATHS).filter((path) =>
      !isInside(workingFolder, realPath(path))
    );
    const find = (name: string): string => {
      const program = findProgram(
        name,
        [...searchPath, ...name === "bwrap" ? [] : ["/usr/bin"]].join(delimiter),
      );
      if (!program) throw new Error(`${name} is not on the PATH.`);
      return program;
    };
    try {
      const wrapper = await system.open({
        find,
        workingFolder,
        temporaryFolder: temporaryFolder!,
        blankFile: blankFile!,
      });
      const variables = {
        HOME: ownHome!,
        TMPDIR: temporaryFolder!,
        TMP: temporaryFolder!,
        TEMP: temporaryFolder!,
      };
      return { wrapper, workingFolder, home, rules, closed, links, variables };
    } catch (error) {
      throw unavailable(`${messageOf(error)} ${system.remedy}`);
    }
  }
}

/** Tries a command in the sandbox, by default from an empty folder. Throws an `InputError` with the remedy. */
export async function requireConfinement(
  env: ConfinementOptions["env"],
  workingFolder?: string,
): Promise<void> {
  const empty = Deno.makeTempDirSync({ prefix: "agent-trial-" });
  const confinement = new Confinement({ workingFolder: workingFolder ?? empty, env });
  try {
    const launch = await confinement.wrap({ command: "/bin/sh", args: ["-c", "echo confined"], env: {} });
    const job = new Job(launch, empty, "A trial command");
    await atMost(TRIAL_MS, job.closed);
    await job.stop();
    const outcome = job.take();
    if (outcome.stdout.trim() === "confined") return;
    throw unavailable(`${printedBy(outcome, "") || outcome.failure}\n${SYSTEMS[Deno.build.os]!.remedy}`);
  } finally {
    await confinement.close();
    removeFolder(empty);
  }
}

function unavailable(why: string): InputError {
  return new InputError(`${option("grants.sandbox")} cannot confine commands here. ${why}`);
}

/**
 * The rules that open parts of the working folder. They are settled before any command has run, and the folders that lead
 * to them get one too, which keeps them from being renamed: a command could otherwise swap one for a link to anywhere.
 */
function pinned(workingFolder: string): Rule[] {
  const opening = folderRules(workingFolder, "write").filter(({ access }) => access !== "none");
  const leading = ({ path }: Rule): Rule[] => {
    const parent: Rule = { path: dirname(path), access: "write" };
    return path === workingFolder ? [] : [parent, ...leading(parent)];
  };
  return [...opening.flatMap(leading), ...opening];
}

/** Of those that exist. Each that is known by another path is added to `links`. */
function realPaths(paths: string[], links: Map<string, string>): string[] {
  return paths.flatMap((path) => {
    const real = realPathOrNothing(path);
    if (real && real !== path) links.set(path, real);
    return real ?? [];
  });
}

/** Programs get an empty home folder to write in, and look there for ~/.pyenv and the like. */
function linkIntoHome(paths: string[], home: string, ownHome: string): void {
  const inHome = paths.filter((path) => isInside(home, path));
  for (
    const path of inHome.filter((path) => !inHome.some((other) => other !== path && isInside(other, path)))
  ) {
    const link = join(ownHome, relative(home, path));
    Deno.mkdirSync(dirname(link), { recursive: true });
    Deno.symlinkSync(path, link);
  }
}
