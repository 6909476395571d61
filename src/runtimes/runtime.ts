import type { EvalSettings } from "../eval/solver.ts";
import type { BlindSpot, Evidence } from "../eval/trace.ts";
import type { Usage } from "../model/model.ts";
import type { Launch } from "../process/child.ts";
import type { Alias } from "../tools/builtin/names.ts";

/** Another agent: how to start it, and how to read what it prints. `Event` is one line of that. */
export interface Runtime<Event = never> {
  name: string;
  /** By default, its name. */
  program?: string;
  /** Where it finds a project's skills. */
  skillsFolder: string;
  observes: Evidence[];
  /** Its tools that do what one of ours does, by its own names. */
  tools: Record<string, Alias>;
  blindSpots?: BlindSpot[];
  /** Whether its events include those of a task that it delegates. */
  showsDelegated?: boolean;
  /** Whether it can confine commands as `sandbox` promises. */
  confines?: boolean;
  /** Files in a working folder through which it would run commands, or widen its own permissions. */
  configFiles: string[];
  /** The variables that it may log in with. Other keys are kept from it. */
  login: RegExp;
  howToLogIn: string;
  /** The variables that its own settings add, which may hold keys. */
  ownVariables?(env: Launch["env"], home: string): Record<string, unknown>;
  /** The key of a skill's front matter by which the skill would grant itself tools. */
  grantingKey?: string;
  /** Finds in a prompt the names of skills that it loads without an event. */
  mention?: RegExp;
  prepare(setup: Setup): Preparation;
  /** Without it, all that is printed is the answer. */
  read?(event: Event): Step[];
}

/** What a runtime is told of one trial. */
export interface Setup {
  /** Where it is installed. */
  program: string;
  /** The scratch folder. */
  folder: string;
  /** Puts a file for the runtime where the agent cannot change it, and gives its path. */
  write(name: string, text: string): string;
  env: Launch["env"];
  /** The names of the variables that commands may see. */
  commandVariables: string[];
  home: string;
  model?: string;
  grants: EvalSettings["grants"];
  /** What a confined command may not read, and what it must be able to. */
  paths(): { closed: string[]; toolchains: string[] };
  /** The names of the skills under test. */
  skills: string[];
  hasMoreTurns: boolean;
}

export interface Preparation {
  /** `session` is that of the turn before. The prompt goes to stdin. */
  args(session?: string): string[];
  /** Arguments with which it succeeds only if it can run a command. They are tried once. */
  probe?: string[];
  env?: Launch["env"];
  /** What it needs in the scratch folder, by relative path. They are no part of the outcome. */
  files?: Record<string, string>;
  /** Our names of the tools that it has, and is not given. */
  withheld?: string[];
  /** What may colour the results, and could not be helped. */
  caveats?: string[];
}

/** What a runtime's events say, in words that all share. */
export type Step =
  | { type: "start"; session?: string; model?: string; skills?: string[] }
  /** `isPiece` joins it to the text before. */
  | { type: "text"; text: string; isPiece?: boolean; delegated?: boolean }
  | { type: "call"; id: string; name: string; arguments: unknown; delegated?: boolean }
  | { type: "result"; id: string; ok: boolean; text: string }
  /** One call of the model. The same `id` may come again. */
  | { type: "request"; id?: string; usage: Usage }
  /** All of this turn, or with `isRunning` of all turns so far. */
  | { type: "total"; usage: Usage; isRunning?: boolean }
  | { type: "notice"; text: string }
  /** `isCut`: the model reached its limit of output. */
  | { type: "done"; answer?: string; isCut?: boolean }
  /** A later step may undo it, unless it `isFinal`. */
  | { type: "failed"; message: string; isFinal?: boolean };

/** The text of a list of parts, or the text itself. */
export function textIn(content: string | { text?: string }[] = ""): string {
  return typeof content === "string" ? content : content.flatMap(({ text }) => text ?? []).join("\n");
}

/** Whether the agent may have a shell. */
export function hasShell({ commands, sandbox }: Setup["grants"]): boolean {
  return commands || sandbox === true;
}

/** Whether the dataset and the agent may run anything anyway. */
export function isTrusted({ commands, sandbox }: Setup["grants"]): boolean {
  return commands && !sandbox;
}

/** What a runtime of many providers may log in with. */
export const PROVIDER_KEYS = /_API_KEY$|^(ANTHROPIC|AWS|AZURE|GOOGLE|COPILOT)_/;
