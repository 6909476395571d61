import assert from "node:assert/strict";
import { skillText } from "./support/cli.js";
import { call, evalJson, evalProject } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const statuses = ({ report }) => report.cases.map(({ status }) => status);

Deno.test("the hand-over to a skill that forks is no call of the model's", async () => {
  const prompt = "Survey the coast";
  using space = evalProject({
    called: [prompt, { ToolWasCalled: "Task" }],
    quiet: [prompt, { SkillWasLoaded: "survey" }, { ToolNotCalled: "Task" }, { ResponseContains: "Rocky" }],
  }, { "skills/survey/SKILL.md": skillText("survey", "Surveys a coast.", "Look.\n", "context: fork\n") });
  await using provider = scriptedProvider(() => "Rocky.");
  assert.deepEqual(statuses(await evalJson(space, ["--select", "router"], { env: provider.env })), [
    "fail",
    "pass",
  ]);
});

Deno.test("what a delegated task loads and calls counts, live and in a replay", async () => {
  using space = evalProject({
    skill: ["Go", { ToolNotCalled: "Skill" }],
    search: ["Go", { ToolNotCalled: "Grep" }],
    loaded: ["Go", { SkillWasLoaded: "weather" }, { ToolWasCalled: "Agent" }],
  });
  await using provider = scriptedProvider(({ messages }) => {
    if (messages.at(-1).role === "tool") return "Done.";
    const isParent = messages[1].content === "Go";
    return isParent
      ? call("Task", { prompt: "Look", skill_name: "weather" })
      : call("Grep", { pattern: "a" });
  });
  for (const flag of ["--record", "--replay"]) {
    assert.deepEqual(statuses(await evalJson(space, [flag, "tapes"], { env: provider.env })), [
      "fail",
      "fail",
      "pass",
    ]);
  }
});

Deno.test("a tape of version 3 replays with no aliases and loose arguments, and is recorded anew if it needed more", async () => {
  using space = evalProject({
    alias: ["Write", { FileContains: { path: "a", text: "x" } }],
    loose: ["List", { ToolWasCalled: "list_files" }],
  });
  const calls = {
    Write: call("Write", { file_path: "a", content: "x" }),
    List: call("list_files", { deep: true }),
  };
  await using provider = scriptedProvider(({ messages }) => calls[messages.at(-1).content] ?? "Done.");
  const run = async (flag) => statuses(await evalJson(space, [flag, "tapes"], { env: provider.env }));
  assert.deepEqual(await run("--record"), ["pass", "fail"]);
  for (const file of ["tapes/set/alias.json", "tapes/set/loose.json"]) {
    const { shown: _, ...tape } = JSON.parse(space.read(file));
    delete tape.depends_on["the list of skills that the model sees"];
    space.write({ [file]: JSON.stringify({ ...tape, version: 3 }) });
  }
  assert.deepEqual(await run("--replay"), ["fail", "pass"]);
  assert.deepEqual(await run("--record"), ["pass", "pass"]);
});
