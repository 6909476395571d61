import { delegateTool } from "../../src/agent/delegation.ts";
import { loadSkillTool, searchSkillsTool } from "../../src/agent/skill_tools.ts";
import type { TurnContext } from "../../src/agent/state.ts";
import { createToolbox, loadSkills } from "../../src/mod.ts";
import { ALIASES, BUILT_IN_TOOLS } from "../../src/tools/builtin/names.ts";
import { searchTool } from "../../src/tools/mcp/tools.ts";
import { keysOf, page, table } from "./markdown.ts";

/** The text of docs/built-in-tools.md. */
export function renderBuiltInTools(): string {
  const catalogue = loadSkills([]);
  const toolbox = createToolbox({
    registry: () => catalogue.registry,
    workingFolder: Deno.cwd(),
    env: {},
    grants: { write: false, scripts: false, commands: false, trust: false, hosts: [] },
  });
  // No tool is called, so these need no conversation.
  const others = [
    loadSkillTool(() => catalogue, () => Promise.resolve("")),
    searchSkillsTool(() => catalogue),
    delegateTool({} as TurnContext),
    searchTool(
      [{ server: "…", tool: "", name: "", description: "", parameters: {}, run: () => "" }],
      new Set(),
    ),
  ];
  const rows = BUILT_IN_TOOLS.map((name) => {
    const { parameters, description } = toolbox.find(name) ?? others.find((tool) => tool.name === name)!;
    const aliases = [...ALIASES].filter(([, { tool }]) => tool === name).map(([alias]) => `\`${alias}\``);
    return [`\`${name}\``, keysOf(parameters), aliases.join(", "), description];
  });
  return page(
    "Built-in tools",
    "A tool is offered to the model only where it can be used, or if a skill lists it under `tools`. Each call " +
      "still needs [permission](security.md). A `?` marks an optional argument.",
    table(["Tool", "Arguments", "Name in Claude Code", "What the model is told"], rows),
  );
}
