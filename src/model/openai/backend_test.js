import assert from "node:assert/strict";
import { failsWith, HELLO, scriptedModel, TOOLS } from "../../../tests/support/model_harness.js";
import { chunk, DONE } from "../../../tests/support/wire_formats.js";
import { serve } from "../../../tests/support/toolbox.js";
import { createEmbedder } from "../provider.ts";

const FULL = { tools: TOOLS, temperature: 0, maxOutputTokens: 100 };
const rejects = (param, message = "Unsupported.") => ({ status: 400, error: { param, message } });
const tuning = ({ temperature, max_tokens, max_completion_tokens, reasoning_effort }) =>
  JSON.parse(JSON.stringify({ temperature, max_tokens, max_completion_tokens, reasoning_effort }));

Deno.test("each model gets only the parameters that it accepts", async () => {
  const expected = {
    "llama-3": { temperature: 0, max_tokens: 100 },
    "gpt-35-turbo": { temperature: 0, max_tokens: 100 },
    "o4-mini": { max_completion_tokens: 4196 },
    "gpt-5.4-mini": { max_completion_tokens: 4196 },
    "gpt-5.6-luna": { max_completion_tokens: 4196, reasoning_effort: "none" },
    "gpt-6-sol": { max_completion_tokens: 4196, reasoning_effort: "none" },
  };
  for (const [model, parameters] of Object.entries(expected)) {
    await using server = scriptedModel(["OK"], { model });
    await server.ask(FULL);
    assert.deepEqual(tuning(server.requests[0]), parameters, model);
  }
});

Deno.test("a rejected parameter is corrected, and stays so", async () => {
  await using server = scriptedModel((body) =>
    "temperature" in body
      ? rejects("temperature")
      : "max_tokens" in body
      ? rejects("max_tokens", "Use 'max_completion_tokens' instead.")
      : body.reasoning_effort !== "none"
      ? rejects("reasoning_effort")
      : "OK"
  );
  await Promise.all([server.ask(FULL), server.ask(FULL)]);
  const made = server.requests.length;
  await server.ask(FULL);
  assert.deepEqual(server.requests.slice(made).map(tuning), [{
    max_completion_tokens: 4196,
    reasoning_effort: "none",
  }]);
});

Deno.test("a refusal that no correction cures is reported", async () => {
  await using server = scriptedModel(() =>
    rejects("reasoning_effort", "temperature, stream, response_format")
  );
  await failsWith(server.ask(FULL), "bad_request");
  assert.ok(server.requests.length < 8);
});

Deno.test("a schema is sent as the response format, unless the server rejects that", async () => {
  await using server = scriptedModel([rejects("response_format"), "{}"]);
  await server.ask({ schema: { type: "object" } });
  assert.deepEqual(server.requests.map((body) => body.response_format?.json_schema.schema), [{
    type: "object",
  }, undefined]);
});

Deno.test("a model that takes tools only in the Responses API is moved there", async () => {
  await using server = scriptedModel((body) => body.messages ? rejects("reasoning_effort") : "OK", {
    model: "gpt-7",
  });
  assert.equal((await server.ask(FULL)).message.content, "OK");
  assert.deepEqual(server.log.map(({ path }) => path), [
    "/v1/models",
    "/v1/chat/completions",
    "/v1/responses",
  ]);
});

Deno.test("the Responses API carries calls, results and reasoning across steps", async () => {
  const replies = [{ calls: [{ name: "add", id: "c", args: { a: 1 } }], usage: { cached: 3 } }, {
    text: "Two.",
    finish: "length",
  }];
  await using server = scriptedModel(replies, { model: "gpt-6-astra" });
  const first = await server.ask(FULL);
  assert.deepEqual(first.usage, { input_tokens: 10, output_tokens: 5, cached_tokens: 3 });
  const result = { role: "tool", toolCallId: "c", name: "add", content: "2" };
  const second = await server.ask({ ...FULL, messages: [...HELLO, first.message, result] });
  assert.deepEqual([second.message.content, second.finishReason], ["Two.", "length"]);
  const { input, tools, store, temperature } = server.requests[1];
  assert.deepEqual(input, [
    ...HELLO,
    { type: "reasoning", id: "rs_0", summary: [], encrypted_content: "sealed_0" },
    { type: "function_call", call_id: "c", name: "add", arguments: '{"a":1}' },
    { type: "function_call_output", call_id: "c", output: "2" },
  ]);
  assert.deepEqual([tools[0].name, tools[0].strict, store, temperature], ["add", false, false, undefined]);
});

async function echoed(deltas, options) {
  await using server = scriptedModel([{
    events: [...deltas.map((delta) => chunk(delta)), chunk({}, "stop"), DONE],
  }, "OK"], options);
  const { message } = await server.ask();
  // A saved conversation goes through JSON.
  await server.ask({ messages: [...HELLO, JSON.parse(JSON.stringify(message)), ...HELLO] });
  const { role: _, content: __, ...reasoning } = server.requests[1].messages[1];
  return reasoning;
}

Deno.test("reasoning details go back joined, in order and with their late signature", async () => {
  const text = (text, signature) => ({
    reasoning: text,
    reasoning_details: [{ type: "reasoning.text", text, signature, index: 0 }],
  });
  const sealed = { type: "reasoning.encrypted", data: "xyz", index: 1 };
  assert.deepEqual(
    await echoed([text("Let "), text("me"), text("", "sig"), { reasoning_details: [sealed] }], {
      provider: "openrouter",
    }),
    {
      reasoning_details: [{ type: "reasoning.text", text: "Let me", index: 0, signature: "sig" }, sealed],
    },
  );
  assert.deepEqual(await echoed([{ reasoning_details: [] }], { provider: "openrouter" }), {
    reasoning_details: [],
  });
});

// vllm-project/vllm#38488
Deno.test("plain reasoning goes back in the field that it came in", async () => {
  assert.deepEqual(await echoed([{ reasoning: "a" }, { reasoning: "b" }], { provider: "ollama" }), {
    reasoning: "ab",
  });
  assert.deepEqual(await echoed([{ reasoning: "a" }]), { reasoning: "a" });
  assert.deepEqual(await echoed([{ reasoning_content: "a" }]), { reasoning_content: "a" });
});

Deno.test("a malformed past call is sent in a form that providers accept", async () => {
  await using server = scriptedModel(["OK"]);
  const toolCalls = [{ id: "a", name: "my.tool", arguments: '{"cut' }, {
    id: "b",
    name: "",
    arguments: "[]",
  }];
  const results = toolCalls.map(({ id, name }) => ({ role: "tool", toolCallId: id, name, content: "No." }));
  await server.ask({ messages: [{ role: "assistant", content: "", toolCalls }, ...results] });
  assert.deepEqual(server.requests[0].messages[0].tool_calls.map((call) => call.function), [
    { name: "my_tool", arguments: "{}" },
    { name: "unnamed", arguments: "{}" },
  ]);
});

Deno.test("more tools than the API takes are refused before sending", async () => {
  await using server = scriptedModel();
  await failsWith(server.ask({ tools: Array(129).fill(TOOLS[0]) }), "bad_request", /limit is 128/);
  assert.deepEqual(server.requests, []);
});

Deno.test("OpenRouter's listing gives the profile, and stops tools from being dropped in silence", async () => {
  const listings = [{ id: "a/b", context_length: 8000, supported_parameters: ["structured_outputs"] }];
  await using server = scriptedModel(["{}"], { provider: "openrouter", model: "a/b:nitro", listings });
  assert.deepEqual(await server.model.profile(), { toolCalls: "none", contextWindow: 8000 });
  await failsWith(server.ask({ tools: TOOLS }), "no_tools");
  await server.ask({ schema: {}, temperature: 0 });
  assert.deepEqual(server.log.map(({ path }) => path), ["/v1/models", "/v1/chat/completions"]);
  assert.deepEqual([server.requests[0].provider, server.requests[0].temperature], [{
    require_parameters: true,
  }, undefined]);
});

Deno.test("OpenRouter requests share a session, and Claude's ask for caching", async () => {
  await using server = scriptedModel(() => "OK", { provider: "openrouter", model: "anthropic/claude-x" });
  assert.equal((await server.model.profile()).toolCalls, "native");
  await server.ask(FULL);
  await server.ask(FULL);
  assert.deepEqual(server.requests[0].cache_control, { type: "ephemeral" });
  assert.ok(server.requests[0].session_id);
  assert.deepEqual(server.requests[0], server.requests[1]);
});

Deno.test("embeddings keep their order", async () => {
  await using server = scriptedModel([], { embed: (text) => [Number(text)] });
  const numbers = Array.from({ length: 100 }, (_, index) => index);
  assert.deepEqual((await createEmbedder(server.config).embed(numbers.map(String))).flat(), numbers);
});

Deno.test("an unknown embedding model names its own setting", async () => {
  await using server = serve(() => Response.json({ error: { message: "model not found" } }, { status: 404 }));
  for (const provider of ["openai", "ollama"]) {
    const embedder = createEmbedder({ provider, baseUrl: server.url, model: "nope" });
    await failsWith(embedder.embed(["a"]), "unknown_model", /with EMBEDDING_MODEL\.$/);
  }
});

Deno.test("a reply that lacks an embedding is an error", async () => {
  await using server = scriptedModel([], { embed: () => undefined });
  await failsWith(createEmbedder(server.config).embed(["a"]), "bad_reply");
});
