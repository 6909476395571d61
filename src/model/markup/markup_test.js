import assert from "node:assert/strict";
import * as fc from "fast-check";
import { scriptedConversation } from "../../../tests/support/conversation.js";
import { scriptedModel } from "../../../tests/support/model_harness.js";
import { chunk, DONE } from "../../../tests/support/wire_formats.js";
import { callsOf, textMessage, textOf } from "../message.ts";
import { withMarkupParsing } from "./read.ts";

const CALL = '{"name": "load_skill", "arguments": {"skill_name": "tides"}}';
const ARGS = '{"skill_name": "tides"}';
const XML = "<function=load_skill><parameter=skill_name>tides</parameter></function>";
const TOOLS = [{
  name: "load_skill",
  parameters: { properties: { skill_name: { type: "string" }, depth: { type: "integer" } } },
}];

/** What a caller gets from a server that sends `text` in pieces of `size`. */
async function read(text, { tools = TOOLS, size = 3, finishReason = "stop" } = {}) {
  const complete = (_, { onText }) => {
    for (let at = 0; at < text.length; at += size) onText(text.slice(at, at + size));
    return { message: textMessage("assistant", text), finishReason };
  };
  let shown = "";
  const { message } = await withMarkupParsing({ complete }).complete({ tools }, {
    onText: (more) => shown += more,
  });
  return {
    shown,
    answer: textOf(message),
    thought: message.parts.find(({ type }) => type === "reasoning")?.text,
    calls: callsOf(message).map((call) => `${call.name} ${call.arguments.replaceAll('": ', '":')}`),
  };
}

const THOUGHTS = [
  "<think>Maybe Lyon.</think>Paris",
  "\n<think>\nMaybe Lyon.\n</think>\n\nParis",
  "<thinking>Maybe Lyon.</thinking> Paris",
  "[THINK]Maybe Lyon.[/THINK]Paris",
  "<think></think><think>Maybe Lyon.</think>Paris",
  "<|channel>thought\nMaybe Lyon.<channel|>Paris",
  "<|channel|>analysis<|message|>Maybe Lyon.<|end|><|start|>assistant<|channel|>final<|message|>Paris",
];

Deno.test("reasoning is neither shown nor part of the answer, however it is marked and split", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...THOUGHTS),
      fc.integer({ min: 1, max: 40 }),
      fc.constantFrom(TOOLS, []),
      async (text, size, tools) =>
        assert.deepEqual(await read(text, { size, tools }), {
          shown: "Paris",
          answer: "Paris",
          thought: "Maybe Lyon.",
          calls: [],
        }),
    ),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("reasoning that the template opened, or that never ends, is not the answer", async () => {
  assert.equal((await read("Maybe Lyon.\n</think>\n\nParis")).answer, "Paris");
  const cut = await read("<think>Maybe Ly", { finishReason: "length" });
  assert.deepEqual([cut.answer, cut.shown], ["", ""]);
});

const CALLS = [
  CALL,
  `\`\`\`json\n${CALL}\n\`\`\``,
  `<tool_call>[${CALL}]`,
  `<tool_call>\n\`\`\`json\n${CALL}\n\`\`\`\n</tool_call>`,
  `[TOOL_CALLS][${CALL}]`,
  `[TOOL_CALLS]load_skill[ARGS]${ARGS}`,
  `<|python_tag|>{"name": "load_skill", "parameters": ${ARGS}}`,
  JSON.stringify({ function: { name: "load_skill", arguments: ARGS } }),
  `<tool_call>${XML}</tool_call>`,
  XML,
  "<tool_call>\n<function=load_skill>\n<parameter=skill_name>\ntides\n</parameter>\n</function>\n</tool_call>",
  `<function=load_skill>${ARGS}</function>`,
  "<tool_call>load_skill\n<arg_key>skill_name</arg_key>\n<arg_value>tides</arg_value>\n</tool_call>",
  '<minimax:tool_call><invoke name="load_skill"><parameter name="skill_name">tides</parameter></invoke>',
  `<|tool_calls_section_begin|><|tool_call_begin|>functions.load_skill:0<|tool_call_argument_begin|>${ARGS}<|tool_call_end|>`,
  `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>load_skill<｜tool▁sep｜>${ARGS}<｜tool▁call▁end｜>`,
  `<|channel|>commentary to=functions.load_skill <|constrain|>json<|message|>${ARGS}<|call|>`,
  `<think>Which one?</think>${CALL}`,
  `<think>Tides. <tool_call>${XML}</tool_call></think>`,
];

Deno.test("a call is read, and not shown, in each form that servers leave in the text", async () => {
  for (const text of CALLS) {
    for (const size of [1, 7, 1000]) {
      const { shown, answer, calls } = await read(text, { size });
      assert.deepEqual([shown, answer, calls], ["", "", ['load_skill {"skill_name":"tides"}']], text);
    }
  }
});

Deno.test("words before calls are kept, and tags take their types from the schema", async () => {
  const second =
    "<function=load_skill><parameter=skill_name>12</parameter><parameter=depth>2</parameter></function>";
  const { shown, answer, calls } = await read(
    `Let me look.\n<tool_call>${XML}</tool_call><tool_call>${second}`,
  );
  assert.deepEqual([shown.trim(), answer], ["Let me look.", "Let me look."]);
  assert.deepEqual(calls, ['load_skill {"skill_name":"tides"}', 'load_skill {"skill_name":"12","depth":2}']);
});

Deno.test("a marked call that is cut off or unknown goes back to the model, and does not run", async () => {
  const cut = "<tool_call><function=load_skill><parameter=skill_name>tid";
  await using chat = scriptedConversation([
    cut,
    "<tool_call><function=sail></function></tool_call>",
    "Sorry.",
  ]);
  assert.deepEqual((await chat.send("Go")).skills_loaded, []);
  const [first, second] = chat.events("tool_result").map(({ content }) => content);
  assert.match(first, /not valid JSON/);
  assert.match(second, /no tool "sail"/);
});

Deno.test("an answer that quotes markup, or is other JSON, is shown whole and stays as it is", async () => {
  for (
    const text of [
      `You would send ${CALL}.`,
      `Like this:\n\`\`\`\n<tool_call>${CALL}</tool_call>\n\`\`\`\nSee?`,
      "Qwen writes `<function=load_skill>` there.",
      "Wrap it in <think> and </think>.",
      "End with the tag </think>, then answer.",
      "So:\n```\nhm\n</think>\n```",
      '{"reason": "It holds hm</think>", "pass": false}',
      '{"name": "Ada", "arguments": {}}',
      '{"name": "load_skill"}',
      "<html><b>1 < 2</b></html>",
      "[]",
      "null",
      "a <",
    ]
  ) assert.deepEqual(await read(text), { shown: text, answer: text, thought: undefined, calls: [] });
  assert.equal((await read(XML, { tools: [] })).answer, XML);
});

Deno.test("a call that was only considered in the reasoning does not run", async () => {
  assert.deepEqual((await read(`<think>Or <tool_call>${XML}</tool_call>? No.</think>Noon.`)).calls, []);
});

Deno.test("a call that the server left in its reasoning field runs", async () => {
  const events = [chunk({ reasoning_content: `Tides.\n<tool_call>${XML}</tool_call>` }, "stop"), DONE];
  await using server = scriptedModel([{ events }]);
  const { message, finishReason } = await server.ask({ tools: TOOLS });
  assert.deepEqual([message.toolCalls[0].arguments, finishReason], ['{"skill_name":"tides"}', "tool_calls"]);
});

Deno.test("a printed call runs and is never shown, while a JSON answer is", async () => {
  await using chat = scriptedConversation([CALL, '{"high": "noon"}']);
  assert.deepEqual((await chat.send("High water?")).skills_loaded, ["tides"]);
  assert.equal(chat.events("text").map(({ text }) => text).join(""), '{"high": "noon"}');
});
