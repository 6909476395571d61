import assert from "node:assert/strict";
import { skillText } from "../../../tests/support/cli.js";
import { scriptedConversation, SKILLS, textOf } from "../../../tests/support/conversation.js";

const TOOLLESS = { capabilities: ["completion"] };
const pick = (skill) => JSON.stringify({ skill });
const act = (tool, args) => JSON.stringify({ tool, arguments: args });
const waiting = (waiting) => JSON.stringify({ waiting });
const READ = act("read_skill_file", { skill_name: "tides", file_path: "references/datum.md" });
const shown = (chat) => chat.events("text").map(({ text }) => text).join("");
const calls = (chat) => chat.events("tool_call").map((event) => [event.name, event.arguments]);

const TOOLS = `const text = { type: "string" };
export default [
  {
    name: "soundings",
    description: "Gives depths.",
    parameters: { type: "object", properties: { place: text, other: text, save_as: text }, required: ["place"] },
    run({ place, other }) {
      if (place === "Atlantis") throw new Error("No such place.");
      return other ? "Six fathoms, and at " + other + " ten." : "Six fathoms.";
    },
  },
  { name: "shanty", description: "Writes a song.", parameters: { type: "object" }, run: (_, ctx) => ctx.complete("Sing.") },
];`;

function pilot(replies, body = "Call soundings.\n") {
  const files = {
    "skills/pilot/SKILL.md": skillText("pilot", "Guides ships.", body),
    "skills/pilot/tools.ts": TOOLS,
  };
  const chat = scriptedConversation(replies, { ollama: TOOLLESS, files });
  return { ...chat, send: (prompt) => chat.send(prompt, { skills: ["pilot"] }) };
}

function assertEachExtendsTheLast(requests) {
  for (const [index, { messages }] of requests.slice(0, -1).entries()) {
    assert.deepEqual(requests[index + 1].messages.slice(0, messages.length), messages);
  }
}

for (const [what, ollama] of [["no tools", TOOLLESS], ["few parameters", { parameters: 1.5e9 }]]) {
  Deno.test(`a model with ${what} is asked for a skill, a call and its next move, each request extending the last`, async () => {
    await using chat = scriptedConversation([pick("tides"), READ, act("answer"), "Chart datum."], { ollama });
    assert.equal((await chat.send("What are heights measured from?")).answer, "Chart datum.");
    const [choice, action, decision, answer] = chat.requests;
    assert.deepEqual(choice.format.properties.skill.enum.slice(0, 2), ["knots", "tides"]);
    assert.deepEqual(action.format.anyOf.map(({ properties }) => properties.tool.enum[0]), [
      "read_skill_file",
      "answer",
    ]);
    const { skill_name, file_path } = action.format.anyOf[0].properties.arguments.properties;
    assert.deepEqual([skill_name.enum, file_path.enum], [["tides"], ["references/datum.md"]]);
    assert.equal(answer.format, undefined);
    assert.match(textOf(answer), /above chart datum/);
    assert.equal(textOf(decision).match(/^- read_skill_file:/gm).length, 1);
    assertEachExtendsTheLast([choice, action, decision]);
    // The answer sees no note, and shares all up to the end of the task.
    assert.doesNotMatch(textOf(answer), /Tools:|"answer"/);
    assert.ok(textOf(action).startsWith(textOf({ messages: answer.messages.slice(0, 4) })));
    assert.ok(
      chat.requests.every(({ tools, messages }) => !tools && messages.every(({ role }) => role !== "tool")),
    );
    assert.equal(shown(chat), "Chart datum.");
  });
}

Deno.test("a task with one call takes three requests once its skill is known, and leaves no note behind", async () => {
  await using chat = pilot([act("soundings", { place: "Atlantis" }), act("answer"), "Not found."]);
  assert.equal((await chat.send("How deep is Atlantis?")).answer, "Not found.");
  assert.match(chat.requests[1].messages.at(-1).content, /No such place[^]*Correct the call/);
  assert.deepEqual(chat.conversation.snapshot().messages.map(({ role }) => role), [
    "user",
    "assistant",
    "tool",
    "assistant",
  ]);
});

Deno.test("a turn that fails leaves no note behind either", async () => {
  await using chat = pilot([{ status: 401 }]);
  await chat.send("How deep is Hull?");
  assert.equal(chat.conversation.snapshot().messages.length, 1);
});

for (const [body, leans] of [["Call soundings.", true], ["Call soundings, then shanty.", false]]) {
  Deno.test(`after the call of "${body}" the model is ${leans ? "" : "not "}steered to answer`, async () => {
    await using chat = pilot([act("soundings", { place: "Hull" }), act("answer"), "Six."], body);
    await chat.send("How deep is Hull?");
    assert.equal(/only if something is still missing/.test(textOf(chat.requests[1])), leans);
  });
}

for (
  const [what, written] of [
    ["bare", (call) => call],
    ["fenced", (call) => `\`\`\`json\n${call}\n\`\`\``],
    ["laid out", (call) => JSON.stringify(JSON.parse(call), null, 2)],
    ["followed by an invented result", (call) => `${call}\n\nResult of soundings:\nTen fathoms.`],
  ]
) {
  Deno.test(`an answer that is a call, ${what}, is run and not shown`, async () => {
    const [hull, dover] = ["Hull", "Dover"].map((place) => act("soundings", { place }));
    await using chat = pilot([hull, act("answer"), written(dover), act("answer"), "Both six."]);
    await chat.send("How deep are Hull and Dover?");
    assert.deepEqual(calls(chat).map(([, { place }]) => place), ["Hull", "Dover"]);
    assert.equal(shown(chat), "Both six.");
  });
}

Deno.test("an answer that holds JSON of the user's own with a key named tool stays an answer", async () => {
  const answer = 'Add this:\n\n{"tool": "sextant", "arguments": {"noon": true}}';
  await using chat = pilot([act("soundings", { place: "Hull" }), act("answer"), answer]);
  assert.equal((await chat.send("What does my log need at Hull?")).answer, answer);
  assert.equal(shown(chat), answer);
});

Deno.test("a model that keeps writing choices is made to answer, and no choice is shown", async () => {
  const hull = act("soundings", { place: "Hull" });
  await using chat = pilot([hull, hull, waiting(false), act("answer", { depth: 6 }), '{"reply": "Six."}']);
  assert.equal((await chat.send("How deep is Hull?")).answer, "Six.");
  assert.deepEqual([calls(chat).length, shown(chat)], [1, "Six."]);
});

Deno.test("prose that the model wrote for a tool is the answer, and is not written again", async () => {
  await using chat = pilot([act("shanty", {}), "Way, hey.", act("answer")]);
  assert.equal((await chat.send("A song, please")).answer, "Way, hey.");
  assert.deepEqual([chat.requests.length, shown(chat)], [3, "Way, hey."]);
});

const results = (chat) => chat.events("tool_result").map(({ ok, content }) => ok ? content : "refused");

for (
  const [prompt, given] of [
    ["How deep is Hull?", { other: "", save_as: ";" }],
    ["Hull and Dover, into out.txt", { other: "Dover, Kent", save_as: "./out.txt" }],
    ["Hull on 8 March", { other: "2027-03-08" }],
    ["Hullと東京の深さ", { other: "東京" }],
  ]
) {
  Deno.test(`for "${prompt}", the optional ${JSON.stringify(given)} is run at once`, async () => {
    await using chat = pilot([act("soundings", { place: "Hull", ...given }), act("answer"), "Six."]);
    await chat.send(prompt);
    assert.deepEqual(calls(chat), [["soundings", { place: "Hull", ...given }]]);
    assert.match(results(chat)[0], /^Six fathoms/);
  });
}

for (
  const [what, again, result] of [
    ["leave it out", {}, "Six fathoms."],
    ["insist", { other: "UK", save_as: "out/hull.txt" }, "Six fathoms, and at UK ten."],
  ]
) {
  Deno.test(`an optional argument that nobody gave goes back to the model, which may ${what}`, async () => {
    await using chat = pilot([
      act("soundings", { place: "Hull", other: "UK", save_as: "out/hull.txt" }),
      act("soundings", { place: "Hull", ...again }),
      act("answer"),
      "Six.",
    ]);
    await chat.send("How deep is Hull, and the rest of Britain?");
    assert.match(textOf(chat.requests[1]), /Error: .*not run.*other "UK" or save_as "out\/hull.txt"/);
    assert.deepEqual(results(chat), ["refused", result]);
  });
}

Deno.test("an invented folder is dropped, and a repeated call means that the model is done unless it is waiting", async () => {
  const read = act("read_file", { path: "/home/user/log/day.txt" });
  const files = { ...SKILLS, "log/day.txt": "Calm sea." };
  const replies = [pick("none"), read, read, waiting(false), "Calm."];
  await using chat = scriptedConversation(replies, { ollama: TOOLLESS, files });
  assert.equal((await chat.send("What is in log/day.txt?")).answer, "Calm.");
  assert.deepEqual(calls(chat), [["read_file", { path: "log/day.txt" }]]);
});

Deno.test(
  "a small model can poll a script, and a skill's tool",
  { ignore: Deno.build.os === "windows" },
  async () => {
    const files = {
      "skills/job/SKILL.md": skillText("job", "Waits for a job.", "Run status.sh, or call tick.\n"),
      "skills/job/scripts/status.sh":
        "echo >> polls; [ $(wc -l < polls) -gt 3 ] && echo ready || echo pending\n",
      "skills/job/tools.ts":
        'let n = 0; export default [{ name: "tick", description: "Counts.", run: () => `${++n}` }];',
    };
    for (
      const [call, expected] of [
        [
          act("run_skill_script", { skill_name: "job", script: "scripts/status.sh" }),
          "pending pending pending ready",
        ],
        [act("tick", {}), "1 2 3 4"],
      ]
    ) {
      // A count does not show that the work is under way, so the model is asked.
      const again = expected.includes("pending") ? [call] : [call, waiting(true)];
      const replies = [call, ...again, ...again, ...again, act("answer"), "Done."];
      await using chat = scriptedConversation(replies, {
        ollama: TOOLLESS,
        files,
        grants: { scripts: true },
      });
      assert.equal((await chat.send("Wait for the job.", { skills: ["job"] })).answer, "Done.");
      assert.equal(results(chat).map((text) => text.trim()).join(" "), expected);
    }
  },
);

Deno.test("a small model that keeps choosing one command runs it once", {
  ignore: Deno.build.os === "windows",
}, async () => {
  const command = act("run_command", { command: "echo milk >> list.txt; wc -l < list.txt" });
  const reply = ({ format }) => !format ? "Added." : format.properties?.waiting ? waiting(false) : command;
  await using chat = scriptedConversation(reply, {
    ollama: TOOLLESS,
    files: SKILLS,
    grants: { commands: true },
  });
  assert.equal((await chat.send("Add milk.", { skills: ["tides"] })).answer, "Added.");
  assert.deepEqual(results(chat).map((text) => text.trim()), ["1"]);
});

Deno.test("a tool named answer can be called, and the choice to answer takes another name", async () => {
  const files = {
    "skills/pilot/SKILL.md": skillText("pilot", "Guides ships.", "Call answer.\n"),
    "skills/pilot/tools.ts": TOOLS.replace("soundings", "answer"),
  };
  const replies = [act("answer", { place: "Oslo" }), act("final_answer"), "It is deep."];
  await using chat = scriptedConversation(replies, { ollama: TOOLLESS, files });
  assert.equal((await chat.send("How deep is Oslo?", { skills: ["pilot"] })).answer, "It is deep.");
  assert.deepEqual(calls(chat).map(([name]) => name), ["answer"]);
  for (const request of chat.requests.slice(0, 2)) {
    const choices = request.format.anyOf.map(({ properties }) => properties.tool.enum[0]);
    assert.deepEqual(choices, ["answer", "shanty", "final_answer"]);
    assert.match(request.messages.at(-1).content, /reply \{"tool": "final_answer"\}/);
  }
});
