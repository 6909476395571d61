import { type TSchema, Type } from "@sinclair/typebox";
import { EVALUATORS } from "../evaluators/all.ts";
import type { Evaluator } from "../evaluators/evaluator.ts";
import { caseSchema, datasetSchema } from "./schema.ts";

/** `Name`, `Name: first_argument` and `Name: {arguments}`, as far as each suits the evaluator. */
function writtenForms({ name, description, parameters }: Evaluator): TSchema[] {
  const required = parameters.required?.length ?? 0;
  const first = Object.values(parameters.properties)[0]!;
  const value = Type.Union([parameters, ...required <= 1 ? [first] : []], { description });
  const keyed = Type.Object({ [name]: value }, { additionalProperties: false });
  return required === 0 ? [Type.Literal(name, { description }), keyed] : [keyed];
}

/** The text of docs/dataset.schema.json, which gives editors completion and checks. */
export function renderDatasetSchema(): string {
  const evaluator = Type.Unsafe({ $ref: "#/definitions/evaluator" });
  const schema = {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Dataset for agent eval",
    ...datasetSchema(caseSchema(evaluator), evaluator),
    definitions: { evaluator: { anyOf: [...EVALUATORS.values()].flatMap(writtenForms) } },
  };
  return `${JSON.stringify(schema, null, 2)}\n`;
}
