/** Writes the commands that a report suggests: to run a case again, and to record the stale cases of a replay. */
import type { RunConfig, Variant } from "../../eval/run/config.ts";
import type { EvalSettings } from "../../eval/solvers/solver.ts";
import { COMMAND_RUNTIME, OWN_RUNTIME } from "../../runtimes/table.ts";
import { flagOf } from "../setup.ts";
import type { EvalFlags } from "./flags.ts";

/** The flags that shape a case's result. The choice of cases, the log and the outputs are left out. */
const REPEATED = [
  ...["skill", "includeSkills", "skillsDir", "provider", "baseUrl", "judgeModel", "select", "catalogue"],
  ...["maxSteps", "maxTokens", "timeout", "allow", "allowHost", "trust", "toolTimeout", "sandbox", "env"],
  ...["mcpConfig", "repeat", "baseline", "selectionOnly", "record", "replay", "regrade"],
] as (keyof EvalFlags)[];

export function commandsFor(flags: EvalFlags): RunConfig["commandsFor"] {
  return (variant, recorded) => {
    const command = commandOf(flags, variant);
    if (!recorded) return { command };
    const leftModelToRuntime = recorded.runtime !== undefined && recorded.model === "default";
    const model = leftModelToRuntime ? variant.model : recorded.model!;
    const record = [
      ...recorded.embedder ? ["env", `EMBEDDING_MODEL=${recorded.embedder}`] : [],
      ...commandOf(flagsToRecord(flags, recorded), { ...variant, model }),
      // The choice of datasets stays, since it decides their names in the recording.
      ...wordsOf(flags, ["dataset", "since"]),
    ];
    return { command, recording: { command: record, filter: wordsOf(flags, ["filter"]) } };
  };
}

function commandOf(flags: EvalFlags, { runtime = OWN_RUNTIME, model }: Variant): string[] {
  const words = ["agent", "eval"];
  // Reports get published, and a command can hold a key.
  if (typeof runtime !== "string" || runtime === COMMAND_RUNTIME) words.push("--runtime-command", "COMMAND");
  else if (runtime !== OWN_RUNTIME) words.push("--runtime", runtime);
  if (model !== undefined) words.push("--model", model);
  words.push(...wordsOf(flags, REPEATED));
  return flags.price ? [...words, "--price", `${flags.price.input},${flags.price.output}`] : words;
}

function wordsOf(flags: EvalFlags, keys: (keyof EvalFlags)[]): string[] {
  return keys.flatMap((key) =>
    [flags[key] ?? []].flat().flatMap((value) => {
      if (typeof value === "boolean") return value ? flagOf(key) : flagOf(key).replace("--", "--no-");
      // An address can hold a key too.
      return [flagOf(key), key === "baseUrl" && /[@?#]/.test(String(value)) ? "URL" : String(value)];
    })
  );
}

/** A replay takes its settings from the recording. `--record` must be given the same, or every case goes stale. */
function flagsToRecord({ replay, ...typed }: EvalFlags, recorded: EvalSettings): EvalFlags {
  const { judgeModel, select, maxSteps, maxTokens, repeat, selectionOnly, price, grants } = recorded;
  const allow = (["scripts", "commands", "mcp"] as const).filter((kind) => grants[kind]);
  const { hosts: allowHost, sandbox, env } = grants;
  const permissions = { allow, allowHost, env, sandbox: sandbox || undefined };
  return {
    ...{ judgeModel, maxSteps, maxTokens, selectionOnly, price, ...permissions },
    provider: recorded.provider ?? undefined,
    select: select === "auto" ? undefined : select,
    catalogue: recorded.listing,
    repeat: repeat > 1 ? repeat : undefined,
    baseline: recorded.baseline || undefined,
    trust: grants.trust || undefined,
    // Only the file's hash is stored.
    mcpConfig: recorded.mcp === undefined ? undefined : ["FILE"],
    ...Object.fromEntries(Object.entries(typed).filter(([, value]) => value !== undefined)),
    // In a replay of another runtime, the permissions that were typed are only for the dataset's commands.
    ...recorded.runtime ? permissions : { allow: [...new Set([...allow, ...typed.allow ?? []])] },
    record: replay,
  };
}
