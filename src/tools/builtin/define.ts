import type { Static, TObject } from "@sinclair/typebox";
import type { CallContext, Tool } from "../tool.ts";

/** Types a tool's arguments by its schema. */
export function defineTool<Parameters extends TObject>(
  tool: Omit<Tool, "parameters" | "run"> & {
    parameters: Parameters;
    run(args: Static<Parameters>, context: CallContext): Promise<string> | string;
  },
): Tool {
  return tool;
}
