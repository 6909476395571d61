import type { Command } from "commander";
import { addModelFlags, addPermissionFlags, addSkillFlags, exitWith } from "./shared.ts";

export function declareMcp(command: Command): void {
  command
    .action(async (flags) => exitWith((await import("../commands/mcp.ts")).mcpCommand(flags)));
  for (const add of [addSkillFlags, addPermissionFlags, addModelFlags]) add(command);
}
