import { join } from "node:path";
import type { SkillRegistry } from "../skill/skill.ts";
import type { ToolboxOptions } from "../tools/tool.ts";
import { askOnTerminal, canAsk } from "./approval.ts";
import { warn } from "./output.ts";
import { type Settings, userDataFolder } from "./settings.ts";
import type { PermissionFlags } from "./usage/shared.ts";

export function permissionsOf(flags: PermissionFlags): Pick<ToolboxOptions, "grants" | "toolTimeoutMs"> {
  const { allow = [], trust = false, allowHost: hosts = [], toolTimeout } = flags;
  const allows = (kind: string): boolean => allow.some((allowed) => allowed === kind);
  return {
    grants: {
      write: allows("write"),
      scripts: allows("scripts"),
      commands: allows("commands"),
      trust,
      hosts,
    },
    toolTimeoutMs: toolTimeout === undefined ? undefined : toolTimeout * 1000,
  };
}

export function toolboxOptions(
  settings: Settings,
  flags: PermissionFlags,
  registry: () => SkillRegistry,
): ToolboxOptions {
  // A cloned project must not be able to bring its own approvals by pointing AGENT_HOME at itself.
  const trustFolder = settings.fromDotEnv.has("AGENT_HOME") ? userDataFolder() : settings.agentHome;
  return {
    registry,
    workingFolder: settings.workingFolder,
    ...permissionsOf(flags),
    ask: canAsk() ? askOnTerminal : undefined,
    onNotice: warn,
    env: settings.env,
    trustFile: join(trustFolder, "trust.json"),
  };
}
