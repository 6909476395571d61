/** Joins each runtime in `list.ts` with what was measured of it. The rest of the program reads runtimes from here. */
import * as list from "./list.ts";
import measured from "./measured.json" with { type: "json" };
import type { Quirk } from "./quirks.ts";
import type { Runtime } from "./runtime.ts";

export type RuntimeName = keyof typeof list;
export const RUNTIME_NAMES = Object.keys(list) as RuntimeName[];

/** This program's own loop. */
export const OWN_RUNTIME = "agent";
/** An agent that the user starts with a command of their own. */
export const COMMAND_RUNTIME = "command";

/** `claude-api` is not an agent. It stands for the checks that Anthropic makes of an uploaded skill. */
export type TargetName = RuntimeName | "claude-api";
export const TARGET_NAMES: TargetName[] = [...RUNTIME_NAMES, "claude-api"];

/** The file in a skill's folder from which Codex reads its settings. */
export const CODEX_SETTINGS = "agents/openai.yaml";

/** What `deno task runtimes measure` read from a runtime's first request, and wrote to `measured.json`. */
export interface Measured {
  /** Null if the runtime has not been measured. */
  version: string | null;
  date?: string;
  /** The model that it asked for, if it named one. A model with a larger window may get a longer list. */
  model?: string | null;
  /** By default it lists no descriptions. The other facts were then measured with descriptions switched on. */
  namesOnly?: boolean;
  /** Where it finds a project's skills. */
  folders: string[];
  /** It does not list a skill that has one of these. */
  drops: Quirk[];
  /** It lists a skill that has one of these without its description. */
  hidesDescription: Quirk[];
  /** The keys and files of a skill that changed its list. */
  listingKeys: string[];
  /** Whether it takes `yes` for `true` in `disable-model-invocation`. */
  takesYes?: boolean;
  /** The length to which it cuts a description. Null if it cut none. */
  description?: number | null;
  /** It was given `skills` skills with `each` characters of description. It listed `named`, and `whole` uncut. */
  list?: { skills: number; each: number; named: number; whole: number };
  /** How many characters of names and descriptions fit its list. Null if no limit was found. */
  budget?: number | null;
  /** Whether it replaces `$1` in a skill's body. By its docs, it then fills Claude Code's other placeholders too. */
  fillsArguments?: boolean;
}

export type KnownRuntime = Runtime & Measured & { name: string };

/** A runtime that has not been measured is assumed to list every skill in its folder. */
export function withFacts(name: string, runtime: Runtime): KnownRuntime {
  const facts = (measured as Record<string, unknown>)[name] as Measured | undefined;
  const unmeasured = { version: null, drops: [], hidesDescription: [], listingKeys: [] };
  return { name, ...runtime, folders: [runtime.skillsFolder], ...facts ?? unmeasured };
}

export const RUNTIMES = Object.fromEntries(
  RUNTIME_NAMES.map((name) => [name, withFacts(name, list[name])]),
) as Record<RuntimeName, KnownRuntime>;

/** The top-level keys, and the files of a skill, that have an effect there, besides `name` and `description`. */
export function keysOf({ keys = [], listingKeys }: KnownRuntime): string[] {
  return [...keys, ...listingKeys];
}

export function reads(runtime: KnownRuntime, key: string): boolean {
  return key === "name" || key === "description" || keysOf(runtime).includes(key);
}

export function howToInstall({ npm }: Runtime): string {
  return npm ? `Install it with "npm install -g ${npm}"` : "Install it";
}
