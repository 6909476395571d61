import type { ModelErrorKind } from "../model/model.ts";

/** The faults that say nothing about a skill, and how many in a row show that every later try would end the same way. */
const PATIENCE: Partial<Record<ModelErrorKind, number>> = {
  auth: 3,
  billing: 3,
  unknown_model: 3,
  unreachable: 3,
  rate_limit: 10,
  server: 10,
  broken_stream: 10,
};

export function isOutage(kind: string): boolean {
  return Object.hasOwn(PATIENCE, kind);
}

/** Counts the failures in a row of one model or runtime. */
export class Outage<Fault extends { kind: string }> {
  /** Once it is set, nothing more should be tried. */
  lasting?: Fault;
  #count = 0;

  failed(fault: Fault): void {
    if (isOutage(fault.kind) && ++this.#count >= PATIENCE[fault.kind as ModelErrorKind]!) {
      this.lasting ??= fault;
    }
  }

  succeeded(): void {
    this.#count = 0;
    this.lasting = undefined;
  }
}
