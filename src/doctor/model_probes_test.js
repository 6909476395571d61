import assert from "node:assert/strict";
import { textMessage } from "../model/message.ts";
import { measureSpeed, tryCall } from "./model_probes.ts";

const usage = { input_tokens: 250, cached_tokens: 50, output_tokens: 21 };

/** A model whose pieces of text arrive at these times, and the clock that says so. */
function arrivingAt(...times) {
  let time = 0;
  const complete = (_, { onText }) => {
    for (time of times) onText("word");
    return { message: textMessage("assistant", "words"), usage };
  };
  return [{ complete }, () => time];
}

Deno.test("reading is timed to the first piece, less what was cached, and writing from there on", async () => {
  assert.deepEqual(await measureSpeed(...arrivingAt(4000, 5000, 6000)), { reading: 50, writing: 10 });
});

Deno.test("a reply that comes all at once gives no speed", async () => {
  assert.equal(await measureSpeed(...arrivingAt(4000)), undefined);
  assert.equal(await measureSpeed(...arrivingAt()), undefined);
});

const call = (name, word) => ({ type: "tool_call", id: "1", name, arguments: JSON.stringify({ word }) });
const text = (text) => ({ type: "text", text });
for (
  const [what, toolCalls, part, worked] of [
    ["the right call", "native", call("look_up", "harbour"), true],
    ["another word", "native", call("look_up", "port"), false],
    ["talk of the call", "native", text("I would use look_up for harbour."), false],
    ["the right JSON", "weak", text('{"tool": "look_up", "arguments": {"word": "Harbour"}}'), true],
    ["the choice to answer", "weak", text('{"tool": "answer"}'), false],
    ["talk of the call", "weak", text("I would use look_up for harbour."), false],
  ]
) {
  Deno.test(`the test call of a ${toolCalls} model ${worked ? "passes" : "fails"} on ${what}`, async () => {
    const model = { complete: () => ({ message: { role: "assistant", parts: [part] } }) };
    assert.deepEqual(await tryCall(model, toolCalls), { toolCalls, worked });
  });
}
