/** The flags that several commands share: how they are declared and parsed, and the options that they stand for. */
import { type Command, InvalidArgumentError, Option } from "commander";
import { LISTING_MODES, type ListingMode, SELECT_MODES, type SelectMode } from "../agent/events.ts";
import type { SessionOptions } from "../session/session.ts";
import type { Archives } from "../skill/archive.ts";

/** Each command sets only the flags that it declares. */
export interface Flags {
  json?: boolean;
  quiet?: boolean;
  skillsDir?: string[];
  bundled?: boolean;
  addDir?: string[];
  provider?: string;
  model?: string;
  baseUrl?: string;

  allow?: string[];
  allowHost?: string[];
  trust?: boolean;
  toolTimeout?: number;
  sandbox?: boolean;
  env?: string[];

  select?: SelectMode;
  catalogue?: ListingMode;
  maxSteps?: number;
  maxTokens?: number;
  timeout?: number;
  mcpConfig?: string[];

  /** Not a flag: `main` adds it, so that errors can show a file's path inside its archive. */
  archives?: Archives;
}

export const SHELLS = ["bash", "zsh", "fish", "powershell"];
const GRANTS = ["write", "scripts", "commands", "mcp"];

export function agentOptions(flags: Omit<Flags, "model">): SessionOptions {
  const { allow = [], trust = false, allowHost: hosts = [], sandbox, env } = flags;
  const [write, scripts, commands, mcp] = GRANTS.map((grant) => allow.includes(grant));
  return {
    select: flags.select,
    listing: flags.catalogue,
    limits: { steps: flags.maxSteps, tokens: flags.maxTokens, seconds: flags.timeout },
    // `sandbox`, `mcp` and `env` stay undefined unless given, so that the hashes in older logs still match.
    grants: { write, scripts, commands, trust, hosts, sandbox, mcp: mcp || undefined, env },
    toolTimeoutMs: flags.toolTimeout && flags.toolTimeout * 1000,
    mcpConfig: flags.mcpConfig,
    addedFolders: flags.addDir,
  };
}

/** Takes a command's arguments and then its flags, and may give an exit code. */
type Action = (...args: never[]) => number | void | Promise<number | void>;

/** An action that imports the function `name` only when the command runs, which keeps `--help` fast. */
export function lazily<Name extends string>(load: () => Promise<Record<NoInfer<Name>, Action>>, name: Name) {
  return async (...args: unknown[]): Promise<void> => {
    const action = (await load())[name];
    // Commander drops what an action returns.
    Deno.exitCode = await action(...args as never[]) ?? 0;
  };
}

export function choice(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices);
}

export function collect(value: string, previous: string[] = []): string[] {
  return [...previous, value];
}

export function positiveInteger(value: string): number {
  if (!/^[1-9]\d{0,14}$/.test(value)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(value);
}

export function positiveNumber(value: string): number {
  const number = Number(value);
  if (!(number > 0 && Number.isFinite(number))) throw new InvalidArgumentError("Give a number above 0.");
  return number;
}

function seconds(value: string): number {
  // Timers overflow past 24 days and fire at once.
  return Math.min(positiveNumber(value), 2_000_000);
}

function collectGrants(value: string, previous: string[] = []): string[] {
  const grants = value.split(",").map((grant) => grant.trim());
  if (grants.every((grant) => GRANTS.includes(grant))) return [...previous, ...grants];
  throw new InvalidArgumentError(`Choose from ${GRANTS.join(", ")}.`);
}

function collectNames(name: string, previous?: string[]): string[] {
  if (/^[a-z_]\w*$/i.test(name)) return collect(name, previous);
  throw new InvalidArgumentError("Give only a variable's name, and set it in the environment.");
}

const SELECT_HELP = "who chooses a skill: the model as it works (tools), the model beforehand (preselect) " +
  "or a word search (router); the default, auto, depends on the model";
const CATALOGUE_HELP = "full shows the model every skill; auto shows a shortlist if there are many";

const GROUPS = {
  skills: (command: Command) =>
    command.option("--skills-dir <dir>", "use only the skills in this folder (repeatable)", collect),
  session: (command: Command) =>
    command
      .option("--add-dir <dir>", "also work in this folder (repeatable)", collect)
      .option("--no-bundled", "leave out the bundled skills"),
  model: (command: Command) =>
    command
      .option("--provider <name>", "openrouter, openai or ollama")
      .option("--model <name>", "the model to use")
      .option("--base-url <url>", "the provider's address, for any OpenAI-compatible server"),
  permissions: (command: Command) =>
    command
      .option("--allow <effect>", "allow write, scripts, commands or mcp (repeatable)", collectGrants)
      .option("--sandbox", "run scripts and commands without asking, confined to this folder with no network")
      .option("--env <name>", "pass this variable on to scripts and commands (repeatable)", collectNames)
      .option("--allow-host <host>", "allow HTTP to this host, even a private one (repeatable)", collect)
      .option("--trust", "give skills the hosts and environment variables that they declare")
      .option("--tool-timeout <seconds>", "stop a skill's tool, script or command after this long", seconds),
  loop: (command: Command) =>
    command
      .addOption(choice("--select <mode>", SELECT_HELP, SELECT_MODES))
      .addOption(choice("--catalogue <size>", CATALOGUE_HELP, LISTING_MODES))
      .option("--max-steps <n>", "model replies allowed for one task (default: 20)", positiveInteger)
      .option("--max-tokens <n>", "tokens allowed for one task, input and output together", positiveInteger)
      .option("--timeout <seconds>", "time allowed for one task", seconds)
      .option("--mcp-config <file>", "start the MCP servers of this .mcp.json file (repeatable)", collect),
};

export function addFlags(command: Command, ...groups: (keyof typeof GROUPS)[]): void {
  for (const group of groups) GROUPS[group](command);
}
