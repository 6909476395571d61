import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { call, load, scriptedConversation } from "../../tests/support/conversation.js";
import { skillFiles } from "../../tests/support/toolbox.js";
import { checkArguments } from "../tools/call.ts";

const posix = { ignore: Deno.build.os === "windows" };
const PNG = Buffer.from("89504e470d0a1a0a0000000d", "hex");
const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });

Deno.test(
  "Claude Code's names work with their usual arguments, and are reported as ours",
  posix,
  async () => {
    await using talk = scriptedConversation([
      together(
        call("Skill", { skill: "tides" }),
        call("Write", { file_path: "a.txt", content: "one\ntwo\nthree\n" }),
        call("Edit", { file_path: "a.txt", old_string: "two", new_string: "TWO", replace_all: false }),
        call("Read", { file_path: "a.txt", offset: 2, limit: 2 }),
        call("Grep", { pattern: "two", "-i": true, "-n": true, output_mode: "content", glob: "*.txt" }),
        call("Glob", { pattern: "*.txt" }),
        call("Bash", { command: "sleep 9", description: "Wait", timeout: 100 }),
        call("AskUserQuestion", {
          questions: [{ question: "Which?", header: "Pick", options: [{ label: "A" }] }],
        }),
      ),
      "Done.",
    ], { grants: { write: true, commands: true } });
    await talk.send("Go");
    assert.deepEqual(
      new Map(talk.events("tool_result").slice(1, -1).map(({ name, content }) => [name, content])),
      new Map([
        ["write_file", "Wrote 14 bytes to a.txt."],
        ["edit_file", "Edited a.txt at line 2."],
        ["read_file", "TWO\nthree"],
        ["list_files", "a.txt"],
        ["search_files", "a.txt:2:TWO"],
        ["run_command", "The command timed out after 0.1 s and was stopped."],
      ]),
    );
    assert.deepEqual(talk.conversation.loadedSkills, ["tides"]);
    assert.equal(talk.events("tool_call").at(-2).arguments.description, "Wait");
    assert.deepEqual(talk.events("tool_call").at(-1).arguments, { question: "Which?", options: ["A"] });
    assert.match(talk.events("tool_result").at(-1).content, /nobody to ask/);
  },
);

Deno.test("an argument that a tool does not have is an error that lists those it has, at any depth", () => {
  const range = { type: "object", properties: { from: {} } };
  const properties = {
    column: { type: "string" },
    ranges: { type: "array", items: range },
    extra: { type: "object" },
  };
  const sum = { name: "sum", parameters: { type: "object", properties } };
  assert.throws(
    () => checkArguments(sum, { column: "a", filter: "North" }),
    /no argument "filter"[^]*sum\(\{column\?/,
  );
  assert.throws(() => checkArguments(sum, { ranges: [{ from: 1, until: 2 }] }), /"ranges.until", only from/);
  assert.deepEqual(checkArguments(sum, { extra: { any: 1 }, filter: null }).extra, { any: 1 });
  const open = { name: "open", parameters: { ...sum.parameters, additionalProperties: true } };
  assert.deepEqual(checkArguments(open, { filter: 1 }), { filter: 1 });
});

Deno.test("two calls that read and rewrite one file both land, in order", async () => {
  const add = 'async ({ item }, ctx) => ctx.writeFile("list", await ctx.readFile("list") + item)';
  const files = { ...skillFiles("todo", { tools: { add } }), list: "" };
  const replies = [load("todo"), together(call("add", { item: "a" }), call("add", { item: "b" })), "Done."];
  await using talk = scriptedConversation(replies, { files, grants: { write: true } });
  await talk.send("Go");
  assert.equal(talk.space.read("list"), "ab");
});

Deno.test("a command may be polled, though not for ever", posix, async () => {
  const status = call("run_command", { command: "echo pending" });
  await using talk = scriptedConversation(() => status, { grants: { commands: true } });
  assert.equal((await talk.send("Wait")).limit, "loop");
  assert.equal(talk.events("tool_result").filter(({ ok }) => ok).length, 10);
});

Deno.test("a picture reaches a model that sees, after all the results of its reply", async () => {
  const replies = [together(call("read_file", { path: "a.dat" }), call("list_files")), "A dot."];
  const files = { "a.dat": PNG };
  await using openai = scriptedConversation(replies, { files });
  await openai.send("Look");
  const { messages } = openai.requests[1];
  assert.deepEqual(messages.slice(-3).map(({ role }) => role), ["tool", "tool", "user"]);
  assert.equal(messages.at(-1).content[1].image_url.url, `data:image/png;base64,${PNG.toString("base64")}`);
  assert.equal(openai.conversation.snapshot().messages[2].images.length, 1);

  await using ollama = scriptedConversation(replies, {
    files,
    ollama: { capabilities: ["completion", "tools", "vision"] },
  });
  await ollama.send("Look");
  assert.deepEqual(ollama.requests[1].messages.at(-1).images, [PNG.toString("base64")]);
});

Deno.test("a model that cannot see is told so, whether that is known or only found out", async () => {
  const [look, files] = [call("read_file", { path: "a.png" }), { "a.png": PNG }];
  await using known = scriptedConversation([look, "I cannot."], { files, ollama: {} });
  await using found = scriptedConversation([
    look,
    { status: 400, error: "image_url is not supported" },
    "I cannot.",
  ], { files });
  for (const talk of [known, found]) {
    assert.equal((await talk.send("Look")).answer, "I cannot.");
    assert.match(talk.requests.at(-1).messages.at(-1).content, /cannot see pictures/);
    assert.ok(!JSON.stringify(talk.requests.at(-1)).includes(PNG.toString("base64")));
  }
});

Deno.test("the model is told of an alias's argument that had no effect", async () => {
  await using chat = scriptedConversation([call("Grep", { pattern: "datum", type: "py" }), "None."]);
  await chat.send("Find it");
  assert.match(chat.events("tool_result")[0].content, /datum\.md[^]*no effect here: type\.\]$/);
});
