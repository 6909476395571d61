/** What each runtime finds, reads and cuts. The rules of `validate`, the solvers and docs/runtimes.md read this. */
import measured from "./measured.json" with { type: "json" };
import type { RuntimeName } from "./names.ts";
import type { Quirk } from "./quirks.ts";

/** In a skill's folder. */
export const CODEX_SETTINGS = "agents/openai.yaml";

/** What `deno task runtimes measure` read from a runtime's first request. */
export interface Measured {
  version: string;
  date: string;
  /** That it asked for, if its request says. A list may be longer for a model with a larger window. */
  model: string | null;
  /** By default it lists no description. What follows was then measured with descriptions switched on. */
  namesOnly: boolean;
  /** Where it finds a project's skills. */
  folders: string[];
  drops: Quirk[];
  /** It lists such a skill without its description. */
  garbles: Quirk[];
  /** The keys and files that changed its list. */
  heeds: string[];
  /** Whether it takes `yes` for `true` in `disable-model-invocation`. */
  takesYes: boolean;
  /** The length to which it cuts a description. Null if it cut none. */
  description: number | null;
  /** Of so many skills, with `each` characters of description, how many it named, and how many it described whole. */
  list: { skills: number; each: number; named: number; whole: number };
  /** The characters of names and descriptions that fit its list. Null if no limit showed. */
  budget: number | null;
  /** Whether it puts the user's arguments for `$1` in a body. By its docs it then fills Claude Code's other placeholders too. */
  fillsArguments: boolean;
}

/** From its docs or its source, and not measured. */
export interface Documented {
  title: string;
  npm: string;
  /** The keys that it reads, beside `name`, `description` and those that it was seen to heed. */
  keys: string[];
  /** The files of a plugin that may give its skills' paths. */
  manifests?: string[];
}

const DOCUMENTED: Record<RuntimeName, Documented> = {
  claude: {
    title: "Claude Code",
    npm: "@anthropic-ai/claude-code",
    keys: [
      ...["allowed-tools", "disallowed-tools", "user-invocable", "argument-hint", "arguments"],
      ...["context", "agent", "hooks", "model", "effort", "shell"],
    ],
    manifests: [".claude-plugin/plugin.json", ".claude-plugin/marketplace.json"],
  },
  codex: { title: "Codex", npm: "@openai/codex", keys: [] },
  gemini: { title: "Gemini CLI", npm: "@google/gemini-cli", keys: [] },
  opencode: { title: "opencode", npm: "opencode-ai", keys: [] },
  pi: { title: "pi", npm: "@earendil-works/pi-coding-agent", keys: [] },
};

export type Facts = Measured & Documented;

export const TABLE = Object.fromEntries(
  Object.entries(DOCUMENTED).map(([name, facts]) => [name, { ...facts, ...measured[name as RuntimeName] }]),
) as Record<RuntimeName, Facts>;

/** Whether a top-level key, or a file of the skill, has any effect there. */
export function reads({ keys, heeds }: Facts, key: string): boolean {
  return ["name", "description", ...keys, ...heeds].includes(key);
}

export function installCommand(name: RuntimeName): string {
  return `npm install -g ${TABLE[name].npm}`;
}
