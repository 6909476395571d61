import assert from "node:assert/strict";
import { scriptedConversation } from "../../tests/support/conversation.js";
import { recoverPrintedCalls } from "./printed_calls.ts";

const CALL = '{"name": "load_skill", "arguments": {"skill_name": "tides"}}';
const recover = (text) =>
  recoverPrintedCalls(text, new Set(["load_skill"])).map((call) => JSON.parse(call.arguments));

Deno.test("calls are recovered in the forms that models print", () => {
  for (
    const text of [
      CALL,
      `\`\`\`json\n${CALL}\n\`\`\``,
      `Let me look.\n<tool_call>\n${CALL}\n</tool_call>`,
      `<tool_call>[${CALL}]`,
      `[TOOL_CALLS][${CALL}]`,
      '<|python_tag|>{"name": "load_skill", "parameters": {"skill_name": "tides"}}',
      '{"function": {"name": "load_skill", "arguments": "{\\"skill_name\\": \\"tides\\"}"}}',
    ]
  ) assert.deepEqual(recover(text), [{ skill_name: "tides" }], text);
});

Deno.test("an answer that quotes a call, or is other JSON, stays an answer", () => {
  for (
    const text of [
      `You would send ${CALL}.`,
      `Like this:\n\`\`\`\n<tool_call>${CALL}</tool_call>\n\`\`\``,
      '{"name": "Ada", "arguments": {}}',
      '{"name": "load_skill"}',
      "[]",
      "null",
    ]
  ) {
    assert.deepEqual(recover(text), [], text);
  }
});

Deno.test("a printed call runs and is never shown, while a JSON answer is", async () => {
  await using chat = scriptedConversation([CALL, '{"high": "noon"}']);
  assert.deepEqual((await chat.send("High water?")).skills_loaded, ["tides"]);
  assert.equal(chat.events("text").map(({ text }) => text).join(""), '{"high": "noon"}');
});
