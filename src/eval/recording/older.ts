import type { ConversationOptions } from "../../agent/conversation.ts";
import type { Task } from "../solver.ts";
import type { Tape } from "./tape.ts";
import { VERSION_1_PROTOCOL } from "./version_1.ts";

/** Before version 3, no list of skills was longer, whatever the model's window. */
const OLD_CATALOGUE_TOKENS = 4000;

/** A tape replays only under the conditions that made it. */
export function asRecorded(
  tape: Tape,
  task: Task,
): Task & Pick<ConversationOptions, "protocol" | "catalogueTokens"> {
  const { testCase } = task;
  if (tape.version >= 3) return { ...task, selectionOnly: tape.selection_only ?? false };
  return {
    ...task,
    selectionOnly: false,
    testCase: { ...testCase, turns: testCase.asWritten ?? testCase.turns },
    protocol: tape.version === 1 ? VERSION_1_PROTOCOL : undefined,
    catalogueTokens: OLD_CATALOGUE_TOKENS,
  };
}
