import assert from "node:assert/strict";
import { failsWith, scriptedModel } from "../../tests/support/model_harness.js";
import { chatCompletion, chunk, DONE } from "../../tests/support/wire_formats.js";

const piece = (index, id, name, args) => ({ index, id, function: { name, arguments: args } });
const _ = undefined;

async function callsFrom(pieces, ending = [chunk({}, "tool_calls"), DONE]) {
  const events = [...pieces.map((call) => chunk({ tool_calls: [call] })), ...ending];
  await using server = scriptedModel([{ events }]);
  const { message, finishReason } = await server.ask();
  assert.equal(finishReason, "tool_calls");
  return message.toolCalls;
}

const IRREGULAR = {
  "interleaved fragments": [
    piece(0, "a", "f", '{"n"'),
    piece(1, "b", "f", '{"n":'),
    piece(0, _, _, ":1}"),
    piece(1, _, _, "2}"),
  ],
  "an index that stays 0": [piece(0, "a", "f", '{"n":1}'), piece(0, "b", "f", '{"n":'), piece(0, _, _, "2}")],
  "no index": [piece(_, "a", "f", '{"n":'), piece(_, _, _, "1}"), piece(_, "b", "f", '{"n":2}')],
  "empty ids": [piece(0, "", "f", '{"n":1}'), piece(1, "", "f", '{"n":2}')],
  "duplicate ids": [piece(0, "a", "f", '{"n":1}'), piece(1, "a", "f", '{"n":2}')],
  "the same index and id": [piece(0, "a", "f", '{"n":1}'), piece(0, "a", "f", '{"n":2}')],
  "neither index nor id": [piece(_, _, "f", '{"n":1}'), piece(_, _, "f", '{"n":2}')],
  "id and name on every fragment": [
    piece(0, "a", "f", '{"n"'),
    piece(0, "a", "f", ":1}"),
    piece(1, "b", "f", '{"n":2}'),
  ],
  "nulls for absent fields": [
    piece(0, "a", "f", null),
    piece(0, null, null, '{"n":1}'),
    piece(1, "b", "f", '{"n":2}'),
  ],
  "arguments as objects": [piece(0, "a", "f", { n: 1 }), piece(1, "b", "f", { n: 2 })],
};

for (const [title, pieces] of Object.entries(IRREGULAR)) {
  Deno.test(`streamed calls are told apart with ${title}`, async () => {
    const calls = await callsFrom(pieces);
    assert.deepEqual(calls.map((call) => call.name + call.arguments), ['f{"n":1}', 'f{"n":2}']);
    assert.ok(calls[0].id && calls[1].id && calls[0].id !== calls[1].id);
  });
}

Deno.test("a call counts when the finish reason is stop or absent, and empty arguments become {}", async () => {
  for (const ending of [[chunk({}, "stop")], [DONE]]) {
    assert.deepEqual(await callsFrom([piece(0, "a", "f", "")], ending), [{
      id: "a",
      name: "f",
      arguments: "{}",
    }]);
  }
});

Deno.test("text streams in pieces, comments are skipped, and the usage chunk is read", async () => {
  const usage = {
    prompt_tokens: 9,
    completion_tokens: 2,
    prompt_tokens_details: { cached_tokens: 4 },
    cost: 0.5,
  };
  const events = [": OPENROUTER PROCESSING\n\n", chunk({ content: "Hé" }), chunk({ content: "j" }, "stop"), {
    choices: [],
    usage,
  }, DONE];
  await using server = scriptedModel([{ events }]);
  const pieces = [];
  assert.deepEqual(await server.ask({}, { onText: (text) => pieces.push(text) }), {
    message: { role: "assistant", content: "Héj" },
    finishReason: "stop",
    usage: { input_tokens: 9, output_tokens: 2, cached_tokens: 4, cost: 0.5 },
  });
  assert.deepEqual(pieces, ["Hé", "j"]);
  assert.deepEqual(server.requests[0].stream_options, { include_usage: true });
});

Deno.test("usage is estimated when the server reports none", async () => {
  await using server = scriptedModel([{ events: [chunk({ content: "x".repeat(400) }, "stop"), DONE] }]);
  const { usage } = await server.ask();
  assert.equal(usage.output_tokens, 100);
  assert.ok(usage.input_tokens > 0);
});

Deno.test("a reply that hit the output cap or a filter says so, even with calls", async () => {
  for (const finish of ["length", "content_filter"]) {
    await using server = scriptedModel([{ calls: [{ name: "f", args: '{"n' }], finish }]);
    assert.equal((await server.ask()).finishReason, finish);
  }
});

Deno.test("a server that does not stream is understood", async () => {
  const calls = [{ name: "f", args: { n: 1 } }, { name: "f", args: { n: 2 } }];
  await using server = scriptedModel([Response.json(chatCompletion({ text: "Hi", calls }, 0))]);
  const { message } = await server.ask();
  assert.equal(message.content, "Hi");
  assert.deepEqual(message.toolCalls.map((call) => call.arguments), ['{"n":1}', '{"n":2}']);
});

Deno.test("an endless reply is cut off", async () => {
  await using server = scriptedModel([{
    events: Array(17).fill(chunk({ content: "x".repeat(1e6) })),
    stall: true,
  }]);
  await failsWith(server.ask(), "bad_reply", /16 million characters/);
});

Deno.test("a key that the server echoes is in no part of the reply", async () => {
  await using server = scriptedModel(() => {
    const key = server.config.apiKey;
    const events = [
      ...[...`It is ${key}, s`].map((content) => chunk({ content })),
      chunk({ reasoning: key, tool_calls: [piece(0, "a", "f", { key })] }, "stop"),
    ];
    return { events };
  });
  let streamed = "";
  const reply = await server.ask({}, { onText: (text) => streamed += text });
  assert.equal(streamed, "It is [redacted], s");
  assert.ok(!JSON.stringify(reply).includes(server.config.apiKey));
});
