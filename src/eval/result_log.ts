import { appendFileSync, closeSync, openSync } from "node:fs";
import { InputError } from "../support/errors.ts";
import { formatBytes, statOrNothing, writeAtomically } from "../support/files.ts";
import { option } from "../support/options.ts";
import type { Plan } from "./plan.ts";
import { caseKey, type Run, RunHeader, trialKey, TrialResult } from "./result.ts";
import type { Trial } from "./solver.ts";
import { parseStored } from "./stored.ts";

const MAX_LOG_BYTES = 500 * 2 ** 20;

/** A run on disk, in JSON lines: the header, then each result as it comes. A kill can tear only the last. */
export class ResultLog implements Disposable {
  readonly #descriptor: number;

  constructor(readonly file: string, { header, trials }: Run) {
    writeAtomically(file, [header, ...trials].map((line) => `${JSON.stringify(line)}\n`).join(""));
    this.#descriptor = openSync(file, "a");
  }

  append(result: TrialResult): void {
    appendFileSync(this.#descriptor, `${JSON.stringify(result)}\n`);
  }

  [Symbol.dispose](): void {
    closeSync(this.#descriptor);
  }
}

/** Undefined if the file is not a result log. A line that cannot be read costs that result only. */
export function readLog(file: string): Run | undefined {
  const info = statOrNothing(file);
  if (!info?.isFile) throw new InputError(`There is no file ${file}.`);
  if (info.size > MAX_LOG_BYTES) throw new InputError(`${file} is over ${formatBytes(MAX_LOG_BYTES)}.`);
  // Not `readText`: a kill can cut a character in two, and that must not cost the other lines.
  const [first = "", ...lines] = new TextDecoder().decode(Deno.readFileSync(file)).split("\n");
  const header = parseStored(RunHeader, first, file);
  if (!header) return undefined;
  const trials = lines.flatMap((line) => parseStored(TrialResult, line, file) ?? []);
  return { header, trials: [...new Map(trials.map((trial) => [trialKey(trial), trial])).values()] };
}

export function requireLog(file: string): Run {
  const run = readLog(file);
  if (run) return run;
  throw new InputError(
    `${file} is not a result log of agent eval. A run writes one with ${option("log", "FILE")}.`,
  );
}

/** Splits a plan into what a saved run has settled and what is left. Errors and edited cases run again. */
export function resumeFrom(file: string, { header, trials }: Plan): { kept: TrialResult[]; left: Trial[] } {
  const saved = requireLog(file);
  if (saved.header.settings !== header.settings) {
    throw new InputError(
      `${file} ran with another model or other settings. Repeat them, or leave out ${option("resume")}.`,
    );
  }
  const results = new Map(saved.trials.map((result) => [trialKey(result), result]));
  const left = trials.filter((trial) => {
    const key = trialKey({ ...trial, name: trial.testCase.name });
    const result = results.get(key);
    const holds = result?.fingerprint === trial.fingerprint && result.status !== "error";
    if (!holds) results.delete(key);
    return !holds;
  });
  return { kept: [...results.values()], left };
}

/** Joins the shards of a run, or runs of different datasets, into one. */
export function mergeRuns(runs: (Run & { file: string })[]): Run {
  const [first] = runs as [Run & { file: string }];
  const stranger = runs.find(({ header }) => header.settings !== first.header.settings);
  if (stranger) {
    throw new InputError(
      `${first.file} and ${stranger.file} ran with different models or settings. Compare them instead.`,
    );
  }
  const shards = runs.flatMap(({ header }) => header.shard ?? []);
  for (const { count } of shards) {
    for (let index = 1; index <= count; index++) {
      if (shards.some((shard) => shard.index === index && shard.count === count)) continue;
      throw new InputError(
        `The log of shard ${index}/${count} is missing. Merge the logs of all shards.`,
      );
    }
  }
  const distinct = <T>(items: T[], key: (item: T) => string): T[] => [
    ...new Map(items.map((item) => [key(item), item])).values(),
  ];
  const headers = runs.map(({ header }) => header);
  const cases = distinct(headers.flatMap((header) => header.cases), caseKey);
  return {
    header: {
      ...first.header,
      shard: null,
      cases: shards.length > 0 ? cases.sort((a, b) => a.position - b.position) : cases,
      skills: distinct(headers.flatMap((header) => header.skills), (skill) => skill.name),
      everything: Object.assign({}, ...headers.map((header) => header.everything)),
    },
    trials: distinct(runs.flatMap((run) => run.trials), trialKey),
  };
}
