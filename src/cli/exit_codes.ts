import type { DoneEvent } from "../agent/events.ts";
import { InputError } from "../support/errors.ts";

export const EXIT = {
  ok: 0,
  /** Findings, failed cases, or a run that hit a limit. */
  findings: 1,
  /** Wrong usage, settings or input file, or nothing to check. */
  usage: 2,
  /** The provider or the harness failed. */
  failure: 3,
  interrupted: 130,
} as const;

export function exitCodeOfTurn({ outcome, error_kind }: DoneEvent): number {
  if (outcome === "error") return error_kind === "input" ? EXIT.usage : EXIT.failure;
  return { answered: EXIT.ok, limit: EXIT.findings, aborted: EXIT.interrupted }[outcome];
}

export function exitCodeOfError(error: unknown): number {
  return error instanceof InputError ? EXIT.usage : EXIT.failure;
}
