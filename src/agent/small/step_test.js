import assert from "node:assert/strict";
import { skillText } from "../../../tests/support/cli.js";
import { call, load, scriptedConversation, SKILLS } from "../../../tests/support/conversation.js";

const TOOLLESS = { capabilities: ["completion"] };
const pick = (skill) => JSON.stringify({ skill });
const act = (tool, args) => JSON.stringify({ name: tool, arguments: args });
const waiting = (waiting) => JSON.stringify({ waiting });
const READ = act("read_skill_file", { skill_name: "tides", file_path: "references/datum.md" });
const HULL = act("soundings", { place: "Hull" });
const choices = ({ format }) => format?.anyOf.map(({ properties }) => properties.name.enum[0]);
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

function pilot(replies, body = "1. Call `soundings`.\n", options = {}) {
  const files = {
    "skills/pilot/SKILL.md": skillText("pilot", "Guides ships.", body),
    "skills/pilot/tools.ts": TOOLS,
  };
  const chat = scriptedConversation(replies, { ollama: TOOLLESS, files, ...options });
  return { ...chat, send: (prompt, skills = ["pilot"]) => chat.send(prompt, { skills }) };
}

const results = (chat) => chat.events("tool_result").map(({ ok, content }) => ok ? content : "refused");

for (const [what, ollama] of [["no tools", TOOLLESS], ["few parameters", { parameters: 1.5e9 }]]) {
  Deno.test(`a model with ${what} takes three requests for a task with one call: the skill, the call and the answer`, async () => {
    await using chat = scriptedConversation([pick("tides"), READ, "Chart datum."], { ollama });
    assert.equal((await chat.send("What are heights measured from?")).answer, "Chart datum.");
    const [choice, action, answer] = chat.requests;
    assert.deepEqual(choice.format.properties.skill.enum.slice(0, 2), ["knots", "tides"]);
    const { skill_name, file_path } = action.format.anyOf[0].properties.arguments.properties;
    assert.deepEqual([skill_name.enum, file_path.enum], [["tides"], ["references/datum.md"]]);
    assert.equal(answer.format, undefined);
    assert.match(answer.messages.at(-1).content, /above chart datum[^]*My request was: What are heights/);
    assert.ok(
      chat.requests.every(({ tools, messages }) => !tools && messages.every(({ role }) => role !== "tool")),
    );
    assert.equal(shown(chat), "Chart datum.");
  });
}

Deno.test("the skill and the tools get a turn before the task, which each later request starts with", async () => {
  await using chat = pilot([HULL, "Six."]);
  await chat.send("How deep is Hull?");
  const [first, second] = chat.requests.map(({ messages }) => messages);
  assert.match(first[1].content, /<skill name="pilot">[^]*- soundings: Gives depths/);
  assert.deepEqual(second.slice(0, 3), first.slice(0, 3));
  assert.equal(second[3].content, "How deep is Hull?");
  const roles = chat.conversation.snapshot().messages.map(({ role }) => role);
  assert.deepEqual(roles, ["user", "assistant", "tool", "assistant"]);
});

for (
  const [body, allowed] of [
    ["1. Call `soundings`.", ["soundings", "ask_me"]],
    ["For a depth, call `soundings`.", ["soundings", "answer"]],
    ["1. Rufe `soundings` auf.", ["soundings", "ask_me"]],
  ]
) {
  Deno.test(`"${body}" is quoted, and allows ${allowed.join(" or ")}`, async () => {
    await using chat = pilot([act(allowed[1]), "Where?"], body);
    assert.equal((await chat.send("How deep?")).answer, "Where?");
    assert.deepEqual(choices(chat.requests[0]), allowed);
    assert.ok(chat.requests[0].messages.at(-1).content.includes(body));
  });
}

Deno.test("a step that is left is quoted after a result, and the model may decline it", async () => {
  await using chat = pilot(
    [HULL, act("answer"), "Six."],
    "1. Call `soundings`.\n2. If asked, call `shanty`.",
  );
  assert.equal((await chat.send("How deep is Hull?")).answer, "Six.");
  assert.match(chat.requests[1].messages.at(-1).content, /steps left:\n2. If asked, call `shanty`.\nReply/);
});

Deno.test("the skill of an earlier task asks for no call", async () => {
  await using chat = pilot([HULL, "Six.", pick("chat"), "Any time."]);
  await chat.send("How deep is Hull?");
  assert.equal((await chat.send("Thanks!", [])).answer, "Any time.");
  assert.equal(chat.requests[3].format, undefined);
});

Deno.test("a failed call is to be corrected, twice at most", async () => {
  const tries = ["a", "b", "c"].map((other) => act("soundings", { place: "Atlantis", other }));
  await using chat = pilot([...tries, "Not found."]);
  assert.equal((await chat.send("How deep is Atlantis?")).answer, "Not found.");
  assert.match(chat.requests[1].messages.at(-1).content, /No such place[^]*Correct it/);
  assert.deepEqual(chat.requests.map(({ format }) => format !== undefined), [true, true, true, false]);
  assert.match(chat.requests[3].messages.at(-1).content, /soundings failed.*do not guess/);
});

Deno.test("a file is read before it can be edited, and the goal before an edit is no argument of it", async () => {
  const args = { path: "log.txt", old_text: "Rough", new_text: "Calm" };
  const edit = JSON.stringify({ goal: "Say that it is calm.", name: "edit_file", arguments: args });
  const skill = skillText("mend", "Mends logs.", "1. Call `read_file`.\n2. Call `edit_file`.\n");
  const files = { "skills/mend/SKILL.md": skill, "log.txt": "Rough." };
  const replies = ["yes", act("read_file", { path: "log.txt" }), edit, "Done."];
  await using chat = scriptedConversation(replies, { ollama: TOOLLESS, files, grants: { write: true } });
  await chat.send("Mend log.txt", { skills: ["mend"] });
  assert.deepEqual(choices(chat.requests[1]), ["read_file"]);
  assert.equal(Object.keys(chat.requests[2].format.anyOf[0].properties)[0], "goal");
  assert.deepEqual([calls(chat)[1], chat.space.read("log.txt")], [["edit_file", args], "Calm."]);
});

for (
  const [what, written] of [
    ["tagged", (call) => `<tool_call>\n${call}\n</tool_call>`],
    ["bare", (call) => call],
    ["fenced", (call) => `\`\`\`json\n${call}\n\`\`\``],
    ["followed by an invented result", (call) => `<tool_call>${call}</tool_call>\nTen fathoms.`],
  ]
) {
  Deno.test(`a free reply that is a call, ${what}, is run and not shown`, async () => {
    await using chat = pilot([HULL, written(act("soundings", { place: "Dover" })), "Both six."]);
    await chat.send("How deep are Hull and Dover?");
    assert.deepEqual(calls(chat).map(([, { place }]) => place), ["Hull", "Dover"]);
    assert.equal(shown(chat), "Both six.");
  });
}

Deno.test("an answer that holds JSON of the user's own stays an answer", async () => {
  const answer = 'Add this:\n\n{"name": "sextant", "arguments": {"noon": true}}';
  await using chat = pilot([HULL, answer]);
  assert.equal((await chat.send("What does my log need at Hull?")).answer, answer);
  assert.equal(shown(chat), answer);
});

Deno.test("a model that repeats its call by mistake is made to answer, and the call runs once", async () => {
  await using chat = pilot([HULL, HULL, waiting(false), '{"reply": "Six."}']);
  assert.equal((await chat.send("How deep is Hull?")).answer, "Six.");
  assert.deepEqual([calls(chat).length, shown(chat)], [1, "Six."]);
});

Deno.test("prose that the model wrote for a tool is the answer, and is not written again", async () => {
  await using chat = pilot([act("shanty", {}), "Way, hey.", act("answer")], "1. Call `shanty`.");
  assert.equal((await chat.send("A song, please")).answer, "Way, hey.");
  assert.deepEqual([chat.requests.length, shown(chat)], [3, "Way, hey."]);
});

Deno.test("an optional argument is kept, though it shares no word with the request", async () => {
  await using chat = pilot([act("soundings", { place: "Hull", other: "UK" }), "Six."]);
  await chat.send("How deep is Hull, and the rest of Britain?");
  assert.deepEqual(results(chat), ["Six fathoms, and at UK ten."]);
});

for (const [writes, left] of [["yes", "Calm sea."], ["no", "Clam sea."]]) {
  Deno.test(`a named file must be read first, and an edit is asked for on a ${writes}`, async () => {
    const edit = act("edit_file", { path: "Logbuch", old_text: "Clam", new_text: "Calm" });
    const replies = [
      pick("none"),
      writes,
      act("read_file", { path: "Logbuch" }),
      ...writes === "yes" ? [edit] : [],
      "Gut.",
    ];
    const files = { ...SKILLS, Logbuch: "Clam sea." };
    await using chat = scriptedConversation(replies, { ollama: TOOLLESS, files, grants: { write: true } });
    assert.equal((await chat.send("Der Tippfehler in Logbuch?")).answer, "Gut.");
    assert.deepEqual(choices(chat.requests[2]), ["read_file"]);
    assert.deepEqual(
      choices(chat.requests[3]),
      writes === "yes" ? ["write_file", "edit_file", "answer"] : undefined,
    );
    assert.equal(chat.space.read("Logbuch"), left);
  });
}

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
      const again = [call, waiting(true)];
      const replies = [call, ...again, ...again, ...again, "Done."];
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

Deno.test("a tool named answer can be called, and the choice to answer takes another name", async () => {
  const files = {
    "skills/pilot/SKILL.md": skillText("pilot", "Guides ships.", "Call `answer`.\n"),
    "skills/pilot/tools.ts": TOOLS.replace("soundings", "answer"),
  };
  await using chat = scriptedConversation([act("answer", { place: "Oslo" }), "Deep."], {
    ollama: TOOLLESS,
    files,
  });
  assert.equal((await chat.send("How deep is Oslo?", { skills: ["pilot"] })).answer, "Deep.");
  assert.deepEqual(calls(chat).map(([name]) => name), ["answer"]);
  assert.deepEqual(choices(chat.requests[0]), ["answer", "final_answer"]);
});

for (
  const [what, replies, options, answer] of [
    ["makes the call that it left out", ["Ten, I guess.", HULL, "Six."], {}, "Six."],
    ["keeps its answer if the call cannot be made", ["Where?", act("ask_me")], {}, "Where?"],
    ["is not nudged once it has called", [call("soundings", { place: "Hull" }), "Six."], {}, "Six."],
    ["is not nudged under --select tools", ["Ten, I guess."], { select: "tools" }, "Ten, I guess."],
  ]
) {
  Deno.test(`a mid-sized local model ${what}`, async () => {
    await using chat = pilot([load("pilot"), ...replies], undefined, { ollama: {}, ...options });
    assert.equal((await chat.send("How deep is Hull?", [])).answer, answer);
    assert.deepEqual([chat.requests.length, shown(chat)], [replies.length + 1, answer]);
  });
}

Deno.test("a small model replaces a file only once it has read it", async () => {
  const write = act("write_file", { path: "my log.txt", content: "Calm." });
  const replies = [pick("none"), write, act("read_file", { path: "my log.txt" }), write, "Done."];
  const files = { ...SKILLS, "my log.txt": "Rough." };
  await using chat = scriptedConversation(replies, { ollama: TOOLLESS, files, grants: { write: true } });
  await chat.send("Note that it is calm.");
  assert.deepEqual(results(chat).slice(0, 2), ["refused", "Rough."]);
  assert.equal(chat.space.read("my log.txt"), "Calm.");
});

Deno.test("reading a file with a similar name does not let a small model replace another", async () => {
  for (const read of ["catalog.txt", "old/log.txt"]) {
    const write = act("write_file", { path: "log.txt", content: "Calm." });
    const replies = [pick("none"), act("read_file", { path: read }), write, act("answer"), "No."];
    const files = { ...SKILLS, "log.txt": "Rough.", [read]: "Other." };
    await using chat = scriptedConversation(replies, { ollama: TOOLLESS, files, grants: { write: true } });
    await chat.send("Note that it is calm.");
    assert.deepEqual([results(chat), chat.space.read("log.txt")], [["Other.", "refused"], "Rough."]);
  }
});
