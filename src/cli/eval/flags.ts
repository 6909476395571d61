/** Turns the flags of `agent eval` into the library's `RunConfig`, and back into the commands that a report suggests. */
import type { RunConfig, Variant } from "../../eval/run/config.ts";
import type { EvalSettings } from "../../eval/solvers/solver.ts";
import type { EvalFormat } from "../../report/render.ts";
import { COMMAND_RUNTIME, OWN_RUNTIME } from "../../runtimes/table.ts";
import { InputError } from "../../support/errors.ts";
import { agentOptions, type Flags } from "../flags.ts";
import { flagOf } from "../option_names.ts";

/** These flags have the name and the meaning that they have in `RunConfig`. */
const SAME_IN_CONFIG = [
  ...["dataset", "skill", "filter", "since", "bundled", "includeSkills", "shard"] as const,
  ...["judgeModel", "repeat", "baseline", "selectionOnly", "concurrency", "maxCost", "price"] as const,
  ...["record", "replay", "log", "resume", "keep", "dryRun", "regrade", "merge", "compare"] as const,
  ...["against", "failOnSkip", "allowStale", "minPassRate"] as const,
];

export interface EvalFlags extends Pick<RunConfig, typeof SAME_IN_CONFIG[number]>, Omit<Flags, "model"> {
  model?: string | string[];
  runtime?: Variant[];
  runtimeCommand?: string;
  output?: string[];
  format?: EvalFormat;
  failures?: boolean;
  verbose?: boolean;
}

export function runConfigOf(flags: EvalFlags): RunConfig {
  const same = Object.fromEntries(SAME_IN_CONFIG.map((key) => [key, flags[key]]));
  // A case may always write in its own scratch folder, so that needs no grant.
  const { grants: { write: _, ...grants } = {}, ...options } = agentOptions(flags);
  return { ...same, ...options, grants, variants: variantsOf(flags), outputs: flags.output };
}

/** Each runtime is run with each `--model`, unless it has a model of its own. */
function variantsOf({ runtime = [], runtimeCommand: command, model }: EvalFlags): Variant[] {
  if (command?.trim() === "") throw new InputError("--runtime-command is empty. Give an agent's command.");
  const named: Variant[] = command === undefined ? runtime : [...runtime, { runtime: { command } }];
  const runtimes = named.length > 0 ? named : [{}];
  const models = [...new Set([model].flat())];
  if (models.length > 1 && runtimes.some((variant) => variant.model)) {
    throw new InputError("Name the models either with --model or with --runtime NAME:MODEL.");
  }
  const variants = runtimes.flatMap((own) => models.map((model) => ({ ...own, model: own.model ?? model })));
  return [...new Map(variants.map((variant) => [JSON.stringify(variant), variant])).values()];
}

/** The flags that a rerun command repeats, because they affect a case's result. */
const RERUN_FLAGS = [
  ...["skill", "includeSkills", "skillsDir", "provider", "baseUrl", "judgeModel", "select", "catalogue"],
  ...["maxSteps", "maxTokens", "timeout", "allow", "allowHost", "trust", "toolTimeout", "sandbox", "env"],
  ...["mcpConfig", "repeat", "baseline", "selectionOnly", "record", "replay", "regrade"],
] as (keyof EvalFlags)[];

const USUAL_RECORDING = "evals/recorded";

/** Gives the commands to run a case again, and to record the cases that wait for a model. */
export function commandsFor(flags: EvalFlags): RunConfig["commandsFor"] {
  return ({ judgeModel, ...variant }, recorded) => {
    const command = commandOf({ ...flags, judgeModel: flags.judgeModel ?? judgeModel }, variant);
    if (recorded === undefined) return { command };
    if (recorded === null) {
      const record = [
        ...commandOf({ ...flags, record: USUAL_RECORDING }, variant),
        ...wordsOf(flags, ["dataset"]),
      ];
      return { command, recording: { command: record, filter: [] } };
    }
    const leftModelToRuntime = recorded.runtime !== undefined && recorded.model === "default";
    const model = leftModelToRuntime ? variant.model : recorded.model!;
    const record = [
      ...recorded.embedder ? ["env", `EMBEDDING_MODEL=${recorded.embedder}`] : [],
      ...commandOf(flagsToRecord(flags, recorded), { ...variant, model }),
      // These flags are kept, because they decide the datasets' names in the recording.
      ...wordsOf({ ...flags, since: flags.against ?? flags.since }, ["dataset", "since"]),
    ];
    return { command, recording: { command: record, filter: wordsOf(flags, ["filter"]) } };
  };
}

function commandOf(flags: EvalFlags, { runtime = OWN_RUNTIME, model }: Variant): string[] {
  const words = ["agent", "eval"];
  // The command is left out, because it may contain an API key and reports get published.
  if (typeof runtime !== "string" || runtime === COMMAND_RUNTIME) words.push("--runtime-command", "COMMAND");
  else if (runtime !== OWN_RUNTIME) words.push("--runtime", runtime);
  if (model !== undefined) words.push("--model", model);
  words.push(...wordsOf(flags, RERUN_FLAGS));
  for (const price of [flags.price ?? []].flat()) {
    words.push(
      "--price",
      `${price.model === undefined ? "" : `${price.model}=`}${price.input},${price.output}`,
    );
  }
  return words;
}

function wordsOf(flags: EvalFlags, keys: (keyof EvalFlags)[]): string[] {
  return keys.flatMap((key) =>
    [flags[key] ?? []].flat().flatMap((value) => {
      if (typeof value === "boolean") return value ? flagOf(key) : flagOf(key).replace("--", "--no-");
      // A URL may contain an API key, so such a URL is replaced by a placeholder.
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
    // When replaying another runtime, the permission flags apply only to the dataset's commands.
    ...recorded.runtime ? permissions : { allow: [...new Set([...allow, ...typed.allow ?? []])] },
    record: replay,
  };
}
