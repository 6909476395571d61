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

const readDatum = call("read_skill_file", { skill_name: "tides", file_path: "references/datum.md" });

Deno.test("a skill is disclosed one level at a time", async () => {
  await using chat = scriptedConversation([load("tides"), readDatum, "At noon."]);
  const done = await chat.send("When is high water?");
  assert.deepEqual([done.outcome, done.answer, done.steps], ["answered", "At noon.", 3]);
  const [first, second, third] = chat.requests.map(textOf);
  assert.match(first, /tides: Gives tide times/);
  assert.doesNotMatch(first, /BODY|datum/);
  assert.match(second, /TIDES BODY[^]*references\/datum\.md/);
  assert.doesNotMatch(second, /KNOTS BODY|chart datum/);
  assert.match(third, /chart datum/);
  assert.deepEqual(chat.requests.map((r) => toolNames(r).includes("read_skill_file")), [false, true, true]);
  assert.deepEqual(chat.events("skill_file_read").map(({ file }) => file), ["references/datum.md"]);
});

Deno.test("skills chain, load once, and leave the prefix unchanged", async () => {
  await using chat = scriptedConversation([load("tides"), load("Knots"), "Done.", load("TIDES"), "Again."]);
  await chat.send("Moor the boat");
  assert.deepEqual((await chat.send("And tomorrow?")).skills_loaded, ["tides", "knots"]);
  assert.equal(textOf(chat.requests.at(-1)).match(/TIDES BODY/g).length, 1);
  for (const [index, { messages }] of chat.requests.slice(0, -1).entries()) {
    assert.deepEqual(chat.requests[index + 1].messages.slice(0, messages.length), messages);
  }
});

Deno.test("dependencies load first, and a missing one goes back to the model", async () => {
  const needing = (name, needs) =>
    skillText(name, "Plans. Use for it.", "PLAN\n", `requires_skills: ${needs}\n`);
  const files = {
    ...SKILLS,
    "skills/trip/SKILL.md": needing("trip", "tides"),
    "skills/lost/SKILL.md": needing("lost", "maps"),
  };
  await using chat = scriptedConversation([load("trip"), load("lost"), "Done."], { files });
  await chat.send("Plan a trip");
  assert.deepEqual(chat.events("skill_loaded").map(({ skill, by }) => [skill, by]), [
    ["tides", "dependency"],
    ["trip", "model"],
  ]);
  assert.match(chat.events("tool_result")[1].content, /maps/);
});

Deno.test("a long body is not cut like an ordinary result", async () => {
  const files = {
    "skills/long/SKILL.md": skillText("long", "Long. Use for it.", `${"word ".repeat(20_000)}THE END\n`),
  };
  await using chat = scriptedConversation([load("long"), "Done."], { files });
  assert.deepEqual((await chat.send("Go")).skills_loaded, ["long"]);
  assert.match(textOf(chat.requests[1]), /THE END/);
});

for (
  const [fault, reply, fix] of [
    ["a misspelt skill", load("tidez"), /Did you mean "tides"/],
    ["a misspelt tool", call("load_skil"), /Did you mean "load_skill"/],
    ["a skill called as a tool", call("tides"), /Call load_skill with \{"skill_name": "tides"\}/],
    [
      "a call cut at the output limit",
      { ...call("load_skill", '{"skill_na'), finish: "length" },
      /output limit/,
    ],
    ["a missing argument", call("load_skill", { name: "tides" }), /skill_name/],
    ["arguments that are not JSON", call("load_skill", '{"skill_name": '), /not valid JSON.*skill_name/],
  ]
) {
  Deno.test(`${fault} goes back to the model with the fix`, async () => {
    await using chat = scriptedConversation([reply, "Sorry."]);
    assert.equal((await chat.send("Go")).outcome, "answered");
    assert.equal(chat.events("tool_result")[0].ok, false);
    assert.match(chat.requests[1].messages.at(-1).content, fix);
  });
}

Deno.test("only the user can invoke a skill with disable-model-invocation", async () => {
  const deploy = skillText(
    "deploy",
    "Deploys. Use to ship.",
    "Ship $ARGUMENTS.\n",
    "disable-model-invocation: true\n",
  );
  const replies = [call("search_skills", { query: "deploy" }), load("deploy"), "No.", "Yes."];
  await using chat = scriptedConversation(replies, {
    files: { ...SKILLS, "skills/deploy/SKILL.md": deploy },
  });
  assert.deepEqual((await chat.send("Go")).skills_loaded, []);
  assert.doesNotMatch(textOf(chat.requests[2]), /Deploys/);
  await chat.send("v2", { skills: ["deploy"] });
  assert.match(textOf(chat.requests[3]), /Ship v2\./);
});

Deno.test("search_skills lists, filters, ranks and describes", async () => {
  const files = {
    ...SKILLS,
    "skills/radio/SKILL.md": skillText(
      "radio",
      "Calls. Use on VHF.",
      "x\n",
      "category: safety\nversion: 1.10\n",
    ),
  };
  const calls = [{}, { category: "safety" }, { query: "rope" }, { query: "Radio" }].map((args) => ({
    name: "search_skills",
    args,
  }));
  await using chat = scriptedConversation([{ calls }, "Done."], { files });
  await chat.send("What can you do?");
  const results = chat.requests[1].messages.slice(-4).map(({ content }) => content);
  const names = results.map((text) => [...text.matchAll(/^- (\w+)/gm)].map((match) => match[1]));
  assert.deepEqual([names[0], names[1], names[2][0]], [["knots", "radio", "tides"], ["radio"], "knots"]);
  assert.match(results[3], /version: 1\.10/);
});

Deno.test("independent calls run together, and their results keep their order", async () => {
  const second = Promise.withResolvers();
  // The first can only finish once the second has started.
  const fetch = async (input) => {
    const { pathname } = new URL(input.url ?? input);
    await (pathname === "/a" ? second.promise : second.resolve());
    return new Response(`page ${pathname}`);
  };
  const calls = ["a", "b"].map((page) => ({
    name: "http_get",
    args: { url: `https://docs.example/${page}` },
  }));
  await using chat = scriptedConversation([{ calls }, "Done."], {
    fetch,
    grants: { hosts: ["docs.example"] },
  });
  await chat.send("Go");
  assert.match(textOf(chat.requests[1]), /page \/a[^]*page \/b/);
});

Deno.test("a read waits for the write before it", async () => {
  const calls = [{ name: "write_file", args: { path: "a.txt", content: "fresh" } }, {
    name: "read_file",
    args: { path: "a.txt" },
  }];
  await using chat = scriptedConversation([{ calls }, "Done."], { grants: { write: true } });
  await chat.send("Go");
  assert.match(chat.events("tool_result")[1].content, /fresh/);
});

const searching = (_, index) => ({
  ...call("search_skills", { query: `try ${index}` }),
  usage: { input: 60, output: 10 },
});
for (
  const [limit, replies, limits, requests] of [
    ["steps", searching, { steps: 3 }, 3],
    ["tokens", searching, { tokens: 100 }, 2],
    ["output", [{ text: "Half an ans", finish: "length" }], {}, 1],
    ["loop", () => call("search_skills", { query: "same" }), {}, 4],
  ]
) {
  Deno.test(`the ${limit} limit ends in a named outcome`, async () => {
    await using chat = scriptedConversation(replies, { limits });
    const done = await chat.send("Go");
    assert.deepEqual([done.outcome, done.limit, chat.requests.length], ["limit", limit, requests]);
  });
}

Deno.test("the time limit ends a reply that never finishes", async () => {
  await using chat = scriptedConversation([{ text: "So", stall: true }], { limits: { seconds: 0.1 } });
  const done = await chat.send("Go");
  assert.deepEqual([done.outcome, done.limit, done.answer], ["limit", "time", null]);
});

Deno.test("the same check after each new edit is not a loop", async () => {
  const replies = [1, 2, 3, 4].flatMap((
    n,
  ) => [call("write_file", { path: "a.txt", content: `${n}` }), call("list_files", { path: "skills" })]);
  await using chat = scriptedConversation([...replies, "Done."], { grants: { write: true } });
  await chat.send("Go");
  assert.deepEqual(chat.events("tool_result").map(({ ok }) => ok), Array(8).fill(true));
});

for (
  const [what, replies] of [["empty", () => ""], ["filtered", [{ text: "So", finish: "content_filter" }]]]
) {
  Deno.test(`a reply that is ${what} is an error, not an answer`, async () => {
    await using chat = scriptedConversation(replies);
    const done = await chat.send("Go");
    assert.deepEqual([done.outcome, done.error_kind, done.answer], ["error", "bad_reply", null]);
  });
}

Deno.test("a turn cancelled between calls leaves a history that can go on", async () => {
  const calls = [...load("tides").calls, ...load("knots").calls];
  await using chat = scriptedConversation([{ calls }, load("knots"), "Done."]);
  const cancel = new AbortController();
  const onEvent = ({ type }) => type === "tool_result" && cancel.abort();
  assert.equal((await chat.send("Go", { signal: cancel.signal, onEvent })).outcome, "aborted");
  await chat.send("Again");
  assert.deepEqual(chat.requests[1].messages.map(({ role }) => role), [
    "system",
    "user",
    "assistant",
    "tool",
    "tool",
    "user",
  ]);
  assert.match(textOf(chat.requests[2]), /KNOTS BODY/);
});
