import assert from "node:assert/strict";
import { ModelError } from "../../src/model/model.ts";
import { createModel } from "../../src/mod.ts";
import { scriptedProvider } from "./scripted_provider.js";

export const HELLO = [{ role: "user", content: "Hello" }];
export const TOOLS = [{ name: "add", description: "Add.", parameters: { type: "object", properties: {} } }];

/** Options for `scriptedProvider` that make it each kind of service. */
export const DIALECTS = {
  "OpenAI's chat": { model: "gpt-5.4-mini" },
  "OpenAI's Responses": { model: "gpt-6-astra" },
  "OpenRouter": { provider: "openrouter", model: "qwen/qwen3.5" },
  "GPT on OpenRouter": { provider: "openrouter", model: "openai/gpt-5.4-mini" },
  "Claude on OpenRouter": { provider: "openrouter", model: "anthropic/claude-sonnet-5" },
  "Gemini on OpenRouter": { provider: "openrouter", model: "google/gemini-3.5-flash" },
  "a compatible server": {},
  "llama-server": { listings: [{ id: "scripted", owned_by: "llamacpp" }] },
  "Ollama": { ollama: { local: {} } },
  "Ollama's /v1": { provider: "ollama" },
};

/** The tools of a request in any of these dialects. */
export const toolsIn = ({ tools = [] }) => tools.map((tool) => tool.function ?? tool);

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
