import type { Since } from "../../eval/result.ts";
import type { Settings } from "../../project/settings.ts";
import { sinceLines } from "../../report/eval/run_wording.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { remark } from "../output.ts";
import type { EvalFlags } from "./flags.ts";
import { runtimeNameOf } from "./rerun.ts";
import type { Subject } from "./runtimes.ts";
import type { readDatasets } from "./suites.ts";

type Loaded = ReturnType<typeof readDatasets>;

/** With `--since`, keeps the cases that the changes can affect, and says so. */
export async function narrowed(
  loaded: Loaded,
  settings: Settings,
  flags: EvalFlags,
  subjects: Subject[],
): Promise<{ suites: Loaded; since?: Since }> {
  if (flags.since === undefined) return { suites: loaded };
  const { narrowSince } = await import("../../eval/since/narrow.ts");
  const result = await narrowSince(loaded, settings, {
    ref: flags.since,
    mcpConfig: flags.mcpConfig,
    runtimeCommand: flags.runtimeCommand,
    recording: flags.record ?? flags.replay,
    runtimes: subjects.map(runtimeNameOf),
  });
  for (const line of sinceLines(result.since)) remark(oneLine(line));
  return result;
}
