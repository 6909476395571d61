import assert from "node:assert/strict";
import { skillText } from "../../tests/support/cli.js";
import {
  call,
  load,
  scriptedConversation,
  SKILLS,
  textOf,
  toolNames,
} from "../../tests/support/conversation.js";

const TOOLLESS = { capabilities: ["completion"] };
const pick = (skill) => JSON.stringify({ skill });
const act = (tool, args) => JSON.stringify({ tool, arguments: args });
const loads = (chat) => chat.events("skill_loaded").map(({ skill, by }) => [skill, by]);
const crowd = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [
  `skills/filler-${n}/SKILL.md`,
  skillText(
    `filler-${n}`,
    `Files form ${n} with the registry. ${"Use for paperwork of that kind. ".repeat(20)}`,
  ),
]));

Deno.test("router mode loads a skill with no model call, and none when nothing fits", async () => {
  await using chat = scriptedConversation(() => "Fine.", { select: "router" });
  await chat.send("Good morning");
  await chat.send("Tide times for the harbour?");
  assert.deepEqual(loads(chat), [["tides", "router"]]);
  assert.deepEqual(chat.requests.map((request) => /TIDES BODY/.test(textOf(request))), [false, true]);
  assert.ok(!toolNames(chat.requests[1]).includes("load_skill"));
});

for (
  const [what, reply, expected] of [
    ["the model's pick", pick("knots"), [["knots", "preselect"]]],
    ["its none", pick("none"), []],
    ["a fenced pick", `\`\`\`json\n${pick("knots")}\n\`\`\``, [["knots", "preselect"]]],
    ["the router's pick after nonsense", "I like boats.", [["tides", "router"]]],
    ["the router's pick after an unknown name", pick("sails"), [["tides", "router"]]],
  ]
) {
  Deno.test(`preselect takes ${what}`, async () => {
    await using chat = scriptedConversation([reply, "Fine."], { select: "preselect" });
    assert.equal((await chat.send("Tide times for the harbour?")).answer, "Fine.");
    assert.deepEqual(loads(chat), expected);
  });
}

Deno.test("a provider that fails during preselect is an error, not a fallback", async () => {
  await using chat = scriptedConversation([{ status: 401 }], { select: "preselect" });
  assert.deepEqual([(await chat.send("Tide times?")).error_kind, loads(chat)], ["auth", []]);
});

Deno.test("past the budget a shortlist goes with the prompt, and a follow-up keeps its skill", async () => {
  await using chat = scriptedConversation([load("tides"), "Noon.", "One."], {
    files: { ...SKILLS, ...crowd },
  });
  await chat.send("Tide times for the harbour, and which form to file with the registry?");
  await chat.send("and in Paris?");
  const [first, , followUp] = chat.requests;
  assert.ok(JSON.stringify(first).length < 16_384);
  assert.doesNotMatch(first.messages[0].content, /tides|filler/);
  assert.ok(toolNames(first).includes("search_skills"));
  assert.deepEqual(followUp.messages.slice(0, 2), first.messages);
  for (const { messages } of [first, followUp]) assert.match(messages.at(-1).content, /- tides: Gives/);
});

for (const [what, ollama] of [["no tools", TOOLLESS], ["few parameters", { parameters: 1.5e9 }]]) {
  Deno.test(`auto constrains the choice and the calls of a model with ${what}`, async () => {
    const read = act("read_skill_file", { skill_name: "tides", file_path: "references/datum.md" });
    await using chat = scriptedConversation([pick("tides"), read, act("answer"), "Chart datum."], { ollama });
    assert.equal((await chat.send("Tide times for the harbour?")).answer, "Chart datum.");
    const [choice, action, , answer] = chat.requests;
    assert.deepEqual(choice.format.properties.skill.enum, ["tides", "none"]);
    assert.deepEqual(action.format.anyOf.map(({ properties }) => properties.tool.enum[0]), [
      "read_skill_file",
      "answer",
    ]);
    assert.equal(answer.format, undefined);
    assert.match(textOf(answer), /above chart datum/);
    assert.ok(
      chat.requests.every(({ tools, messages }) => !tools && messages.every(({ role }) => role !== "tool")),
    );
    assert.equal(chat.events("text").map(({ text }) => text).join(""), "Chart datum.");
  });
}

Deno.test("a small model can still pick a skill that shares no word with the request", async () => {
  await using chat = scriptedConversation([pick("knots"), "Fine."], { ollama: TOOLLESS });
  assert.deepEqual((await chat.send("Bowline?")).skills_loaded, ["knots"]);
});

Deno.test("a small model's invented folder is dropped, and its repeated call means that it is done", async () => {
  const read = act("read_file", { path: "/home/user/log/day.txt" });
  const files = { ...SKILLS, "log/day.txt": "Calm sea." };
  await using chat = scriptedConversation([pick("none"), read, read, "Calm."], { ollama: TOOLLESS, files });
  assert.equal((await chat.send("What is in log/day.txt?")).answer, "Calm.");
  assert.deepEqual(chat.events("tool_call").map((event) => event.arguments.path), ["log/day.txt"]);
});

Deno.test("auto changes mode when a model turns out to lack tools; --select tools reports it", async () => {
  const refusal = { status: 400, error: "local does not support tools" };
  await using auto = scriptedConversation([refusal, pick("knots"), "Fine."], { ollama: {} });
  assert.deepEqual([(await auto.send("Tie a knot")).answer, loads(auto)], ["Fine.", [[
    "knots",
    "preselect",
  ]]]);
  assert.equal(auto.requests[2].messages.length, 2);
  await using tools = scriptedConversation([refusal], { ollama: {}, select: "tools" });
  assert.equal((await tools.send("Tie a knot")).error_kind, "no_tools");
});

Deno.test("auto changes mode when a local model fumbles twice", async () => {
  await using chat = scriptedConversation([call("search_skills"), "", "", pick("knots"), "Fine."], {
    ollama: {},
  });
  assert.deepEqual([(await chat.send("Tie a knot")).answer, loads(chat)], ["Fine.", [[
    "knots",
    "preselect",
  ]]]);
});
