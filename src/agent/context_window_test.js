import assert from "node:assert/strict";
import { skillText } from "../../tests/support/cli.js";
import { call, load, scriptedConversation, SKILLS, textOf } from "../../tests/support/conversation.js";

const WINDOW = 3000;
const filler = (label, words) => `${label} ${"lorem ".repeat(words)}END-${label}`;
const files = {
  ...SKILLS,
  "a.txt": filler("A", 800),
  "b.txt": filler("B", 800),
  "huge.txt": filler("H", 6000),
};
const small = { files, config: { contextWindow: WINDOW } };
const read = (path) => call("read_file", { path });
const isSummary = (request) => /Summarise this conversation/.test(textOf(request));
const methods = (chat) => chat.events("compacted").map(({ method }) => method);

function assertAllFit(chat) {
  for (const request of chat.requests) assert.ok(textOf(request).length / 4 < WINDOW);
}

Deno.test("old tool results shrink first; skills, the task and the newest result stay whole", async () => {
  await using chat = scriptedConversation([load("tides"), read("a.txt"), read("b.txt"), "Done."], small);
  await chat.send("THE TASK");
  assert.deepEqual(methods(chat), ["shrink"]);
  const sent = textOf(chat.requests.at(-1));
  assert.match(sent, /THE TASK[^]*TIDES BODY[^]*Cut to fit[^]*END-B/);
  assert.doesNotMatch(sent, /END-A/);
});

Deno.test("a result larger than the window is cut, and says so", async () => {
  await using chat = scriptedConversation([read("huge.txt"), "Done."], small);
  assert.equal((await chat.send("Go")).outcome, "answered");
  assert.match(chat.requests[1].messages.at(-1).content, /Cut to fit/);
  assertAllFit(chat);
});

Deno.test("then earlier turns are summarised, keeping the skills that they loaded", async () => {
  const replies = (request, index) =>
    index === 0 ? load("tides") : isSummary(request) ? "THE SUMMARY" : filler("R", 400);
  await using chat = scriptedConversation(replies, small);
  for (const turn of [1, 2, 3, 4, 5]) {
    assert.deepEqual((await chat.send(`TASK ${turn}`)).skills_loaded, ["tides"]);
  }
  assert.deepEqual(methods(chat), ["summary"]);
  assert.match(textOf(chat.requests.find(isSummary)), /TASK 1/);
  const sent = textOf(chat.requests.at(-1));
  assert.match(sent, /TIDES BODY[^]*THE SUMMARY[^]*TASK 5/);
  assert.doesNotMatch(sent, /TASK 1/);
  assertAllFit(chat);
});

Deno.test("a task that cannot fit is refused unsent, and costs the conversation nothing", async () => {
  await using chat = scriptedConversation(["First.", "Second."], small);
  await chat.send("ONE");
  const done = await chat.send(filler("X", 5000));
  assert.deepEqual([done.outcome, done.limit, chat.requests.length], ["limit", "context", 1]);
  assert.equal((await chat.send("TWO")).answer, "Second.");
  assert.deepEqual(chat.requests[1].messages.slice(1).map(({ content }) => content), [
    "ONE",
    "First.",
    "TWO",
  ]);
});

Deno.test("a skill that cannot fit does not spoil later turns", async () => {
  const vast = { "skills/vast/SKILL.md": skillText("vast", "Vast. Use for it.", filler("V", 5000)) };
  await using chat = scriptedConversation([load("vast"), "Fine."], { ...small, files: vast });
  assert.equal((await chat.send("ONE")).limit, "context");
  const { answer, skills_loaded } = await chat.send("TWO");
  assert.deepEqual([answer, skills_loaded], ["Fine.", []]);
});

Deno.test("an unknown window is learnt from the provider's refusal", async () => {
  const tooLong = {
    status: 400,
    error: { message: "maximum context length exceeded", code: "context_length_exceeded" },
  };
  await using chat = scriptedConversation([read("huge.txt"), tooLong, "Done."], { files });
  assert.equal((await chat.send("Go")).answer, "Done.");
  assert.ok(textOf(chat.requests[2]).length < textOf(chat.requests[1]).length * 0.8);
});

Deno.test("with an unknown window the history is shortened at about 200,000 tokens, and no task is refused", async () => {
  await using chat = scriptedConversation(() => "Fine.");
  for (let turn = 0; turn < 12; turn++) await chat.send("word ".repeat(20_000));
  const largest = Math.max(...chat.requests.map((request) => textOf(request).length / 4));
  assert.ok(largest > 150_000 && largest < 210_000, `${largest}`);
  assert.equal((await chat.send("word ".repeat(400_000))).outcome, "answered");
});
