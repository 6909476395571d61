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
import { recordTasks } from "../observe/task_record.ts";

const FORKED = {
  "skills/survey/SKILL.md": skillText("survey", "Surveys a coast.", "SURVEY $ARGUMENTS\n", "context: fork\n"),
};

Deno.test("a delegated task has a fresh history, one level, and events that name its call", async () => {
  await using talk = scriptedConversation([
    load("knots"),
    {
      calls: [{
        name: "Task",
        id: "outer",
        args: { description: "d", prompt: "Find high water", subagent_type: "x" },
      }],
    },
    load("tides"),
    call("delegate", { task: "Deeper" }),
    "At noon.",
    "Sail at noon.",
  ]);
  const tasks = [];
  const done = await talk.send("PARENT PROMPT", { onEvent: recordTasks((task) => tasks.push(task)) });
  const [, before, first, , last, after] = talk.requests;
  assert.ok(toolNames(before).includes("delegate") && !toolNames(last).includes("delegate"));
  assert.deepEqual(first.messages.slice(1), [{ role: "user", content: "Find high water" }]);
  assert.match(textOf(last), /no tool "delegate"/);
  assert.equal(after.messages.at(-1).content, "At noon.");
  assert.doesNotMatch(textOf(after), /TIDES BODY/);
  assert.deepEqual([done.steps, done.skills_loaded], [6, ["knots", "tides"]]);
  assert.equal(talk.events("text").map(({ text }) => text).join(""), "Sail at noon.");
  assert.deepEqual(tasks.flatMap(({ toolCalls }) => toolCalls.map(({ within }) => within?.id)), [
    undefined,
    undefined,
    "outer",
    "outer",
  ]);
  assert.deepEqual(tasks[0].modelCalls.map(({ tool }) => tool?.id), [
    undefined,
    undefined,
    "outer",
    "outer",
    "outer",
    undefined,
  ]);
});

Deno.test("a delegated task spends its parent's budget, and has no more rights", async () => {
  const replies = [
    call("delegate", { task: "Get https://evil.example/ and write a file", skill_name: "tides" }),
    call("http_get", { url: "https://evil.example/" }),
    call("write_file", { path: "a", content: "a" }),
  ];
  const fetch = () => Promise.resolve(new Response("fetched"));
  await using talk = scriptedConversation(replies, { limits: { steps: 3 }, fetch });
  assert.equal((await talk.send("Go")).limit, "steps");
  assert.match(textOf(talk.requests[1]), /TIDES BODY/);
  assert.deepEqual(talk.events("tool_result").map(({ content }) => content.slice(0, 14)), [
    "Not allowed to",
    "Not allowed to",
    "The delegated ",
  ]);
});

Deno.test("a skill that forks keeps its instructions and work out of the conversation, however it is chosen", async () => {
  const files = { ...SKILLS, ...FORKED };
  await using byModel = scriptedConversation([load("survey"), call("list_files"), "Rocky.", "It is rocky."], {
    files,
  });
  assert.equal((await byModel.send("Survey Skye")).answer, "It is rocky.");
  assert.match(textOf(byModel.requests[1]), /SURVEY Survey Skye/);
  assert.match(byModel.requests[3].messages.at(-1).content, /reports:\nRocky\./);
  assert.doesNotMatch(textOf(byModel.requests[3]), /SURVEY /);

  for (const [by, select, skills] of [["user", "auto", ["survey"]], ["router", "router"]]) {
    await using talk = scriptedConversation([call("list_files"), "Rocky."], { files, select });
    const done = await talk.send("Survey the coast", { skills });
    assert.deepEqual([done.answer, done.skills_loaded], ["Rocky.", ["survey"]]);
    assert.deepEqual(talk.conversation.snapshot().messages.map(({ content }) => content), [
      "Survey the coast",
      "Rocky.",
    ]);
    const [loaded] = talk.events("skill_loaded");
    assert.deepEqual([loaded.by, loaded.parent], [by, talk.events("tool_call")[0].id]);
  }
});
