import { join } from "node:path";
import { requireSandbox } from "../process/sandbox/sandbox.ts";
import { foldersIn, INSTALLATIONS, LIBRARY_PATHS, PROGRAM_PATHS } from "../process/sandbox/toolchains.ts";
import type { Settings } from "../project/settings.ts";
import type { SkillRegistry } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { isInside } from "../support/files.ts";
import { pickVariables } from "../tools/policy/environment.ts";
import type { ToolboxOptions } from "../tools/tool.ts";
import { askOnTerminal, askQuestion, canAsk } from "./approval.ts";
import { approvalsFolder } from "./lasting_approval.ts";
import { warn } from "./output.ts";
import type { PermissionFlags } from "./usage/shared.ts";

/** These decide who sees a program's requests. */
const PROXY_VARIABLE = /^((HTTPS?|NO)_PROXY|SSL_CERT_(FILE|DIR))$/i;

/** What is not given stays undefined, so that an eval's settings hash as they did before there was such a flag. */
export function permissionsOf(flags: PermissionFlags): Pick<ToolboxOptions, "grants" | "toolTimeoutMs"> {
  const { allow = [], trust = false, allowHost: hosts = [], toolTimeout, sandbox, env } = flags;
  const allows = (kind: string): boolean => allow.some((allowed) => allowed === kind);
  return {
    grants: {
      write: allows("write"),
      scripts: allows("scripts"),
      commands: allows("commands"),
      trust,
      hosts,
      sandbox,
      mcp: allows("mcp") || undefined,
      env,
    },
    toolTimeoutMs: toolTimeout === undefined ? undefined : toolTimeout * 1000,
  };
}

/** The variables that tools may be given. Says so if one that `--env` names cannot be. */
export function toolEnvironment(
  { env, fromDotEnv, workingFolder, homeFolder }: Settings,
  flags: PermissionFlags,
): Settings["env"] {
  for (const name of flags.env ?? []) {
    if (env[name] === undefined) warn(`--env ${name} has no effect, as that variable is not set.`);
    else if (!pickVariables(env, [name])[name]) {
      throw new InputError(`--env ${name} holds the agent's own key, which no script or command gets.`);
    }
  }
  const proxies = [...fromDotEnv].filter((name) => PROXY_VARIABLE.test(name) && !flags.env?.includes(name));
  for (const name of proxies) {
    warn(`${name} in .env is ignored, as it could reroute requests. Export it instead.`);
  }
  if (!flags.sandbox) return without(env, proxies);
  // These say what the sandbox opens, and a .env comes with any cloned repository.
  const widening = [...PROGRAM_PATHS, ...LIBRARY_PATHS, ...INSTALLATIONS].filter((name) =>
    fromDotEnv.has(name) && foldersIn(env, [name]).some((path) => !isInside(workingFolder, path))
  );
  for (const name of widening) {
    warn(`${name} in .env leads out of this folder, so --sandbox ignores it. Export it instead.`);
  }
  return { ...without(env, [...proxies, ...widening]), ...fromDotEnv.has("HOME") && { HOME: homeFolder } };
}

function without(env: Settings["env"], names: string[]): Settings["env"] {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.includes(name)));
}

/** Under `--sandbox`, it first makes sure that commands can be confined. */
export async function toolboxOptions(
  settings: Settings,
  flags: PermissionFlags,
  registry: () => SkillRegistry,
): Promise<ToolboxOptions> {
  const { workingFolder } = settings;
  const env = toolEnvironment(settings, flags);
  if (flags.sandbox) await requireSandbox(env, workingFolder);
  return {
    registry,
    workingFolder,
    ...permissionsOf(flags),
    ...canAsk() && { ask: askOnTerminal, askUser: askQuestion, readyToAct: true },
    onNotice: warn,
    env,
    trustFile: join(approvalsFolder(settings), "trust.json"),
  };
}
