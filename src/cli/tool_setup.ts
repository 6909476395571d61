import { join } from "node:path";
import type { SkillRegistry } from "../skill/skill.ts";
import type { ToolboxOptions } from "../tools/tool.ts";
import { askOnTerminal, canAsk } from "./approval.ts";
import { warn } from "./output.ts";
import { type Settings, userDataFolder } from "./settings.ts";
import type { PermissionFlags } from "./usage/shared.ts";

export function toolboxOptions(
  settings: Settings,
  flags: PermissionFlags,
  registry: () => SkillRegistry,
): ToolboxOptions {
  const allowed = new Set(flags.allow);
  // A cloned project must not be able to bring its own approvals by pointing AGENT_HOME at itself.
  const trustFolder = settings.fromDotEnv.has("AGENT_HOME") ? userDataFolder() : settings.agentHome;
  return {
    registry,
    workingFolder: settings.workingFolder,
    grants: {
      write: allowed.has("write"),
      scripts: allowed.has("scripts"),
      commands: allowed.has("commands"),
      trust: flags.trust ?? false,
      hosts: flags.allowHost ?? [],
    },
    ask: canAsk() ? askOnTerminal : undefined,
    onNotice: warn,
    env: settings.env,
    trustFile: join(trustFolder, "trust.json"),
    toolTimeoutMs: flags.toolTimeout === undefined ? undefined : flags.toolTimeout * 1000,
  };
}
