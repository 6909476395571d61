/** A check cannot be made again on masked evidence, so its verdict is kept for as long as that evidence stays the same. */
import { countMasks } from "../support/masker.ts";
import type { Check } from "./dataset/dataset.ts";
import { pathMatcher } from "./files/paths.ts";
import { checkKey, needsOf } from "./grade.ts";
import { hashOf } from "./hash.ts";
import type { CheckResult } from "./result.ts";
import type { Scrubber } from "./scrub.ts";
import type { Task } from "./solver.ts";
import { type Evidence, saidIn, type Trace } from "./trace.ts";

/** `named` are the paths or globs that the check reads. */
function partOf(kind: Evidence, trace: Trace, named: string[]): unknown {
  if (kind === "answer") return [saidIn(trace), trace.limit];
  if (kind === "tool_calls") {
    return [trace.calls.map((call) => [call.name, call.arguments, call.ok]), trace.files_read];
  }
  if (kind !== "files") return undefined;
  const matchers = named.map((pattern) => pathMatcher(pattern));
  const isNamed = ({ path }: { path: string }): boolean =>
    named.includes(path) || matchers.some((matches) => matches(path));
  return [trace.files.filter(isNamed), trace.paths, trace.commands];
}

/** The hash of what the check reads, as it is stored. Undefined if nothing in it is masked. */
function maskedEvidenceOf(
  check: Check,
  trace: Trace,
  { evaluators }: Task,
  scrubber: Scrubber,
): string | undefined {
  const evaluator = evaluators.get(check.evaluator)!;
  // A judge's verdicts are recorded by its question.
  if (evaluator.judgeCalls) return undefined;
  const named = evaluator.files?.(check.args) ?? [];
  const evidence = scrubber.hide(needsOf(evaluator, check.args).map((kind) => partOf(kind, trace, named)));
  return countMasks(evidence) > 0 ? hashOf(evidence) : undefined;
}

export function verdictsToKeep(
  results: CheckResult[],
  trace: Trace,
  task: Task,
  scrubber: Scrubber,
): Trace["verdicts"] {
  const kept = task.testCase.checks.flatMap((check, at) => {
    const { status, reason } = results[at]!;
    const evidence = (status === "pass" || status === "fail") &&
      maskedEvidenceOf(check, trace, task, scrubber);
    return evidence
      ? [[checkKey(task.testCase, check), { passed: status === "pass", reason, evidence }]]
      : [];
  });
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** Those of a stored trace that are about what it holds now. A replay runs the tools again, so that may have changed. */
export function verdictsThatHold(trace: Trace, task: Task, scrubber: Scrubber): Trace["verdicts"] {
  const { verdicts } = trace;
  return verdicts && Object.fromEntries(task.testCase.checks.flatMap((check) => {
    const key = checkKey(task.testCase, check);
    const kept = verdicts[key];
    return kept && kept.evidence === maskedEvidenceOf(check, trace, task, scrubber) ? [[key, kept]] : [];
  }));
}
