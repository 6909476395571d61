import process from "node:process";
import { openToolbox } from "../../agent/agent.ts";
import { type McpOptions, serve } from "../../mcp/server.ts";
import type { Model } from "../../model/model.ts";
import { createModel } from "../../model/provider.ts";
import { VERSION } from "../../project/bundled.ts";
import { findProvider, openSkillsForSearch } from "../../project/model.ts";
import { toolOptions } from "../../project/tools.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { agentOptions, type Flags } from "../flags.ts";
import { watchInterrupt } from "../interrupt.ts";
import { EXIT, remark, warn } from "../output.ts";
import { openSettings } from "../settings.ts";

export async function mcpCommand(flags: Flags): Promise<number> {
  const settings = await openSettings(flags);
  let catalogue = await openSkillsForSearch(settings);
  let model: Promise<Model | undefined> | undefined;
  // The user cannot be prompted, because stdin carries the protocol.
  const options = { ...await toolOptions(settings, agentOptions(flags)), ask: undefined, askUser: undefined };
  const toolbox = openToolbox(() => catalogue.registry, options);
  const server: McpOptions = {
    version: VERSION,
    toolbox,
    catalogue: () => catalogue,
    async reload() {
      catalogue = await openSkillsForSearch(settings);
    },
    findModel: () => model ??= findProvider(settings).then((config) => config && createModel(config)),
    onBadMessage: (error) => warn(oneLine(`Bad message from the client: ${error.message}`, 200)),
  };

  if (Deno.stdin.isTerminal()) remark("Waiting for an MCP client on stdin. Press Ctrl-C to stop.");
  using interrupt = watchInterrupt();
  await serve(server, process.stdin, process.stdout, interrupt.signal).finally(() => toolbox.close());
  return interrupt.signal.aborted ? EXIT.interrupted : EXIT.ok;
}
