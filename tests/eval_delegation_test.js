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
