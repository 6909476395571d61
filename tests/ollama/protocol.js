// Run by `deno task test:ollama`. The model is tiny, so these assert the protocol and never its wit.
import assert from "node:assert/strict";
import { callSchema } from "../../src/agent/small/calls.ts";
import { createModel } from "../../src/mod.ts";
import { skillText, workspace } from "../support/cli.js";

const [host, model] = ["TEST_OLLAMA_HOST", "TEST_OLLAMA_MODEL"].map((name) => Deno.env.get(name));
const env = { LLM_PROVIDER: "ollama", OLLAMA_HOST: host, LLM_MODEL: model };
const SKILLS = {
  "skills/tides/SKILL.md": skillText(
    "tides",
    "Gives tide times. Use for high and low water.",
    "High water is at noon.\n",
  ),
};
const own = ["--skills-dir", "skills"];
const ofType = (events, type) => events.filter((event) => event.type === type);

async function run(space, prompt, ...flags) {
  const result = await space.agent(["run", prompt, "--json", "--max-steps", "3", ...flags], { env });
  const events = result.jsonLines();
  // A tiny model may ramble or loop until a limit stops it, which is a proper ending too.
  assert.ok(["answered", "limit"].includes(events.at(-1).outcome), result.stderr);
  assert.equal(result.code, events.at(-1).outcome === "answered" ? 0 : 1);
  return events;
}

Deno.test("doctor finds the model", async () => {
  using space = workspace();
  const { code, stdout } = await space.agent(["doctor"], { env });
  assert.equal(code, 0, stdout);
  assert.ok(stdout.includes(model));
});

Deno.test("run streams a reply through a loaded skill, with real token counts", async () => {
  using space = workspace(SKILLS);
  const events = await run(space, "When is high water?", "--skill", "tides", ...own);
  const done = events.at(-1);
  assert.deepEqual(done.skills_loaded, ["tides"]);
  assert.ok(ofType(events, "text").length > 1);
  assert.equal(ofType(events, "text").map(({ text }) => text).join(""), done.answer);
  assert.ok(done.usage.input_tokens > 30 && done.usage.output_tokens > 0);
});

Deno.test("Ollama accepts the tool schemas of --select tools", async () => {
  using space = workspace(SKILLS);
  const events = await run(space, "When is high water?", "--select", "tools", ...own);
  assert.ok(ofType(events, "model_call")[0].usage.input_tokens > 200);
});

Deno.test("a constrained choice is always usable", async () => {
  using space = workspace(SKILLS);
  const events = await run(space, "When is high water?", "--select", "preselect", ...own);
  assert.equal(ofType(events, "model_call")[0].purpose, "select");
  assert.deepEqual(ofType(events, "notice"), []);
});

Deno.test("a constrained call names an offered tool, with arguments that fit", async () => {
  const local = createModel({ provider: "ollama", baseUrl: `http://${host}/v1`, model });
  const parameters = { type: "object", properties: { side: { enum: ["port", "bow"] } }, required: ["side"] };
  const schema = callSchema([{ name: "turn", description: "Turns.", parameters }]);
  const messages = [{ role: "user", content: "Turn to port." }];
  const { message } = await local.complete({ messages, schema, temperature: 0, maxOutputTokens: 100 });
  const call = JSON.parse(message.content);
  assert.equal(call.name, "turn");
  assert.match(call.arguments.side, /^(port|bow)$/);
});

Deno.test("Ollama accepts the schema of a bundled skill's calls, and the model's choice is usable", async () => {
  using space = workspace();
  const events = await run(space, "What is 6 * 7?", "--skill", "calculator");
  assert.equal(ofType(events, "model_call")[0].finish_reason, "stop");
  for (const { name } of ofType(events, "tool_call")) assert.match(name, /^(calculate|read_skill_file)$/);
});

Deno.test("a request past the window is refused, not truncated", async () => {
  const local = createModel({ provider: "ollama", baseUrl: `http://${host}/v1`, model, contextWindow: 2048 });
  // Digits take a token each, so this passes any estimate and is caught by the server.
  const messages = [{ role: "user", content: "1234567890".repeat(300) }];
  await assert.rejects(local.complete({ messages, maxOutputTokens: 8 }), { kind: "context_overflow" });
});

Deno.test("a schema with a large bound does not crash the server", async () => {
  const local = createModel({ provider: "ollama", baseUrl: `http://${host}/v1`, model });
  const schema = {
    type: "object",
    properties: { a: { type: "string", maxLength: 20_000 } },
    required: ["a"],
  };
  const reply = await local.complete({
    messages: [{ role: "user", content: "Hi" }],
    schema,
    maxOutputTokens: 8,
  });
  assert.match(reply.message.content, /^\{\s*"a/);
});

Deno.test("a missing model names the remedy", async () => {
  using space = workspace();
  const { code, stderr } = await space.agent(["run", "Hello", "--model", "absent"], { env });
  assert.equal(code, 3);
  assert.match(stderr, /ollama pull absent/);
});

Deno.test("chat answers, and resumes with its skill", async () => {
  using space = workspace(SKILLS);
  const first = await space.agent(["chat", ...own], { env, stdin: "/tides When is high water?\nquit\n" });
  assert.notEqual(first.stdout.trim(), "");
  const second = await space.agent(["chat", "--resume", ...own], { env, stdin: "Thanks.\n" });
  assert.match(second.stderr, /with tides loaded/);
  assert.notEqual(second.stdout.trim(), "");
});

Deno.test("a recorded eval replays with no server", async () => {
  using space = workspace({
    ...SKILLS,
    "evals/water.yaml": "cases:\n  - name: high\n    inputs: When is high water?\n" +
      "    evaluators: [SkillWasLoaded: tides, ResponseNotEmpty]\n",
  });
  const recorded = (await space.agent(["eval", "--format", "json", "--record", "tape"], { env })).json();
  assert.equal(recorded.summary.passed + recorded.summary.failed, 1);
  const replayed = (await space.agent(["eval", "--format", "json", "--replay", "tape"])).json();
  assert.deepEqual(replayed.cases, recorded.cases);
});
