import { join, resolve } from "node:path";
import { runtimeFolder } from "../../eval/recording/store.ts";
import type { Since } from "../../eval/result.ts";
import { sinceLines } from "../../report/eval/run_wording.ts";
import { OWN_RUNTIME } from "../../runtimes/names.ts";
import { ownRoots } from "../../skill/roots.ts";
import { isInside, statOrNothing } from "../../support/files.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { readMcpConfig } from "../../tools/mcp/config.ts";
import { remark } from "../output.ts";
import type { Settings } from "../settings.ts";
import type { EvalFlags } from "./flags.ts";
import { runtimeNameOf } from "./rerun.ts";
import type { Subject } from "./runtimes.ts";
import type { readDatasets } from "./suites.ts";

type Loaded = Awaited<ReturnType<typeof readDatasets>>;

/** The project's files that shape every case. An AGENTS.md is none: a case sees one only among its own files. */
function configurationOf(
  { workingFolder, dotEnvFile }: Settings,
  { mcpConfig = [], runtimeCommand = "" }: EvalFlags,
): string[] {
  const words = runtimeCommand.split(/[\s"'=]+/).map((word) => resolve(workingFolder, word));
  const named = [
    ...mcpConfig,
    ...readMcpConfig(mcpConfig, undefined, workingFolder).files,
    ...words.filter((path) => statOrNothing(path)?.isFile),
  ].map((path) => resolve(path)).filter((path) => isInside(workingFolder, path));
  // A nearer .env may have been deleted.
  return [...new Set([join(workingFolder, ".env"), dotEnvFile, ...named])];
}

/** With `--since`, keeps the cases that the changes can affect, and says so. */
export async function narrowed(
  loaded: Loaded,
  settings: Settings,
  flags: EvalFlags,
  subjects: Subject[],
): Promise<{ suites: Loaded; since?: Since }> {
  if (flags.since === undefined) return { suites: loaded };
  const { narrowSince } = await import("../../eval/since/narrow.ts");
  const { workingFolder, skillsDirs } = settings;
  const recording = flags.record ?? flags.replay;
  const runtimes = subjects.map(runtimeNameOf).map((name) => name === OWN_RUNTIME ? undefined : name);
  const result = await narrowSince(loaded, flags.since, {
    workingFolder,
    roots: skillsDirs.length > 0 ? skillsDirs : ownRoots(workingFolder).map(({ path }) => path),
    configuration: configurationOf(settings, flags),
    recordings: recording === undefined ? [] : runtimes.map((name) => runtimeFolder(recording, name)),
  });
  for (const line of sinceLines(result.since)) remark(oneLine(line));
  return result;
}
