/** The verdicts that a trial record keeps: the judge's, and those of checks that cannot be made again on masked text. */
import { countMasks } from "../../support/masker.ts";
import { findRuling, type Judge, type Question } from "../evaluators/ask_judge.ts";
import { forbids, needsOf } from "../evaluators/evaluator.ts";
import type { CheckResult } from "../log/result.ts";
import type { Task } from "../solvers/solver.ts";
import { hashOf } from "../trial/hash.ts";
import type { TrialRecord, Verdicts } from "../trial/record.ts";
import type { Scrubber } from "../trial/scrubber.ts";
import { type Evidence, saidIn, type Trace } from "../trial/trace.ts";
import { pathMatcher } from "../workspace/paths.ts";
import { checkKey } from "./grade.ts";

const TIMESTAMP = /(\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(\.\d+)?/g;
/** Starts the key of a verdict from a judge that saw written files only among the agent's actions. */
export const ACTIONS_ONLY = "actions:";
/** The evidence of a command that failed on files with a secret. In a replay it would find only the mask, and might pass. */
const MASKED_FILES = "masked_files";

/** A replay writes the files again, at another time of day, so their timestamps are no part of the key. */
function keysOf({ model, rubric, answer, input, expected, actions, files, scale }: Question) {
  const base = hashOf([model, rubric, answer, input, expected, actions !== undefined]);
  const contents = files?.map(({ path, text, note }) => [path, text?.replace(TIMESTAMP, ""), note]);
  return { base, key: actions ?? files ?? scale ? hashOf([base, contents, scale]) : base };
}

/**
 * A judge that answers from `stored` where it can, and asks `judge` otherwise, so that a new rubric costs one call.
 * It adds to `used` each verdict that today's checks asked for. No secret reaches `judge`.
 */
export function rememberingJudge(
  stored: Verdicts["judge"],
  used: Verdicts["judge"],
  scrubber: Scrubber,
  judge: Judge,
): Judge {
  return async (asked, signal) => {
    const question = { ...scrubber.hide(asked), model: asked.model };
    // A verdict may have been stored when less was masked.
    const [{ key }, unmasked] = [keysOf(question), keysOf(asked)];
    // Two checks may ask the same question, and each keeps its own verdict.
    let own = key;
    while (own in used) own += "+";
    const known = stored[own] ?? stored[key] ?? stored[unmasked.key] ??
      (asked.actions === undefined ? undefined : stored[ACTIONS_ONLY + unmasked.base]);
    if (known && findRuling(known.text, question)) return used[own] = known;
    return used[own] = { rubric: question.rubric, ...scrubber.hide(await judge(question, signal)) };
  };
}

/** `named` are the paths or globs that the check reads. */
function evidenceIn(trace: Trace, kind: Evidence, named: string[]): unknown {
  if (kind === "answer") return [saidIn(trace), trace.limit];
  if (kind === "tool_calls") {
    const calls = trace.calls.map((call) => [call.name, call.arguments, call.ok]);
    return [calls, trace.files_read, ...trace.mocked?.calls ?? []];
  }
  if (kind !== "files") return undefined;
  const matchers = named.map((pattern) => pathMatcher(pattern));
  const isNamed = ({ path }: { path: string }): boolean =>
    named.includes(path) || matchers.some((matches) => matches(path));
  return [trace.files.filter(isNamed), trace.paths, trace.commands];
}

interface MaskedEvidence {
  /** Maps the key of a check to a hash of its evidence. */
  hashes: Map<string, string>;
  /** Whether the checks ran commands on files that hold a mask. */
  inFiles: boolean;
}

/** Finds the checks whose stored evidence holds a mask. They cannot be made again, so their verdicts are kept. */
export function maskedEvidence(trace: Trace, task: Task, scrubber: Scrubber): MaskedEvidence {
  const hashes = new Map<string, string>();
  for (const check of task.testCase.checks) {
    const evaluator = task.evaluators.get(check.evaluator)!;
    if (evaluator.judgeCalls) continue;
    const named = evaluator.files?.(check.args) ?? [];
    const kinds = needsOf(evaluator, check.args);
    const evidence = scrubber.hide(kinds.map((kind) => evidenceIn(trace, kind, named)));
    if (countMasks(evidence) > 0) hashes.set(checkKey(task.testCase, check), hashOf(evidence));
  }
  return { hashes, inFiles: trace.commands !== undefined && countMasks(scrubber.hide(trace.files)) > 0 };
}

/** A replay runs the tools again, so a kept verdict holds only if its evidence is still the same. */
export function validVerdicts(
  kept: Verdicts["checks"],
  { hashes, inFiles }: MaskedEvidence,
): Verdicts["checks"] {
  const valid = Object.entries(kept)
    .filter(([key, { evidence }]) => evidence === MASKED_FILES ? inFiles : evidence === hashes.get(key));
  return Object.fromEntries(valid);
}

export function verdictsToKeep(
  results: CheckResult[],
  task: Task,
  masked: MaskedEvidence,
): Verdicts["checks"] {
  const kept: Verdicts["checks"] = {};
  for (const [at, { evaluator, status, reason }] of results.entries()) {
    if (status !== "pass" && status !== "fail") continue;
    const key = checkKey(task.testCase, task.testCase.checks[at]!);
    const mayHaveFoundSecret = status === "fail" && masked.inFiles && task.evaluators.get(evaluator)!.command;
    const evidence = mayHaveFoundSecret ? MASKED_FILES : masked.hashes.get(key);
    if (evidence) kept[key] = { passed: status === "pass", reason, evidence };
  }
  return kept;
}

/** Whether only a live run can decide a check, because it is a new negative check or a failed command on masked evidence. */
export function needsSecrets({ trace, verdicts }: TrialRecord, { testCase, evaluators }: Task): boolean {
  const maskedKinds = trace.blind_spots?.flatMap(({ hides, about }) => hides === "secret" ? about : []) ?? [];
  return testCase.checks.some((check) => {
    const evaluator = evaluators.get(check.evaluator)!;
    const kept = verdicts.checks[checkKey(testCase, check)];
    if (kept) return kept.evidence === MASKED_FILES;
    return forbids(evaluator, check.args) &&
      needsOf(evaluator, check.args).some((kind) => maskedKinds.includes(kind));
  });
}
