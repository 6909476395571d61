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
    ["a bare name", "knots\n", [["knots", "preselect"]]],
    // ollama/ollama#14645
    ["a pick in prose", "The **knots** skill does that.", [["knots", "preselect"]]],
    ["a pick that ends a sentence", "Use Knots.", [["knots", "preselect"]]],
    ["JSON in prose", `Here: ${pick("knots")}`, [["knots", "preselect"]]],
    ["its none in prose", "None.", []],
    ["the router's pick after two names", "Either knots or none.", [["tides", "router"]]],
    ["the router's pick after a denial", "The knots skill doesn't do that.", [["tides", "router"]]],
    ["the router's pick after a longer name", "Use sailing-knots.", [["tides", "router"]]],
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

for (const [select, replies, by] of [["auto", [], "router"], ["preselect", [pick("knots")], "preselect"]]) {
  Deno.test(`when the router is sure, ${select} has a small model's skill chosen by the ${by}`, async () => {
    await using chat = scriptedConversation([...replies, "Fine."], { ollama: TOOLLESS, select });
    assert.equal((await chat.send("Tie a knot")).answer, "Fine.");
    assert.deepEqual(loads(chat), [["knots", by]]);
  });
}

Deno.test("a small model can still pick a skill that shares no word with the request", async () => {
  await using chat = scriptedConversation([pick("knots"), "Fine."], { ollama: TOOLLESS });
  assert.deepEqual((await chat.send("Bowline?")).skills_loaded, ["knots"]);
});

Deno.test("auto changes mode when a model turns out to lack tools; --select tools reports it", async () => {
  const refusal = { status: 400, error: "local does not support tools" };
  await using auto = scriptedConversation([refusal, pick("knots"), "Fine."], { ollama: {} });
  assert.deepEqual([(await auto.send("Bowline?")).answer, loads(auto)], ["Fine.", [[
    "knots",
    "preselect",
  ]]]);
  assert.equal(auto.requests[2].messages.at(-1).content.match(/Bowline/g).length, 1);
  await using tools = scriptedConversation([refusal], { ollama: {}, select: "tools" });
  assert.equal((await tools.send("Bowline?")).error_kind, "no_tools");
});

Deno.test("auto changes mode when a local model gives two bad replies", async () => {
  await using chat = scriptedConversation([call("search_skills"), "", "", pick("knots"), "Fine."], {
    ollama: {},
  });
  assert.deepEqual([(await chat.send("Bowline?")).answer, loads(chat)], ["Fine.", [[
    "knots",
    "preselect",
  ]]]);
});

for (
  const [what, first, sure, more, loaded] of [
    ["a sure pick stands", "tides", 0.9, [], ["tides"]],
    ["an unsure pick is made again", "tides", 0.3, ['{"work": "tie a knot"}', pick("knots")], ["knots"]],
    ["an unsure pick of none stands if the router finds nothing", "chat", 0.3, ['{"work": "greet"}'], []],
  ]
) {
  Deno.test(`for a small model, ${what}`, async () => {
    const replies = [{ text: `{"skill": "${first}"}`, sure }, ...more, "Fine.", "Fine."];
    await using chat = scriptedConversation(replies, { ollama: TOOLLESS });
    assert.deepEqual((await chat.send("Bowline?")).skills_loaded, loaded);
    assert.equal(
      chat.events("model_call").filter(({ purpose }) => purpose === "select").length,
      more.length + 1,
    );
  });
}
