import assert from "node:assert/strict";
import { call, scriptedConversation } from "../../tests/support/conversation.js";
import { HELLO, scriptedModel, TOOLS } from "../../tests/support/model_harness.js";
import { chunk, DONE } from "../../tests/support/wire_formats.js";
import { flatten, unflatten } from "./flat.ts";

const streamOf = (...deltas) => ({
  events: [...deltas.map((delta) => chunk(delta)), chunk({}, "stop"), DONE],
});
const saved = (value) => JSON.parse(JSON.stringify(value));

Deno.test("content may come as blocks, of text or of reasoning", async () => {
  const thinking = { type: "thinking", thinking: [{ type: "text", text: "A gale." }] };
  await using server = scriptedModel([
    streamOf({ content: [thinking] }, { content: [{ type: "text", text: "Do not " }] }, { content: "sail." }),
  ]);
  const { message } = await server.ask();
  assert.deepEqual([message.content, message.reasoning], ["Do not sail.", { reasoning: "A gale." }]);
});

Deno.test("a call's signature goes back on that call, also from a saved conversation", async () => {
  const extra_content = { google: { thought_signature: "s1" } };
  const search = { name: "search_skills", arguments: "{}" };
  const calls = streamOf({ tool_calls: [{ index: 0, id: "a", function: search }] }, {
    tool_calls: [{ index: 0, extra_content }, { index: 1, id: "b", function: search }],
  });
  await using chat = scriptedConversation([calls, "Two."]);
  await chat.send("Which skills?");
  await using later = scriptedConversation([call("search_skills"), "Yes."], {
    resume: saved(chat.conversation.snapshot()),
  });
  await later.send("Sure?");
  for (const { messages } of [chat.requests[1], later.requests[1]]) {
    assert.deepEqual(messages[2].tool_calls.map((made) => made.extra_content), [extra_content, undefined]);
  }
});

Deno.test("the pieces of a reasoning summary are joined", async () => {
  const piece = (summary, index) => ({ reasoning_details: [{ type: "reasoning.summary", summary, index }] });
  await using server = scriptedModel([streamOf(piece("Check ", 0), piece("tides.", 0), piece("Go.", 1))]);
  const { reasoning_details } = (await server.ask()).message.reasoning;
  assert.deepEqual(reasoning_details.map(({ summary }) => summary), ["Check tides.", "Go."]);
});

for (const streamed of [true, false]) {
  Deno.test(`each Responses message goes back with its phase (streamed: ${streamed})`, async () => {
    const output = [["commentary", "Looking."], ["final_answer", "Noon."]].map(([phase, text]) => ({
      type: "message",
      phase,
      content: [{ type: "output_text", text }],
    }));
    const deltas = output.flatMap((item) => [
      { type: "response.output_item.added", item: { type: "message" } },
      { type: "response.output_text.delta", delta: item.content[0].text },
    ]);
    const events = [...streamed ? deltas : [], { type: "response.completed", response: { output } }];
    await using server = scriptedModel([{ events }, "OK"], { model: "gpt-6-astra" });
    const { message } = await server.ask({ tools: TOOLS });
    await server.ask({ messages: [...HELLO, saved(message)] });
    assert.deepEqual(server.requests[1].input.slice(1), [
      { role: "assistant", content: "Looking.", phase: "commentary" },
      { role: "assistant", content: "Noon.", phase: "final_answer" },
    ]);
  });
}

Deno.test("a flat message survives the trip through parts, and a program's edit to it counts", () => {
  const toolCalls = [{ id: "a", name: "f", arguments: "{}" }];
  for (const reasoning of ["mine", [1], { reasoning_details: [] }]) {
    const flat = { role: "assistant", content: "Hi", toolCalls, reasoning };
    assert.deepEqual(flatten(unflatten(flat)), flat);
  }
  const flat = flatten({
    role: "assistant",
    parts: [{ type: "text", text: "Secret", echo: { phase: "x" } }],
  });
  assert.deepEqual(unflatten({ ...flat, content: "***" }).parts, [{ type: "text", text: "***" }]);
});
