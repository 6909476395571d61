import { textMessage, textOf } from "../../model/message.ts";
import { type Model, ModelError } from "../../model/model.ts";
import { unfenced } from "../../support/json.ts";
import { type JsonSchema, schemaProblems } from "../../support/json_schema.ts";

/** `ctx.complete`. Throws a `ModelError` only when the provider is at fault, rather than the tool's request. */
export async function complete(
  model: Model | undefined,
  prompt: string,
  schema: JsonSchema | undefined,
  signal: AbortSignal,
): Promise<unknown> {
  if (!model) throw new Error("This tool needs a model, and none is set up. Run `agent doctor`.");
  // Some providers ignore the schema field, and most never show it to the model.
  const content = schema
    ? `${prompt}\n\nReply with only JSON that fits this schema: ${JSON.stringify(schema)}`
    : prompt;
  const reply = await model.complete({ messages: [textMessage("user", content)], schema }, { signal }).catch(
    (error) => {
      const toolsFault = error instanceof ModelError &&
        ["context_overflow", "bad_request"].includes(error.kind);
      throw toolsFault ? new Error(error.message) : error;
    },
  );
  if (reply.finishReason === "length") {
    throw new Error("The model's reply was cut short. Ask for less at once.");
  }
  return schema ? parseReply(textOf(reply.message), schema) : textOf(reply.message);
}

function parseReply(text: string, schema: JsonSchema): unknown {
  let value: unknown;
  try {
    value = JSON.parse(unfenced(text));
  } catch {
    throw new Error(`The model's reply is not JSON, as the schema requires: ${text.slice(0, 200)}`);
  }
  const problems = schemaProblems(schema, value);
  if (problems.length > 0) {
    throw new Error(`The model's reply does not fit the schema. ${problems.join(" ")}`);
  }
  return value;
}
