import { Buffer, isUtf8 } from "node:buffer";
import { lstatSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isInside, readBytes, writeAtomically } from "../../support/files.ts";
import { realPath } from "../../tools/policy/paths.ts";
import type { McpSource } from "../../tools/tool.ts";
import { changesSince, snapshotOf } from "../files/snapshot.ts";
import type { Scrubber } from "../scrub.ts";
import type { LeftFile, McpExchange, McpTraffic } from "./tape.ts";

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
      const files = Object.fromEntries(
        changed.map((
          { path, change },
        ) => [path, change === "deleted" ? null : describe(join(folder, path), scrubber)]),
      );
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
      restore(files, folder, scrubber);
      return Promise.resolve({ ...reply, text: scrubber.restore(reply.text) });
    },
  };
}

function describe(path: string, scrubber: Scrubber): LeftFile {
  const info = lstatSync(path);
  if (info.isSymbolicLink()) return { link: scrubber.hide(Deno.readLinkSync(path)) };
  if (!info.isFile()) return {};
  const bytes = Buffer.from(readBytes(path, MAX_FILE_BYTES));
  const content = isUtf8(bytes)
    ? { text: scrubber.hide(bytes.toString()) }
    : { base64: bytes.toString("base64") };
  return { ...content, executable: (info.mode & 0o100) > 0 || undefined };
}

function restore(files: McpExchange["files"] = {}, folder: string, scrubber: Scrubber): void {
  // What was removed comes first, since a file may have taken the place of a folder.
  for (const [name, file] of Object.entries(files).toSorted(([, a], [, b]) => Number(!!a) - Number(!!b))) {
    const path = resolve(folder, name);
    // A recording may come from anyone.
    if (!isInside(realPath(folder), realPath(dirname(path)))) continue;
    if (file && name.endsWith("/")) Deno.mkdirSync(path, { recursive: true });
    else rmSync(path, { recursive: true, force: true });
    if (!file || name.endsWith("/")) continue;
    const { link, text = "", base64, executable } = file;
    if (link !== undefined) Deno.symlinkSync(scrubber.restore(link), path);
    else {writeAtomically(
        path,
        base64 ? Buffer.from(base64, "base64") : scrubber.restore(text),
        executable ? 0o755 : undefined,
      );}
  }
}
