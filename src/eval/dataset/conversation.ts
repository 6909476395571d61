/** Reads the user's side of a case: its prompts, what was said before them, and who answers the agent's questions. */
import { type Static, type TObject, Type } from "@sinclair/typebox";
import { CLOSED } from "../../support/json_schema.ts";
import { choices, needsOf } from "../evaluators/evaluator.ts";
import { ChecksSchema, readCheck } from "./checks.ts";
import { Prompt } from "./conform.ts";
import type { Case, Check, Path } from "./dataset.ts";
import type { ReadContext } from "./source.ts";

const SIMULATED_TURNS = 5;

const PythonModel = Type.Record(Type.String(), Type.Unknown());
const Turn = Type.Object({ input: Prompt, evaluators: Type.Optional(ChecksSchema) }, CLOSED);
const Message = Type.Object({ role: Type.Union(choices("user", "assistant")), content: Prompt }, CLOSED);

export const { properties: CONVERSATION_KEYS } = Type.Partial(Type.Object({
  inputs: Type.Union([Prompt, Type.Array(Prompt, { minItems: 1 }), PythonModel], {
    description: "Give the prompt, or a list of prompts with one for each turn.",
  }),
  turns: Type.Array(Turn, {
    minItems: 1,
    description: 'In place of "inputs": give each turn its "input", and any "evaluators" of its own.',
  }),
  history: Type.Array(Message, { description: 'List the earlier messages, each with "role" and "content".' }),
  answers: Type.Array(Prompt, { description: "List the replies to ask_user, in order." }),
  user: Type.Object({
    goal: Prompt,
    knows: Type.Optional(Type.Union([Prompt, Type.Array(Prompt)], { description: "What to tell if asked." })),
    max_turns: Type.Optional(Type.Integer({ minimum: 1, description: "The written turns count too." })),
  }, { ...CLOSED, description: 'Give the "goal" of a user that a model plays after the written turns.' }),
}));
type Written = Static<TObject<typeof CONVERSATION_KEYS>>;

/** Python datasets often wrap the prompt in an object with one field. Any other object is sent as JSON. */
function promptsIn(inputs: NonNullable<Written["inputs"]>): string[] {
  if (typeof inputs === "string") return [inputs];
  if (Array.isArray(inputs)) return inputs;
  const [only, ...others] = Object.values(inputs);
  return [typeof only === "string" && others.length === 0 ? only : JSON.stringify(inputs)];
}

function readTurnCheck(context: ReadContext, written: unknown, path: Path, turn: number): Check | undefined {
  const check = readCheck(context, written, path);
  if (!check) return undefined;
  const needs = needsOf(context.evaluators.get(check.evaluator)!, check.args);
  const ofWholeCase = needs.find((kind) => kind === "files" || kind === "usage");
  if (!ofWholeCase) return { ...check, turn };
  const message =
    `${check.evaluator} needs the ${ofWholeCase} of the whole case, so it cannot check one turn.`;
  return context.source.report(path, message, 'Move it to the "evaluators" of the case.');
}

/** The `checks` are those of single turns. */
export function readConversation(
  context: ReadContext,
  { inputs, turns: listed = [], history, answers, user }: Written,
  path: Path,
): Pick<Case, "turns" | "history" | "answers" | "user" | "checks"> {
  const { source } = context;
  const turns = inputs === undefined ? listed.map(({ input }) => input) : promptsIn(inputs);
  if (turns.length === 0) {
    source.report(path, 'This case has no "inputs".', CONVERSATION_KEYS.inputs.description!);
  } else if (inputs !== undefined && listed.length > 0) {
    source.reportKey([...path, "turns"], 'This case has both "inputs" and "turns".', "Keep one of them.");
  }
  const { knows = [], max_turns: maxTurns = turns.length + SIMULATED_TURNS } = user ?? {};
  if (maxTurns <= turns.length) {
    const hint = `The written turns count too, so give at least ${turns.length + 1}.`;
    source.report([...path, "user", "max_turns"], "This leaves the user no turn.", hint);
  }
  return {
    turns,
    history: history?.length ? history : undefined,
    answers,
    user: user && { goal: user.goal, knows: [knows].flat().join("\n"), maxTurns },
    checks: listed.flatMap(({ evaluators = [] }, index) =>
      evaluators.flatMap((item, at) =>
        readTurnCheck(context, item, [...path, "turns", index, "evaluators", at], index + 1) ?? []
      )
    ),
  };
}
