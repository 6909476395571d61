import { callSkillTool } from "../../session/call_tool.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { isRecord } from "../../support/json.ts";
import { plain } from "../../support/terminal_text.ts";
import { EXIT } from "../exit_codes.ts";
import { watchInterrupt } from "../interrupt.ts";
import { print, printError, warn } from "../output.ts";
import { loadSettings } from "../settings.ts";
import { permissionsOf } from "../setup.ts";
import type { ModelFlags, PermissionFlags, SkillFlags } from "../usage/shared.ts";

export async function skillsCallCommand(
  skill: string,
  tool: string | undefined,
  pairs: string[],
  flags: SkillFlags & ModelFlags & PermissionFlags & { args?: string },
): Promise<number> {
  const args = { ...parseArguments(flags.args ?? "{}"), ...Object.fromEntries(pairs.map(parsePair)) };
  const settings = loadSettings(flags);
  // A refusal comes both as a warning and as the result, and is shown only once.
  const warnings = new Set<string>();
  settings.listener.warn = (message) => {
    warnings.add(message);
    warn(message);
  };
  using interrupt = watchInterrupt();
  const call = { skill, tool, args, ...permissionsOf(flags) };
  const { ok, content } = await callSkillTool(settings, { ...call, signal: interrupt.signal });
  if (ok) print(plain(content).replace(/\n$/, ""));
  else if (!warnings.has(content)) printError(content);
  return ok ? EXIT.ok : EXIT.findings;
}

function parseArguments(text: string): Record<string, unknown> {
  try {
    const args = JSON.parse(text);
    if (isRecord(args)) return args;
    throw new Error("It is another kind of value.");
  } catch (error) {
    throw new InputError(`--args takes a JSON object, such as '{"city": "Oslo"}'. ${messageOf(error)}`);
  }
}

/** The value stays text here: the tool's schema says whether it is a number, a list or an object. */
function parsePair(pair: string): [string, string] {
  const [, name, value] = /^([\w-]+)=(.*)$/s.exec(pair) ?? [];
  if (name !== undefined) return [name, value!];
  throw new InputError(
    `"${pair}" has no name. Give each argument as name=value, in quotes if it has spaces.`,
  );
}
