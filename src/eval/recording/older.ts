import type { ConversationOptions } from "../../agent/conversation.ts";
import { RESERVED_NAMES } from "../../tools/builtin/names.ts";
import type { Tool, Toolbox } from "../../tools/tool.ts";
import type { Task } from "../solver.ts";
import type { Tape } from "./tape.ts";
import { VERSION_1_PROTOCOL } from "./version_1.ts";
import { VERSION_5_PROTOCOL } from "./version_5.ts";

/** Before version 3, no list of skills was longer, whatever the model's window. */
const OLD_CATALOGUE_TOKENS = 4000;

export interface OlderAgent extends Pick<ConversationOptions, "protocol" | "catalogueTokens" | "basic"> {
  wrapToolbox?: (toolbox: Toolbox) => Toolbox;
}

/** Before version 4 there were fewer built-in tools, an unknown argument was dropped, and any call was refused the third time. */
function withOldTools(toolbox: Toolbox): Toolbox {
  const existed = ({ name, skill }: Tool): boolean => skill !== undefined || RESERVED_NAMES.includes(name);
  return {
    ...toolbox,
    offered: (options) => toolbox.offered(options).filter(existed),
    find(name) {
      const tool = toolbox.find(name);
      return tool && existed(tool)
        ? { ...tool, polls: false, parameters: { additionalProperties: true, ...tool.parameters } }
        : undefined;
    },
    surroundings: undefined,
  };
}

/** A tape replays only under the conditions that made it. */
export function asRecorded(tape: Tape, task: Task): { task: Task; agent: OlderAgent } {
  const { testCase } = task;
  const agent: OlderAgent = {
    ...tape.version < 6 && { protocol: VERSION_5_PROTOCOL },
    ...tape.version < 4 && { basic: true, wrapToolbox: withOldTools },
  };
  if (tape.version >= 3) return { task: { ...task, selectionOnly: tape.selection_only ?? false }, agent };
  return {
    task: {
      ...task,
      selectionOnly: false,
      testCase: { ...testCase, turns: testCase.asWritten ?? testCase.turns },
    },
    agent: {
      ...agent,
      protocol: tape.version === 1 ? VERSION_1_PROTOCOL : VERSION_5_PROTOCOL,
      catalogueTokens: OLD_CATALOGUE_TOKENS,
    },
  };
}
