/** What a small model is told before each reply. It heeds what it read last, so most notes repeat the request. */
import { abridge } from "../prompts.ts";
import { ANSWER } from "./tool_list.ts";

const MAX_REPEATED_CHARACTERS = 400;
const NO_CALL = `{"tool": "${ANSWER}"}`;
const ARGUMENTS = "Copy names and paths exactly. Leave out optional arguments that I did not ask for.";
const FROM_RESULTS = "from the results, in plain sentences unless the skill gives a format. " +
  "Be concise, but include all that the skill asks for.";

export const FIRST_CALL =
  `Reply {"tool": NAME, "arguments": {…}} with the first call that this needs, or ${NO_CALL} if it needs no tool. ${ARGUMENTS}`;
/** Stands in the history for the choice to answer. After JSON, a small model would write its answer as JSON too. */
export const READY = "I am ready to write my reply.";
export const ADMIT_FAILURE = "The tool failed. Tell me briefly what went wrong. Do not make up a result.";
export const LAST_RESORT = 'Give your answer to me as {"reply": TEXT}.';

export function afterError(prompt: string): string {
  return `${repeated(prompt)}Use what the error says to correct the call, or call another tool. ` +
    `Only if no call can help, reply ${NO_CALL}.`;
}

export function nextCall(prompt: string): string {
  return `${
    repeated(prompt)
  }If the results and the skill leave no call to make for this, reply ${NO_CALL}. ` +
    `Otherwise make the next call. ${ARGUMENTS}`;
}

export function answerOrCall(prompt: string): string {
  return `${repeated(prompt)}If the skill asks for another call, reply with only its JSON. ` +
    `Otherwise answer this now ${FROM_RESULTS}`;
}

export function answer(prompt: string, hasResult: boolean): string {
  return `Thanks. No more tools.\n\n${repeated(prompt)}Answer this now${
    hasResult ? ` ${FROM_RESULTS}` : "."
  }`;
}

function repeated(prompt: string): string {
  return `${abridge(prompt, MAX_REPEATED_CHARACTERS)}\n\n`;
}
