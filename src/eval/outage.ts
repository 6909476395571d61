import type { ModelErrorKind } from "../model/model.ts";

/** How many faults in a row show that every later try would end the same way. Other kinds are about one request. */
const PATIENCE: Partial<Record<ModelErrorKind, number>> = {
  auth: 3,
  billing: 3,
  unknown_model: 3,
  unreachable: 3,
  rate_limit: 10,
  server: 10,
  broken_stream: 10,
};

/** Counts the failures in a row of one model or runtime. */
export class Outage<Fault extends { kind: string }> {
  /** Once it is set, nothing more should be tried. */
  lasting?: Fault;
  #count = 0;

  failed(fault: Fault): void {
    const patience = PATIENCE[fault.kind as ModelErrorKind];
    if (patience && ++this.#count >= patience) this.lasting ??= fault;
  }

  succeeded(): void {
    this.#count = 0;
    this.lasting = undefined;
  }
}
