import { fileTools } from "./builtin/files.ts";
import { skillFileTools } from "./builtin/skill_files.ts";
import { Approvals } from "./policy/approvals.ts";
import { FilePolicy } from "./policy/file_policy.ts";
import type { Toolbox, ToolboxOptions } from "./tool.ts";

export function createToolbox(options: ToolboxOptions): Toolbox {
  const files = new FilePolicy(options, new Approvals(options));
  const tools = [...skillFileTools(files, options.registry), ...fileTools(files)];
  return {
    notePrompt() {},
    activate: () => Promise.resolve([]),
    deactivate() {},
    offered: () => tools,
    find: (name) => tools.find((tool) => tool.name === name),
    close: () => Promise.resolve(),
  };
}
