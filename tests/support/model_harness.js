import assert from "node:assert/strict";
import { ModelError } from "../../src/model/model.ts";
import { createModel } from "../../src/mod.ts";
import { scriptedProvider } from "./scripted_provider.js";

export const HELLO = [{ role: "user", content: "Hello" }];
export const TOOLS = [{ name: "add", description: "Add.", parameters: { type: "object", properties: {} } }];

/** A scripted provider and a real `Model` that talks to it. `options.config` overrides the model's config. */
export function scriptedModel(replies, options = {}) {
  const provider = scriptedProvider(replies, options);
  const model = createModel({ ...provider.config, ...options.config });
  const ask = (request, callOptions) => model.complete({ messages: HELLO, ...request }, callOptions);
  return { ...provider, model, ask };
}

/** Asserts a `ModelError` of this kind whose message matches, and gives it. */
export async function failsWith(promise, kind, pattern = /./) {
  const error = await promise.then(() => assert.fail(`Expected a ${kind} error.`), (error) => error);
  assert.ok(error instanceof ModelError, String(error));
  assert.equal(error.kind, kind, error.message);
  assert.match(error.message, pattern);
  return error;
}
