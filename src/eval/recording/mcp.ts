import { isDeepStrictEqual } from "node:util";
import type { McpSource } from "../../tools/tool.ts";
import { snapshotOf } from "../files/snapshot.ts";
import type { Scrubber } from "../scrub.ts";
import { filesLeft, restoreFiles } from "./left_files.ts";
import type { McpExchange, McpTraffic } from "./tape.ts";

/** With each call goes what it changed in `folder`: without that, a replayed check of the files would be wrong. */
export function recordingMcp(
  source: McpSource,
  traffic: McpTraffic,
  scrubber: Scrubber,
  folder: string,
): McpSource {
  return {
    close: () => source.close(),
    async tools(signal) {
      const tools = await source.tools(signal);
      traffic.tools = scrubber.hide(tools);
      return tools;
    },
    async call(tool, args, signal) {
      const before = snapshotOf(folder);
      const reply = await source.call(tool, args, signal);
      traffic.calls.push({
        ...scrubber.hide({ name: tool.name, arguments: args }),
        reply: { ...reply, text: scrubber.hide(scrubber.masker.learn(reply.text)) },
        files: filesLeft(before, folder, scrubber),
      });
      return reply;
    },
  };
}

export function replayingMcp(
  { tools, calls }: McpTraffic,
  scrubber: Scrubber,
  folder: string,
  onMiss: (call: string) => void,
): McpSource {
  const left = [...calls];
  return {
    close: () => Promise.resolve(),
    tools: () => Promise.resolve(scrubber.restore(tools)),
    call({ name }, args) {
      const index = left.findIndex((call) =>
        call.name === name && isDeepStrictEqual(scrubber.hide(call.arguments), scrubber.hide(args))
      );
      if (index < 0) {
        onMiss(`a call of ${name}`);
        return Promise.resolve({ ok: false, text: "This call was not recorded." });
      }
      const [{ reply, files }] = left.splice(index, 1) as [McpExchange];
      restoreFiles(files, folder, scrubber);
      return Promise.resolve({ ...reply, text: scrubber.restore(reply.text) });
    },
  };
}
