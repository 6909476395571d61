/** What a program changed in a workspace, so that a replay can make the same changes without the program. */
import { Buffer } from "node:buffer";
import { lstatSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isInside, readBytes, writeAtomically } from "../../support/files.ts";
import { realPath } from "../../support/paths.ts";
import type { LeftFiles } from "../trial/record.ts";
import type { Scrubber } from "../trial/scrubber.ts";
import { changesBetween, type Snapshot, snapshotOf } from "../workspace/snapshot.ts";
import type { Workspace } from "../workspace/workspace.ts";

const MAX_FILE_BYTES = 20 * 2 ** 20;

/** Undefined if nothing has changed. */
export function filesLeft(before: Snapshot, { folder, scrubber }: Workspace): LeftFiles | undefined {
  const entries = changesBetween(before, snapshotOf(folder, before)).filter(({ change }) =>
    change !== "unchanged"
  )
    .map(({ path, change }) => [path, change === "deleted" ? null : describe(join(folder, path), scrubber)]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function describe(path: string, scrubber: Scrubber): LeftFiles[string] {
  const info = lstatSync(path);
  if (info.isSymbolicLink()) return { link: scrubber.hide(Deno.readLinkSync(path)) };
  if (!info.isFile()) return {};
  const hidden = scrubber.hideInBytes(Buffer.from(readBytes(path, MAX_FILE_BYTES)));
  const content = typeof hidden === "string" ? { text: hidden } : { base64: hidden.toString("base64") };
  return { ...content, executable: (info.mode & 0o100) > 0 || undefined };
}

export function restoreFiles(files: LeftFiles = {}, { folder, scrubber }: Workspace): void {
  // What was removed comes first, since a file may have taken the place of a folder.
  for (const [name, file] of Object.entries(files).toSorted(([, a], [, b]) => Number(!!a) - Number(!!b))) {
    const path = resolve(folder, name);
    // A recording may come from anyone.
    if (!isInside(realPath(folder), realPath(dirname(path)))) continue;
    if (file && name.endsWith("/")) Deno.mkdirSync(path, { recursive: true });
    else rmSync(path, { recursive: true, force: true });
    if (!file || name.endsWith("/")) continue;
    const { link, text = "", base64, executable } = file;
    const content = base64 ? Buffer.from(base64, "base64") : scrubber.restore(text);
    if (link !== undefined) Deno.symlinkSync(scrubber.restore(link), path);
    else writeAtomically(path, content, executable ? 0o755 : undefined);
  }
}
