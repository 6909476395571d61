import { textOf } from "../../model/message.ts";
import { type Model, ModelError } from "../../model/model.ts";
import { estimateTokens } from "../../support/numbers.ts";
import { option } from "../../support/options.ts";
import type { Judge } from "../evaluators/evaluator.ts";
import { judgeRequest } from "./prompt.ts";

const ROOM_FOR_VERDICT = 512;

/** Nothing is ever cut to fit: a judge who has not seen the end of the work cannot pass it. */
export function modelJudge(modelNamed: (name: string) => Model): Judge {
  return async (question, signal) => {
    const model = modelNamed(question.model!);
    const { contextWindow, toolCalls } = await model.profile(signal);
    const isSmall = toolCalls !== "native";
    const request = judgeRequest(question, isSmall);
    const tokens = estimateTokens(request.messages.map(textOf).join(""));
    const tooLong = new ModelError(
      "context_overflow",
      `The work, about ${tokens} tokens, does not fit the judge's window${
        contextWindow ? ` of ${contextWindow}` : ""
      }. Raise ${option("config.contextWindow")}, use another ${option("judge")}, or narrow include_files.`,
    );
    if (tokens + ROOM_FOR_VERDICT > (contextWindow ?? Infinity)) throw tooLong;
    // Small models can ramble until the window is full.
    const maxOutputTokens = isSmall ? ROOM_FOR_VERDICT : undefined;
    const { message, usage, finishReason } = await model.complete({ ...request, maxOutputTokens }, { signal })
      .catch((error) => Promise.reject(error?.kind === "context_overflow" ? tooLong : error));
    if (finishReason === "stop") return { text: textOf(message), usage };
    throw new ModelError("bad_reply", `The judge's reply was cut short. Try another ${option("judge")}.`);
  };
}
