import { addUsage, type Model, NO_USAGE, type Usage } from "../model/model.ts";
import type { CallPurpose, EventListener } from "./events.ts";

/** Counts every model call of a turn, whoever makes it, and reports it as events. */
export class Meter {
  usage: Usage = NO_USAGE;

  constructor(private readonly model: Model, private readonly emit: EventListener) {}

  get tokens(): number {
    return this.usage.input_tokens + this.usage.output_tokens;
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
        this.usage = addUsage(this.usage, usage);
        emit({ type: "model_call", purpose, finish_reason, usage, duration_ms: millisecondsSince(started) });
        return reply;
      },
    };
  }
}

export function millisecondsSince(started: number): number {
  return Math.round(performance.now() - started);
}
