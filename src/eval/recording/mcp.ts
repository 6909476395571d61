import { Buffer } from "node:buffer";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isInside, readBytes, statOrNothing, writeAtomically } from "../../support/files.ts";
import { realPath } from "../../tools/policy/paths.ts";
import type { McpSource } from "../../tools/tool.ts";
import { changesSince, snapshotOf } from "../files/snapshot.ts";
import type { Scrubber } from "../scrub.ts";
import type { McpExchange, McpTraffic } from "./tape.ts";

const MAX_FILE_BYTES = 20 * 2 ** 20;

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
      const changed = changesSince(before, folder).filter(({ change }) => change !== "unchanged");
      const files = Object.fromEntries(changed.map(({ path, change }) => {
        if (change === "deleted") return [path, null];
        const isFile = Deno.lstatSync(join(folder, path)).isFile;
        return [
          path,
          isFile ? Buffer.from(readBytes(join(folder, path), MAX_FILE_BYTES)).toString("base64") : "",
        ];
      }));
      traffic.calls.push({
        ...scrubber.hide({ name: tool.name, arguments: args }),
        reply: { ...reply, text: scrubber.hide(reply.text) },
        files: changed.length > 0 ? files : undefined,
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
        call.name === name && isDeepStrictEqual(call.arguments, scrubber.hide(args))
      );
      if (index < 0) {
        onMiss(`a call of ${name}`);
        return Promise.resolve({ ok: false, text: "This call was not recorded." });
      }
      const [{ reply, files }] = left.splice(index, 1) as [McpExchange];
      restore(files, folder);
      return Promise.resolve({ ...reply, text: scrubber.restore(reply.text) });
    },
  };
}

function restore(files: McpExchange["files"] = {}, folder: string): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    // A recording may come from anyone.
    if (!isInside(realPath(folder), realPath(path))) continue;
    if (content === null) {
      if (statOrNothing(path)) Deno.removeSync(path, { recursive: true });
    } else if (name.endsWith("/")) Deno.mkdirSync(path, { recursive: true });
    else writeAtomically(path, Buffer.from(content, "base64"));
  }
}
