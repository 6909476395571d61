import assert from "node:assert/strict";
import { failsWith, HELLO, scriptedModel } from "../../tests/support/model_harness.js";
import { chunk, DONE } from "../../tests/support/wire_formats.js";
import { nativeChat } from "./ollama/backend.ts";
import { Client } from "./openai/client.ts";

Deno.test("a reply with no finish reason is whole if the server marks its end", async () => {
  const text = chunk({ content: "Paris" });
  const whole = [
    { events: [text, DONE] },
    { events: [text, "data: [DONE]"] },
    { events: [text, `data: ${JSON.stringify(chunk({}, "stop"))}\n`] },
    Response.json({ choices: [{ message: { content: "Paris" } }] }),
  ];
  const broken = [{ events: [text] }, { events: [text, "data: [DO"] }];
  await using server = scriptedModel([...whole, ...broken]);
  for (const _ of whole) {
    const { message, finishReason } = await server.ask();
    assert.deepEqual([message.content, finishReason], ["Paris", "stop"]);
  }
  for (const _ of broken) await failsWith(server.ask(), "broken_stream");
});

Deno.test("a reply that ends before any text is no answer, and is asked for twice more", async () => {
  await using server = scriptedModel([{ events: [DONE] }, Response.json({}), {
    events: ['data: {"cut off'],
  }]);
  await failsWith(server.ask(), "broken_stream", /ended early/);
  assert.equal(server.requests.length, 3);
});

Deno.test("bytes that are not yet an event restart the idle timer", async () => {
  const viaClient = (config, attempt) =>
    new Client(config).postJson("/chat/completions", { messages: HELLO }, attempt);
  const viaOllama = (config, attempt) => nativeChat(config, {}, attempt);
  for (
    const [send, type, bytes] of [
      [viaClient, "text/event-stream", ": OPENROUTER PROCESSING\n\n"],
      [viaClient, "application/json", " \n"],
      [viaOllama, "application/x-ndjson", '{"message":'],
    ]
  ) {
    const reply = new Response(bytes, { headers: { "content-type": type } });
    await using server = scriptedModel([reply], { ollama: {} });
    let wasReset = false;
    const attempt = { controller: new AbortController(), resetIdleTimer: () => wasReset = true };
    await send(server.config, attempt).catch(() => {});
    assert.ok(wasReset, type);
  }
});

Deno.test("the upstream cost is added only when it goes to the user's own key", async () => {
  const cost_details = { upstream_inference_cost: 0.5 };
  const cases = [
    [{ cost: 0, cost_details }, 0.5],
    [{ cost: 0.025, is_byok: true, cost_details }, 0.525],
    [{ cost: 0.5, is_byok: false, cost_details }, 0.5],
    [{ cost: 0, is_byok: false, cost_details }, 0],
    [{ cost: 0.495, cost_details }, 0.495],
    [{ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: null } }, 0.25],
  ];
  const replies = cases.map(([usage]) => ({ events: [chunk({ content: "OK" }, "stop"), { usage }, DONE] }));
  await using server = scriptedModel(replies, { provider: "openrouter" });
  for (const [, cost] of cases) assert.equal((await server.ask()).usage.cost, cost);
});
