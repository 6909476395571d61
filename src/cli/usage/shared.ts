/** The flags that several commands have, and the parsers of flags' values. */
import { type Command, InvalidArgumentError, Option } from "commander";
import { LISTING_MODES, type ListingMode, SELECT_MODES, type SelectMode } from "../../agent/events.ts";
import type { Archives } from "../../skill/archive.ts";

export interface SkillFlags {
  skillsDir?: string[];
  /** This is no flag. `main` passes it along with them, once it has unpacked the archives among the folders. */
  archives?: Archives;
}

export interface ModelFlags {
  provider?: string;
  model?: string;
  baseUrl?: string;
}

export interface PermissionFlags {
  allow?: string[];
  allowHost?: string[];
  trust?: boolean;
  toolTimeout?: number;
  sandbox?: boolean;
  env?: string[];
}

export interface LoopFlags {
  select?: SelectMode;
  catalogue?: ListingMode;
  maxSteps?: number;
  maxTokens?: number;
  timeout?: number;
  mcpConfig?: string[];
}

export const SHELLS = ["bash", "zsh", "fish", "powershell"];
const GRANTS = ["write", "scripts", "commands", "mcp"];

/** Commander drops what an action returns, so commands hand their exit code over here. */
export async function exitWith(code: number | Promise<number>): Promise<void> {
  Deno.exitCode = await code;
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
  if (!grants.every((grant) => GRANTS.includes(grant))) {
    throw new InvalidArgumentError(`Choose from ${GRANTS.join(", ")}.`);
  }
  return [...previous, ...grants];
}

function collectNames(name: string, previous?: string[]): string[] {
  if (!/^[a-z_]\w*$/i.test(name)) {
    throw new InvalidArgumentError("Give only a variable's name, and set it in the environment.");
  }
  return collect(name, previous);
}

export function addSkillFlags(command: Command): Command {
  return command.option("--skills-dir <dir>", "use only the skills in this folder (repeatable)", collect);
}

export function addModelFlags(command: Command): Command {
  return command
    .option("--provider <name>", "openrouter, openai or ollama")
    .option("--model <name>", "the model to use")
    .option("--base-url <url>", "the provider's address, for any OpenAI-compatible server");
}

export function addPermissionFlags(command: Command): Command {
  return command
    .option(
      "--allow <effect>",
      "allow write, scripts, commands or mcp without asking (repeatable)",
      collectGrants,
    )
    .option("--sandbox", "run scripts and commands unasked, confined to this folder with no network")
    .option("--env <name>", "pass this variable on to scripts and commands (repeatable)", collectNames)
    .option("--allow-host <host>", "allow HTTP to this host, even a private one (repeatable)", collect)
    .option("--trust", "give skills the hosts and environment variables that they declare")
    .option("--tool-timeout <seconds>", "stop a skill's tool, script or command after this long", seconds);
}

export function addLoopFlags(command: Command): Command {
  return command
    .addOption(new Option("--select <mode>", "how skills are chosen (default: auto)").choices(SELECT_MODES))
    .addOption(
      new Option("--catalogue <size>", "full shows the model every skill, with no shortlist").choices(
        LISTING_MODES,
      ),
    )
    .option("--max-steps <n>", "model replies allowed for one task (default: 20)", positiveInteger)
    .option("--max-tokens <n>", "tokens allowed for one task, input and output together", positiveInteger)
    .option("--timeout <seconds>", "time allowed for one task", seconds)
    .option("--mcp-config <file>", "start the MCP servers of this .mcp.json file (repeatable)", collect);
}
