/**
 * The interface for running another agent. To add one, export a `Runtime` from `agents/NAME.ts`, add a line
 * to `list.ts`, and run `deno task docs`. `agents/pi.ts` is a short example, and `helpers.ts` has what they share.
 *
 * `agent --help` loads all of those files. To keep it fast, load any further library or module with
 * `await import()` inside `prepare`.
 */
import type { Usage } from "../model/model.ts";
import type { Alias } from "../tools/builtin/names.ts";
import type { Grants } from "../tools/tool.ts";

export type Variables = Record<string, string>;

/**
 * For each trial, the skills are copied to `skillsFolder` in a scratch folder, and `prepare` says how to start the
 * program there. It is started once for each prompt, which it gets on stdin. Each line of JSON that it prints is an
 * `Event`, which `read` translates.
 */
export interface Runtime<Event = never> {
  /** Its name in messages and docs, such as "Claude Code". */
  title: string;
  npm?: string;
  /** The program to look for on the PATH. The default is its name in `list.ts`. It must answer `--version`. */
  program?: string;
  /** Where it looks for a project's skills, such as ".agents/skills". */
  skillsFolder: string;
  /** The keys of a SKILL.md that it reads according to its docs, besides `name` and `description`. */
  keys?: string[];
  /** The files of a plugin that may give the paths of its skills. */
  manifests?: string[];

  /**
   * What its output shows. A check that needs anything else is skipped. `catalogue` needs `skills` in the `start` step,
   * `selection` and `tool_calls` need `call` and `result` steps, and `usage` needs `request` or `total` steps.
   * `answer` needs only `done`, and `files` needs no step, since the scratch folder is read afterwards.
   */
  observes: ("catalogue" | "selection" | "tool_calls" | "answer" | "files" | "usage")[];
  /**
   * Our name for each of its tools and their arguments, so that one dataset serves every runtime. If it has no tool
   * that loads a skill, a read of SKILL.md counts as loading, so map its reading tool to `read_file` and that tool's
   * file argument to `path`. docs/built-in-tools.md lists our names.
   */
  tools: Record<string, Alias>;
  /**
   * What its events do not report about some of our tools or their arguments (`tool.argument`): that a call happened
   * (`absence`), that it failed (`success`), or anything (`all`). A check whose pass depends on that is skipped.
   */
  blindSpots?: { about: string[]; hides: "all" | "absence" | "success"; reason: string }[];
  /** Whether its events include those of a task that it delegates. */
  showsDelegated?: boolean;
  /** A global pattern for the way in which a prompt names a skill to load. Its first group is the name. */
  mention?: RegExp;

  /** Whether `prepare` confines its commands when `grants.sandbox` is set. If not, that grant is refused. */
  confines?: boolean;
  /** The paths in a working folder through which it could run commands or widen its permissions, if any. */
  configFiles: string[];
  /** The key of a SKILL.md by which a skill could grant itself tools. It is removed from an untrusted skill. */
  grantingKey?: string;
  /** Matches the names of the variables that it logs in with. Other secret variables are not passed to it. */
  login: RegExp;
  /** A sentence for a user who is not logged in. */
  howToLogIn: string;
  /** The variables that its own settings add. They may hold keys, which are then masked in what is stored. */
  ownVariables?(env: Variables, home: string): Record<string, unknown>;

  /**
   * It must allow no more than `setup.grants`, or else throw an `InputError` that says so. It should leave out the
   * user's personal skills and instructions.
   */
  prepare(setup: Setup): Preparation | Promise<Preparation>;
  /** Gives no steps for an event that does not matter. Without `read`, all that the program prints is its answer. */
  read?(event: Event): Step[];
  /** Setup for a mock model server, which `deno task runtimes` needs. Without it, `validate --target` checks less. */
  lab?: Lab;
}

/** What `prepare` is told about one trial. */
export interface Setup {
  program: string;
  /** The scratch folder, in which the program starts. */
  folder: string;
  home: string;
  env: Variables;
  /** The names of the variables that its commands may see. */
  commandVariables: string[];
  /** Undefined if the choice is left to the runtime. */
  model?: string;
  /** What it may do besides reading and writing the scratch folder. */
  grants: Omit<Grants, "write">;
  /** The names of the skills under test. */
  skills: string[];
  /** Whether the case has several prompts, so that the session must be kept. */
  hasMoreTurns: boolean;
  /** Writes a file outside the scratch folder, where the agent cannot change it, and gives its path. */
  write(name: string, text: string): string;
  /** The skills in these folders, including those that do not load here. */
  personalSkills(folders: string[]): { name: string; file: string }[];
  /** The case's mocked programs. A confined command must be able to read `folder`, and to write `state` in it. */
  mocked?: { folder: string; state: string };
  /** The paths that a confined command must not read, and those that it needs. */
  paths(): { closed: string[]; toolchains: string[] };
}

/** How to start the program for one trial. */
export interface Preparation {
  /** The arguments for one turn. `session` comes from the `start` step of the turn before. */
  args(session?: string): string[];
  /** Variables to add to `setup.env`. */
  env?: Variables;
  /** Files that it needs in the scratch folder, by relative path. They are removed before grading. */
  files?: Record<string, string>;
  /** Arguments for a sandbox test, which is run once. It must succeed only if the sandbox can run a command. */
  probe?: string[];
  /** Our names for the tools that it has, but is not given. */
  withheld?: string[];
  /** The user's instruction files that it always loads. The report warns about those that exist. */
  personalFiles?: string[];
  /** Sentences about anything else that may affect the results. */
  caveats?: string[];
}

/** What an event means. A turn that has no `done` step is an error. */
export type Step =
  | { type: "start"; session?: string; model?: string; skills?: string[] }
  /** Something that the model said. With `isDelta`, it continues the text before it. */
  | { type: "text"; text: string; isDelta?: boolean; delegated?: boolean }
  /** A tool call, in the runtime's own names. Its result has the same `id`. */
  | { type: "call"; id: string; name: string; arguments: unknown; delegated?: boolean }
  | { type: "result"; id: string; ok: boolean; text: string }
  /** The usage of one call of the model. A later step with the same `id` replaces it. */
  | { type: "request"; id?: string; usage: Usage }
  /** The usage of this whole turn or, with `isCumulative`, of all turns so far. */
  | { type: "total"; usage: Usage; isCumulative?: boolean }
  | { type: "notice"; text: string }
  /** The answer defaults to the last text. `isTruncated` means that the model reached its output limit. */
  | { type: "done"; answer?: string; isTruncated?: boolean }
  /** A later `done` overrules it. With `isFinal`, the program is stopped at once. */
  | { type: "failed"; message: string; isFinal?: boolean };

/** How tests and measurements run the real program against a mock server with scripted replies. */
export interface Lab {
  /** The variables, and the files in the home folder, that point it at the server. */
  connect(server: { url: string; key: string; model?: string }): Pick<Preparation, "env" | "files">;
  /** The minimal arguments and variables with which it answers a prompt on stdin. */
  headless: { args: string[]; env?: Variables };
  /** The arguments that make it list descriptions, if by default it lists only names. */
  descriptionArgs?: string[];
  /** What a user types before the name of a skill to load it. */
  mentionPrefix?: string;
  /** The calls for the scripted model to make, where they do not follow from `tools`. */
  calls?: Partial<Record<"read" | "write" | "run", (...args: string[]) => { name: string; args: unknown }>>;
}
