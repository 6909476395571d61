import type { EventListener } from "../agent/events.ts";
import type { SmallModelProtocol } from "../agent/small/protocol.ts";
import { textOf } from "../model/message.ts";
import type { Model, Usage } from "../model/model.ts";
import type { Router } from "../routing/router.ts";
import type { ToolboxOptions } from "../tools/tool.ts";
import type { Question } from "./evaluators/evaluator.ts";
import { judgeRequest } from "./evaluators/judge.ts";
import type { Trace } from "./trace.ts";
import type { Harness, Trial } from "./trial.ts";

export interface JudgeReply {
  text: string;
  usage: Usage;
}

export type Judge = (question: Question, signal: AbortSignal) => Promise<JudgeReply>;

/** Everything that a trial takes from outside. It is live, live and recorded, or replayed. */
export interface Channel {
  model: Model;
  router: Router;
  tools: Pick<ToolboxOptions, "env" | "fetch" | "wrapFetch">;
  protocol?: SmallModelProtocol;
  timeoutSeconds?: number;
  onEvent?: EventListener;
  judge: Judge;
  /** Has the last word on a finished run, before it is graded. */
  settle(trace: Trace): Trace;
}

/** The model that judges a question. Python datasets write it as `provider:model`. */
export function judgeName({ settings }: Harness, { model }: Question): string {
  const name = model?.replace(new RegExp(`^${settings.provider}:`), "");
  const routed = settings.provider === "openrouter" ? name?.replace(/^([\w-]+):(?!.*\/)/, "$1/") : name;
  return routed ?? settings.judgeModel ?? settings.model!;
}

export function liveJudge(harness: Harness): Judge {
  return async (question, signal) => {
    const judge = harness.modelNamed!(judgeName(harness, question));
    const { message, usage } = await judge.complete(judgeRequest(question), { signal });
    return { text: textOf(message), usage };
  };
}

export function liveChannel(harness: Harness, { catalogue }: Trial): Channel {
  return {
    model: harness.modelNamed!(harness.settings.model!),
    router: catalogue.router,
    tools: { env: harness.tools.env },
    timeoutSeconds: harness.timeoutSeconds,
    onEvent: harness.observe?.(),
    judge: liveJudge(harness),
    settle: (trace) => trace,
  };
}
