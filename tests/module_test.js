import assert from "node:assert/strict";
import { join } from "node:path";
import { execute } from "../scripts/project.ts";
import {
  callSkillTool,
  Chat,
  createAgent,
  createModel,
  doctor,
  loadSkills,
  newSkill,
  readSettings,
  runAgent,
  SavedTask,
} from "../src/mod.ts";
import { PROJECT, skillText, workspace } from "./support/cli.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const page = Deno.readTextFileSync(join(PROJECT, "docs", "module.md"));
const codeBlock = (language, nth = 1) => page.split(`\`\`\`${language}\n`)[nth].split("```")[0];
const ownProject = {
  // Deno has already compiled the source under this path. Under a link to it, each test would compile it again.
  "deno.json": codeBlock("json").replace('"./agent"', () => JSON.stringify(PROJECT)),
  "deno.lock": Deno.readFileSync(join(PROJECT, "deno.lock")),
};

Deno.test("the documented example runs in a project of its own", async () => {
  using space = workspace({
    ...ownProject,
    "example.ts": codeBlock("ts"),
    "skills/adder/SKILL.md": skillText("adder", "Adds numbers. Use for sums.", "See [this](missing.md).\n"),
    "skills/adder/tools.ts": `export default [
      { name: "add", description: "Add.", parameters: { type: "object" }, run: ({ a, b }) => a + b },
    ];`,
  });
  await using provider = scriptedProvider(({ messages }, index) =>
    [
      { calls: [{ name: "load_skill", args: { skill_name: "adder" } }] },
      { calls: [{ name: "add", args: { a: 2, b: 3 } }] },
      `It is ${messages.at(-1).content}.`,
    ][index]
  );
  const output = await execute(Deno.execPath(), ["run", "-A", "example.ts"], {
    cwd: space.folder,
    env: { ...space.env, ...provider.env },
  });
  assert.match(output, /^\w+ [\w-]+: .*missing\.md/m);
  assert.match(output, /^loaded adder\nanswered It is 5\.\n$/m);
});

Deno.test("the documented solver and evaluator are well typed, and print what the page says", async () => {
  using space = workspace({
    ...ownProject,
    "example.ts": codeBlock("ts", 2),
    "evals/notes.yaml": codeBlock("yaml"),
  });
  const options = { cwd: space.folder, env: space.env };
  assert.equal(
    await execute(Deno.execPath(), ["run", "-A", "--check", "example.ts"], options),
    codeBlock("text"),
  );
});

Deno.test("the documented call of a whole eval passes", async () => {
  using space = workspace({ ...ownProject, "example.ts": codeBlock("ts", 3) });
  const options = { cwd: space.folder, env: space.env };
  assert.match(await execute(Deno.execPath(), ["run", "-A", "example.ts"], options), /\b\d+ passed/);
});

Deno.test("a program's own model reads and writes messages whose content is a string", async () => {
  using space = workspace({
    "skills/adder/SKILL.md": skillText("adder", "Adds numbers.", "Carry the one.\n"),
  });
  const usage = { input_tokens: 1, output_tokens: 1, cached_tokens: 0 };
  const toolCalls = [{ id: "1", name: "load_skill", arguments: '{"skill_name": "adder"}' }];
  const model = {
    provider: "own",
    name: "own",
    profile: () => Promise.resolve({ toolCalls: "native" }),
    complete({ messages }) {
      const { role, content } = messages.at(-1);
      const message = { role: "assistant", ...role === "tool" ? { content } : { content: "", toolCalls } };
      return Promise.resolve({ message, finishReason: "stop", usage });
    },
  };
  const done = await runAgent("Add.", { catalogue: loadSkills([space.path("skills")]), model });
  assert.match(done.answer, /Carry the one\./);
});

Deno.test("an agent remembers earlier turns", async () => {
  using space = workspace();
  await using provider = scriptedProvider(["One.", "Two."]);
  const model = createModel(provider.config);
  await using agent = createAgent({ model, catalogue: loadSkills([]), workingFolder: space.folder });
  await agent.send("First?");
  assert.equal((await agent.send("Second?")).answer, "Two.");
  assert.deepEqual(provider.requests[1].messages.slice(1).map(({ content }) => content), [
    "First?",
    "One.",
    "Second?",
  ]);
});

const settingsIn = (space, env = {}) =>
  readSettings({ workingFolder: space.folder, homeFolder: space.home, dataFolder: space.home, env });

Deno.test("a program resumes a chat, and a task that hit a limit", async () => {
  using space = workspace();
  const search = { calls: [{ name: "search_skills", args: {} }] };
  await using provider = scriptedProvider(["Hello, Ada.", "Ada.", search, "Found."]);
  const settings = settingsIn(space, provider.env);
  for (const [input, resume] of [["I am Ada."], ["Who am I?", true]]) {
    await using chat = await Chat.open(settings, { resume });
    await chat.send(input);
  }
  assert.equal(provider.requests[1].messages[2].content, "Hello, Ada.");

  await using stopped = await SavedTask.open(settings, { prompt: "Find one.", limits: { steps: 1 } });
  assert.match((await stopped.run()).message, /`limits.steps`/);
  await using resumed = await SavedTask.open(settings, { resume: stopped.savedId });
  assert.equal((await resumed.run()).answer, "Found.");
  assert.equal(resumed.savedId, undefined);
});

Deno.test("a program makes a skill, calls its tool and checks the set-up", async () => {
  using space = workspace();
  await using provider = scriptedProvider([{ calls: [{ name: "look_up", args: { word: "harbour" } }] }, "1"]);
  newSkill("counter", { dir: space.path("skills"), tools: true });
  const settings = settingsIn(space, provider.env);
  const result = await callSkillTool(settings, {
    skill: "counter",
    tool: "count_words",
    args: { text: "a b" },
  });
  assert.deepEqual(JSON.parse(result.content), { words: 2 });
  const checks = await Array.fromAsync(doctor(settings));
  assert.equal(checks.find(({ name }) => name === "tools").detail, "a test call worked");
});
