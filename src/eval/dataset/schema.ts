import { type TSchema, Type } from "@sinclair/typebox";

const CLOSED = { additionalProperties: false };

export const Prompt = Type.String({ pattern: "\\S", title: "text that is not blank" });

export const MockSchema = Type.Object({
  url: Type.String({
    description:
      "Origin and path, where * matches anything. Query parameters given here must be in the request.",
  }),
  method: Type.Optional(Type.String({ description: "By default, any method matches." })),
  status: Type.Optional(Type.Integer({ minimum: 200, maximum: 599, default: 200 })),
  headers: Type.Optional(Type.Record(Type.String(), Type.String())),
  json: Type.Optional(Type.Unknown({ description: "The reply, sent as JSON." })),
  body: Type.Optional(Type.String({ description: "The reply, as text." })),
  file: Type.Optional(Type.String({ description: "A text file beside the dataset that holds the reply." })),
}, CLOSED);

export const FilesSchema = Type.Union([
  Type.Array(Type.String()),
  Type.Record(Type.String(), Type.Union([Type.String(), Type.Object({ from: Type.String() }, CLOSED)])),
], {
  description:
    "Put in the case's scratch folder: a list of paths beside the dataset, or a map from path to text or {from: path}.",
});

function sharedKeys<Evaluator extends TSchema>(evaluator: Evaluator) {
  return {
    evaluators: Type.Optional(Type.Array(evaluator, { description: "Start each evaluator with a dash." })),
    http: Type.Optional(
      Type.Array(MockSchema, { description: "Mocked replies, which replace the network." }),
    ),
    env: Type.Optional(
      Type.Record(Type.String(), Type.String(), {
        description: "Values for the variables that skills declare.",
      }),
    ),
  };
}

/** The parts are parameters so that the reader can check them one by one, and the published schema all at once. */
export function caseSchema<Evaluator extends TSchema>(evaluator: Evaluator) {
  return Type.Object({
    name: Type.Optional(Type.String({ description: "Unique in the dataset." })),
    inputs: Type.Union([
      Prompt,
      Type.Array(Prompt, { minItems: 1 }),
      Type.Record(Type.String(), Type.Unknown()),
    ], {
      description: "Give the prompt, or a list of prompts with one for each turn.",
    }),
    expected_output: Type.Optional(Type.Unknown({ description: "For EqualsExpected and LLMJudge." })),
    metadata: Type.Optional(Type.Unknown({ description: "Free-form. --filter KEY=VALUE selects by it." })),
    files: Type.Optional(FilesSchema),
    setup: Type.Optional(Type.Union([Type.Array(Prompt), Prompt], {
      description: "Commands to run in the scratch folder before the first turn.",
    })),
    selection_only: Type.Optional(Type.Boolean({ description: "End the case once its selection is known." })),
    ...sharedKeys(evaluator),
  }, CLOSED);
}

export function datasetSchema<Case extends TSchema, Evaluator extends TSchema>(
  item: Case,
  evaluator: Evaluator,
) {
  return Type.Object({
    $schema: Type.Optional(Type.String()),
    name: Type.Optional(Type.String({ description: "By default, the file's name." })),
    description: Type.Optional(Type.String()),
    cases: Type.Array(item, { description: 'List the cases under "cases", each with "inputs".' }),
    ...sharedKeys(evaluator),
    report_evaluators: Type.Optional(
      Type.Array(Type.Unknown(), { description: "Not run: each case gets a skipped check." }),
    ),
  }, CLOSED);
}
