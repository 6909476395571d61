import { addUsage, type Model, NO_USAGE, type Usage } from "../model/model.ts";
import type { CallPurpose, EventListener } from "./events.ts";

/** Counts every model call of a turn, whoever makes it, and reports it as events. */
export class Meter {
  constructor(
    private readonly model: Model,
    private readonly emit: EventListener,
    /** A delegated task adds to that of its parent. */
    readonly spent: { usage: Usage; steps: number } = { usage: NO_USAGE, steps: 0 },
  ) {}

  get tokens(): number {
    return this.spent.usage.input_tokens + this.spent.usage.output_tokens;
  }

  modelFor(purpose: CallPurpose): Model {
    const { model, emit } = this;
    return {
      provider: model.provider,
      name: model.name,
      profile: (signal) => model.profile(signal),
      complete: async (request, options) => {
        const started = performance.now();
        const reply = await model.complete(request, {
          ...options,
          onRetry: ({ kind, message }, wait_ms) => emit({ type: "retry", kind, message, wait_ms }),
        });
        const { usage, finishReason: finish_reason } = reply;
        this.spent.usage = addUsage(this.spent.usage, usage);
        emit({ type: "model_call", purpose, finish_reason, usage, duration_ms: millisecondsSince(started) });
        return reply;
      },
    };
  }
}

export function millisecondsSince(started: number): number {
  return Math.round(performance.now() - started);
}
