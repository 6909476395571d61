import assert from "node:assert/strict";
import { failsWith, HELLO, scriptedModel, TOOLS } from "../../../tests/support/model_harness.js";
import { nameOptionsAsFlags } from "../../cli/option_names.ts";

nameOptionsAsFlags();

const ofTokens = (tokens) => ({ messages: [{ role: "user", content: "word".repeat(tokens) }] });
const windows = (server) => server.requests.map(({ options }) => options.num_ctx);
const TOO_LONG = { status: 400, error: "the input length exceeds the context length" };

Deno.test("the profile follows the model's capabilities, size and trained window", async () => {
  const cases = [
    [{}, {}, "native", 32768],
    [{ parameters: 4.02e9, window: 8192 }, {}, "native", 8192],
    [{ parameters: 1.7e9 }, { contextWindow: 65536 }, "weak", 65536],
    [{ capabilities: ["completion"], window: 2048 }, { contextWindow: 65536 }, "none", 2048],
  ];
  for (const [tiny, config, toolCalls, contextWindow] of cases) {
    await using server = scriptedModel([], { ollama: { tiny }, config });
    assert.deepEqual(await server.model.profile(), { toolCalls, contextWindow, sees: false });
  }
});

Deno.test("the window grows in big steps to fit the work, and never shrinks", async () => {
  await using server = scriptedModel(() => "OK", { ollama: { tiny: {} } });
  for (const tokens of [10, 3000, 7000, 10, 30_000]) await server.ask(ofTokens(tokens));
  assert.deepEqual(windows(server), [8192, 8192, 16384, 16384, 32768]);
  assert.ok(server.requests.every(({ truncate, shift }) => truncate === false && shift === false));
});

Deno.test("a larger window that is loaded already, or later by another client, is kept", async () => {
  const tiny = { loaded: 20_000 };
  await using server = scriptedModel(["OK", "OK"], { ollama: { tiny } });
  await server.ask();
  tiny.loaded = 30_000;
  await server.ask();
  assert.deepEqual(windows(server), [20_000, 30_000]);
});

Deno.test("when the estimate was too low the window grows, up to its ceiling", async () => {
  await using server = scriptedModel(() => TOO_LONG, { ollama: { tiny: {} } });
  await failsWith(server.ask(), "context_overflow", /LLM_CONTEXT_WINDOW/);
  assert.deepEqual(windows(server), [8192, 16384, 32768]);
});

// ollama/ollama#3839
Deno.test("when a reply fills the window, the window grows up to its ceiling and the request goes again", async () => {
  const filling = (message, window) => ({
    events: [{ message }, {
      done: true,
      done_reason: "length",
      prompt_eval_count: 192,
      eval_count: window - 192,
    }],
  });
  await using server = scriptedModel([
    { text: "At the cap", finish: "length" },
    filling({ thinking: "Hm" }, 8192),
    filling({ content: "Half" }, 16384),
    "Whole.",
    filling({ thinking: "Hm" }, 32768),
  ], { ollama: { tiny: {} } });
  assert.equal((await server.ask()).finishReason, "length");
  assert.deepEqual((await server.ask()).message, { role: "assistant", content: "Whole." });
  assert.equal((await server.ask()).finishReason, "length");
  assert.deepEqual(windows(server), [8192, 8192, 16384, 32768, 32768]);
});

// ollama/ollama#16598, and internal/modelref/modelref.go there for the names.
Deno.test("a cloud model gets its whole window", async () => {
  const copied = { shown: { remote_host: "https://ollama.com:443" } };
  for (const [name, model] of [["glm-4.6:cloud", {}], ["gpt-oss:120b-cloud", {}], ["mine", copied]]) {
    await using server = scriptedModel(["OK"], { ollama: { [name]: model } });
    assert.equal((await server.model.profile()).contextWindow, 131072);
    await server.ask(ofTokens(50_000));
    assert.deepEqual(windows(server), [undefined]);
  }
  await using unlisted = scriptedModel(["OK"], { ollama: {}, model: "new:cloud" });
  assert.equal((await unlisted.model.profile()).contextWindow, undefined);
  assert.equal((await unlisted.ask(ofTokens(50_000))).message.content, "OK");
  await using local = scriptedModel([], { ollama: { "word-cloud": {} } });
  await failsWith(local.ask(ofTokens(50_000)), "context_overflow");
});

Deno.test("a request that cannot fit is never sent", async () => {
  await using server = scriptedModel([], { ollama: { tiny: { window: 2048 } } });
  await failsWith(server.ask(ofTokens(3000)), "context_overflow", /window of 2048/);
  assert.deepEqual(server.requests, []);
});

Deno.test("calls, results and thinking make the round trip in the native form", async () => {
  const tool_calls = [{ function: { name: "add", arguments: { a: 1 } } }, {
    function: { name: "add", arguments: {} },
  }];
  const events = [{ message: { thinking: "Hm" } }, { message: { tool_calls } }, {
    done: true,
    prompt_eval_count: 7,
    eval_count: 3,
  }];
  await using server = scriptedModel([{ events }, "Two."], { ollama: { tiny: {} } });
  const { message, usage } = await server.ask({ tools: TOOLS });
  assert.deepEqual(usage, { input_tokens: 7, output_tokens: 3, cached_tokens: 0 });
  const ids = message.toolCalls.map(({ id }) => id);
  await server.ask({
    messages: [...HELLO, message, { role: "tool", toolCallId: ids[0], name: "add", content: "2" }],
  });
  assert.deepEqual(server.requests[1].messages.slice(1), [
    {
      role: "assistant",
      content: "",
      thinking: "Hm",
      tool_calls: tool_calls.map((call, i) => ({ id: ids[i], ...call })),
    },
    { role: "tool", content: "2", tool_name: "add", tool_call_id: ids[0] },
  ]);
});

Deno.test("a schema becomes the format, and turns thinking down where the model thinks", async () => {
  const thinker = { capabilities: ["completion", "thinking"] };
  for (
    const [name, model, think] of [["tiny", {}, undefined], ["qwen", thinker, false], [
      "gpt-oss",
      thinker,
      "low",
    ]]
  ) {
    await using server = scriptedModel(() => "{}", { ollama: { [name]: model } });
    await server.ask({ schema: { type: "object" } });
    await server.ask();
    assert.deepEqual(server.requests.map((body) => [body.format, body.think]), [[{ type: "object" }, think], [
      undefined,
      undefined,
    ]]);
  }
});

Deno.test("schema keywords that Ollama drops still reach the model", async () => {
  const parameters = {
    type: "object",
    properties: {
      n: { $ref: "#/$defs/count", description: "How many." },
      self: { $ref: "#/properties/self" },
    },
    $defs: { count: { type: "integer", minimum: 1, default: 5 } },
  };
  await using server = scriptedModel(["OK"], { ollama: { tiny: {} } });
  await server.ask({ tools: [{ ...TOOLS[0], parameters }] });
  assert.deepEqual(server.requests[0].tools[0].function.parameters.properties, {
    n: { type: "integer", description: "How many. (default: 5, minimum: 1)" },
    self: {},
  });
});

Deno.test("a missing model gets the command that installs it", async () => {
  await using server = scriptedModel([{ status: 404, error: "model 'big' not found" }], {
    ollama: {},
    model: "big",
  });
  await failsWith(server.ask(), "unknown_model", /ollama pull big/);
});

Deno.test("a server with no native API is used through /v1 from then on", async () => {
  await using server = scriptedModel(["One", "Two"], { provider: "ollama" });
  assert.equal((await server.model.profile()).toolCalls, "native");
  await server.ask();
  assert.equal((await server.ask({ maxOutputTokens: 9 })).message.content, "Two");
  assert.equal(server.log.filter(({ path }) => path === "/api/chat").length, 1);
  assert.equal(server.requests[1].max_tokens, 9);
});
