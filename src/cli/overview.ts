// What `agent --help` says. Having commander build and lay out the commands would add a fifth to the start-up.
import { VERSION } from "./bundled.ts";

export const SUMMARY = "Run, validate and evaluate Agent Skills. With no command, starts a chat.";

/** In the order of `--help`. */
export const COMMANDS = {
  chat: "talk with the agent",
  run: "do one task and print the answer",
  skills: "list, show, search, scaffold and try skills",
  validate: "check skills and datasets, with no model or network",
  eval: "run datasets against skills, and report what passed",
  mcp: "serve the skills to an MCP client, over stdio",
  stats: "show how much each skill, tool and model is used",
  doctor: "check the set-up, with one small request to the model",
  completions: "print a shell's tab-completion script",
};

export type CommandName = keyof typeof COMMANDS;

const OPTIONS = {
  "-V, --version": "output the version number",
  "--debug": "show stack traces",
  "-h, --help": "display help for command",
};

function rows(entries: Record<string, string>): string {
  return Object.entries(entries).map(([term, description]) => `  ${term.padEnd(15)}${description}\n`).join(
    "",
  );
}

/** The whole output of a command line that asks only for the help or the version. */
export function overviewFor([flag, ...rest]: string[]): string | undefined {
  if (rest.length > 0) return undefined;
  if (flag === "--version" || flag === "-V") return `${VERSION}\n`;
  if (flag !== "--help" && flag !== "-h") return undefined;
  const commands = rows({ ...COMMANDS, help: OPTIONS["-h, --help"] });
  return `Usage: agent [options] [command]\n\n${SUMMARY}\n\nOptions:\n${
    rows(OPTIONS)
  }\nCommands:\n${commands}`;
}
