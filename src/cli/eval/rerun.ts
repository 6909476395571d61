import { Recording } from "../../eval/recording/store.ts";
import type { RunHeader } from "../../eval/result.ts";
import type { EvalSettings } from "../../eval/solver.ts";
import { COMMAND_RUNTIME, OWN_RUNTIME } from "../../runtimes/table.ts";
import { type EvalFlags, flagOf } from "./flags.ts";
import type { Subject } from "./runtimes.ts";

/** What shapes a case's result. The choice of cases, the log and the outputs are left out. */
const REPEATED = [
  ...["skill", "includeSkills", "skillsDir", "provider", "baseUrl", "judgeModel", "select", "catalogue"],
  ...["maxSteps", "maxTokens", "timeout", "allow", "allowHost", "trust", "toolTimeout"],
  ...["sandbox", "env", "mcpConfig"],
  ...["repeat", "baseline", "selectionOnly", "record", "replay", "regrade"],
] as (keyof EvalFlags)[];

export function runtimeNameOf({ runtime }: Subject): string {
  return typeof runtime === "string" ? runtime : COMMAND_RUNTIME;
}

function wordsOf(flags: EvalFlags, keys: (keyof EvalFlags)[]): string[] {
  return keys.flatMap((key) => {
    const name = flagOf(key).slice(2);
    return [flags[key] ?? []].flat().flatMap((value) => {
      if (typeof value === "boolean") return `--${value ? "" : "no-"}${name}`;
      // Reports get published, and an address can hold a key.
      return [`--${name}`, key === "baseUrl" && /[@?#]/.test(String(value)) ? "URL" : String(value)];
    });
  });
}

/** The words of a command that runs as this one did, for one of its subjects. */
export function commandOf(flags: EvalFlags, { runtime, model }: Subject): string[] {
  const words = wordsOf(flags, REPEATED);
  const price = flags.price ? ["--price", `${flags.price.input},${flags.price.output}`] : [];
  const choice = typeof runtime !== "string" || runtime === COMMAND_RUNTIME
    // A command can hold a key too.
    ? ["--runtime-command", "COMMAND"]
    : runtime === OWN_RUNTIME
    ? []
    : ["--runtime", runtime];
  return ["agent", "eval", ...choice, ...model === undefined ? [] : ["--model", model], ...words, ...price];
}

/** A replay takes these from the recording, but `--record` with any others would make every tape stale. */
function flagsOf(recorded: EvalSettings): EvalFlags {
  const { provider, judgeModel, select, listing, maxSteps, maxTokens, repeat, selectionOnly, price, grants } =
    recorded;
  return {
    ...{ judgeModel, maxSteps, maxTokens, selectionOnly, price },
    provider: provider ?? undefined,
    select: select === "auto" ? undefined : select,
    catalogue: listing,
    repeat: repeat > 1 ? repeat : undefined,
    baseline: recorded.baseline || undefined,
    allow: (["scripts", "commands", "mcp"] as const).filter((kind) => grants[kind]),
    allowHost: grants.hosts,
    trust: grants.trust || undefined,
    sandbox: grants.sandbox || undefined,
    env: grants.env,
    // Only its hash is stored.
    mcpConfig: recorded.mcp === undefined ? undefined : ["FILE"],
  };
}

/** For a replay, how to record it anew. The choice of datasets stays, since their names in a recording rest on it. */
export function recordingOf({ replay, ...flags }: EvalFlags, subject: Subject): RunHeader["recording"] {
  if (replay === undefined) return undefined;
  const runtime = runtimeNameOf(subject);
  const isOwn = runtime === OWN_RUNTIME;
  const recorded = new Recording(replay, isOwn ? undefined : runtime).findSettings()!;
  const typed = Object.fromEntries(Object.entries(flags).filter(([, value]) => value !== undefined));
  const kept = flagsOf(recorded);
  // Here another runtime's grants were only for the dataset's commands.
  const { allow, allowHost, sandbox, env } = kept;
  const all = {
    ...kept,
    ...typed,
    ...isOwn
      ? { allow: [...new Set([...allow!, ...flags.allow ?? []])] }
      : { allow, allowHost, sandbox, env },
  };
  const model = subject.model ?? (isOwn || recorded.model !== "default" ? recorded.model! : undefined);
  return {
    command: [
      ...recorded.embedder ? ["env", `EMBEDDING_MODEL=${recorded.embedder}`] : [],
      ...commandOf({ ...all, record: replay }, { ...subject, model }),
      ...wordsOf(flags, ["dataset", "since"]),
    ],
    filter: wordsOf(flags, ["filter"]),
  };
}
