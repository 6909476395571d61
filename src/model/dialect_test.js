import assert from "node:assert/strict";
import { scriptedConversation, textOf } from "../../tests/support/conversation.js";
import { DIALECTS, failsWith, HELLO, scriptedModel } from "../../tests/support/model_harness.js";
import { chunk, DONE } from "../../tests/support/wire_formats.js";

const VERDICT = {
  type: "object",
  properties: { reason: { type: "string" }, pass: { type: "boolean" } },
  required: ["reason", "pass"],
};
const streamOf = (delta, finish = "stop") => ({ events: [chunk(delta), chunk({}, finish), DONE] });
const step = (id) => [
  { role: "assistant", content: "", toolCalls: [{ id, name: "add", arguments: "{}" }] },
  { role: "tool", toolCallId: id, name: "add", content: "2" },
];

// can1357/oh-my-pi#9569
Deno.test("a request that the credit cannot cover goes again with a cap, if that is large enough to use", async () => {
  let credit = 9000;
  await using server = scriptedModel(({ max_tokens = 65536 }) => {
    const message = `You requested up to ${max_tokens} tokens, but can only afford ${credit}.`;
    return max_tokens <= credit ? "OK" : { status: 402, error: { code: 402, message } };
  }, DIALECTS.OpenRouter);
  await server.ask();
  credit = 100_000;
  await server.ask();
  credit = 300;
  await failsWith(server.ask(), "billing", /afford 300.*Add credit/);
  assert.deepEqual(server.requests.map((body) => body.max_tokens), [undefined, 8100, undefined, undefined]);

  await using stubborn = scriptedModel(() => ({ status: 402, error: "You can only afford 9000" }));
  await failsWith(stubborn.ask(), "billing");
  assert.equal(stubborn.requests.length, 2);
});

Deno.test("a reply that is cut at that cap is a billing error, and is not paid for again", async () => {
  const refusal = { status: 402, error: "You can only afford 9000" };
  await using server = scriptedModel([refusal, { text: "Half", finish: "length" }], DIALECTS.OpenRouter);
  await failsWith(server.ask(), "billing", /only 8100 tokens.*Add credit/);
  assert.equal(server.requests.length, 2);
});

for (
  const [source, refusal] of Object.entries({
    "huggingface/chat-ui#1386": { status: 400, error: "System role not supported" },
    "infiniflow/ragflow#11021": {
      status: 400,
      error: "Conversation roles must alternate user/assistant/user/...",
    },
    "tailcallhq/forgecode#1177": {
      status: 400,
      error: "'messages[0].role' does not support 'system' with this model.",
    },
    "anomalyco/opencode#5034": {
      status: 500,
      error: "Only user, assistant and tool roles are supported, got system",
    },
    "a stream": { streamError: { message: "Only user and assistant roles are supported!" } },
  })
) {
  Deno.test(`the system text moves into the first user message for good, when refused as in ${source}`, async () => {
    await using server = scriptedModel(({ messages }) => messages[0].role === "system" ? refusal : "OK");
    const messages = [{ role: "system", content: "Be brief." }, ...HELLO];
    await server.ask({ messages });
    await server.ask({ messages: [...messages, { role: "assistant", content: "Hi" }, ...HELLO, ...HELLO] });
    assert.deepEqual(server.requests.slice(1).map((body) => body.messages.map(({ content }) => content)), [
      ["Be brief.\n\nHello"],
      ["Be brief.\n\nHello", "Hi", "Hello\n\nHello"],
    ]);
  });
}

// Kilo-Org/kilocode#10375, charmbracelet/crush#1590
Deno.test("reasoning is no longer sent back once the server refuses it", async () => {
  const detail = [{ loc: ["body", "messages", 1, "reasoning"], msg: "Extra inputs are not permitted" }];
  const messages = [...HELLO, { role: "assistant", content: "Hi", reasoning: { reasoning: "Hm" } }, ...HELLO];
  for (
    const refusal of [
      { status: 400, error: "property 'messages.1.assistant.reasoning' is unsupported" },
      { status: 400, error: "Extra inputs are not permitted, field: 'messages[1].reasoning'" },
      Response.json({ detail }, { status: 422 }),
    ]
  ) {
    await using server = scriptedModel([refusal, "OK", "OK"]);
    await server.ask({ messages });
    await server.ask({ messages });
    assert.deepEqual(server.requests.map((body) => body.messages[1].reasoning), ["Hm", undefined, undefined]);
  }
});

Deno.test("reasoning is still sent back after a refusal that only uses the word", async () => {
  const refusal = { status: 400, error: "Unsupported parameter: temperature is not for reasoning models" };
  const earlier = { role: "assistant", content: "Hi", reasoning: { reasoning_content: "Hm" } };
  await using server = scriptedModel((body) => "temperature" in body ? refusal : "OK");
  await server.ask({ messages: [...HELLO, earlier, ...HELLO], temperature: 0 });
  assert.deepEqual(server.requests.map((body) => body.messages[1].reasoning_content), ["Hm", "Hm"]);
});

// lmstudio-ai/lmstudio-bug-tracker#1773
Deno.test("reasoning is the reply only if there is no text and all of it fits the schema", async () => {
  const verdict = '{"reason": "Clear.", "pass": true}';
  for (
    const [reply, schema, expected] of [
      [streamOf({ reasoning_content: verdict }), VERDICT, verdict],
      [streamOf({ reasoning: verdict, content: "\n" }), VERDICT, verdict],
      [streamOf({ reasoning_content: verdict }), undefined, ""],
      [streamOf({ reasoning_content: verdict, content: "No." }), VERDICT, "No."],
      [streamOf({ reasoning_content: verdict }, "length"), VERDICT, ""],
      [streamOf({ reasoning_content: `Perhaps ${verdict}, but wait.` }), VERDICT, ""],
      [streamOf({ reasoning_content: '{"pass": true}' }), VERDICT, ""],
    ]
  ) {
    await using server = scriptedModel([reply]);
    assert.equal((await server.ask({ schema })).message.content, expected);
  }
});

// ollama/ollama#12362 and #14645
Deno.test("the prompt gives the schema where the server may ignore it, unless it shows the shape already", async () => {
  const listings = [{ id: "scripted", supported_parameters: ["structured_outputs"] }];
  for (
    const [options, mayIgnore] of [
      [{ ollama: { "glm-4.6:cloud": {} } }, true],
      [{ ollama: { "qwen3.5": { capabilities: ["completion", "thinking"] } } }, true],
      [DIALECTS.OpenRouter, true],
      [DIALECTS["a compatible server"], true],
      [DIALECTS.Ollama, false],
      [DIALECTS["llama-server"], false],
      [{ provider: "openrouter", listings }, false],
    ]
  ) {
    await using server = scriptedModel(() => "{}", options);
    const shown = 'Reply {"reason": TEXT, "pass": BOOLEAN}.';
    await server.ask({ schema: VERDICT });
    await server.ask({ schema: VERDICT, messages: [{ role: "user", content: shown }] });
    assert.equal(
      textOf(server.requests[0]).includes(JSON.stringify(VERDICT)),
      mayIgnore,
      JSON.stringify(options),
    );
    assert.equal(textOf(server.requests[1]), shown);
  }
});

Deno.test("a cloud model is asked for its choice of skill in JSON, and the conversation does not keep that", async () => {
  const reply = (body) => /only JSON/.test(textOf(body)) ? '{"skill": "knots"}' : "Fine.";
  const server = { ollama: { "small:cloud": { parameters: 1e9 } } };
  await using chat = scriptedConversation(reply, { select: "preselect", server });
  await chat.send("Tide times for the harbour?");
  assert.deepEqual(chat.events("skill_loaded").map(({ skill, by }) => [skill, by]), [["knots", "preselect"]]);
  assert.doesNotMatch(JSON.stringify(chat.conversation.snapshot()), /only JSON/);
});

Deno.test("a reply's schema that cannot be rewritten moves into the prompt", async () => {
  const map = { type: "object", additionalProperties: { type: "number" } };
  const list = { type: "array", items: { type: "string" } };
  for (
    const [name, schema] of [["Claude on OpenRouter", map], ["OpenAI's chat", list], [
      "OpenAI's Responses",
      list,
    ]]
  ) {
    await using server = scriptedModel(["{}"], DIALECTS[name]);
    await server.ask({ schema });
    assert.equal(server.refusals.splice(0).length, 1);
    const { messages, input = messages, response_format, text } = server.requests[0];
    assert.deepEqual([response_format, text], [undefined, undefined]);
    assert.ok(input[0].content.includes(JSON.stringify(schema)), name);
  }
});

Deno.test("Claude is known by its name on Bedrock too", async () => {
  await using server = scriptedModel(["{}"], { model: "us.anthropic.claude-sonnet-5" });
  await server.ask({ schema: { type: "object", properties: { score: { type: "integer", maximum: 5 } } } });
  assert.equal(server.requests.length, 1);
});

// vercel/ai#5171, farion1231/cc-switch#1181
Deno.test("another provider's call ids are replaced only where they would be refused", async () => {
  const ids = ["functions.add:0", `chatcmpl-tool-${"a".repeat(32)}`, "call_1"];
  for (const [name, kept] of [["Claude on OpenRouter", 1], ["OpenAI's chat", 1], ["OpenRouter", 3]]) {
    await using server = scriptedModel(() => "OK", DIALECTS[name]);
    for (const _ of [1, 2]) await server.ask({ messages: [...HELLO, ...ids.flatMap(step)] });
    assert.equal(server.requests[0].messages.filter((sent) => ids.includes(sent.tool_call_id)).length, kept);
    assert.deepEqual(server.requests[0], server.requests[1]);
  }
});

Deno.test("a call never takes the id of an earlier one", async () => {
  await using server = scriptedModel([{ calls: [{ name: "add", id: "call_0" }] }]);
  const { message } = await server.ask({ messages: [...HELLO, ...step("call_0")] });
  assert.match(message.toolCalls[0].id, /^call_\w{20}$/);
});
