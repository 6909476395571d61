import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { skillText, workspace } from "./support/cli.js";
import { call, evalJson, load } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const SKILL = { "skills/tides/SKILL.md": skillText("tides", "Gives tide times.") };
const saved = (space) => readFileSync(space.path("evals/chats.yaml"), "utf8");

async function chat(space, stdin, replies) {
  await using provider = scriptedProvider(replies);
  return await space.agent(["chat"], { env: provider.env, stdin });
}

Deno.test("/case makes a case that passes when the skill loads again, and fails when it does not", async () => {
  using space = workspace({ ...SKILL, "port.csv": "Oslo" });
  const replies = [load("tides"), call("read_file", { path: "port.csv" }), "Noon.", "Yes."];
  const { stdout } = await chat(space, "When: at #12?\nno\n/case high tide\n", replies);
  assert.match(stdout, /Added high tide to evals.chats\.yaml/);
  assert.deepEqual(parse(saved(space)).cases, [{
    name: "high tide",
    inputs: ["When: at #12?", "no"],
    files: { "port.csv": { from: "../port.csv" } },
    evaluators: [{ SkillWasLoaded: "tides" }],
  }]);
  for (const [script, code] of [[replies, 0], [["Noon.", "Yes."], 1]]) {
    await using provider = scriptedProvider(script);
    assert.equal((await evalJson(space, [], { env: provider.env })).code, code);
  }
});

Deno.test("/case keeps what the file holds, and writes no secret", async () => {
  const before =
    "# Ours.\r\ncases:\r\n  - name: old # Keep.\r\n    inputs: Zip 02134\r\n    evaluators: [ Equals: 02134 ]\r\nname: ours";
  using space = workspace({ ...SKILL, "evals/chats.yaml": before });
  const key = `ghp_${"a1B2c3".repeat(6)}`;
  await chat(space, `Hi, I am ${key}\n/case hello\n/clear\n/tides Oslo\n/case named\n`, ["Hello.", "Noon."]);
  assert.ok(
    saved(space).startsWith(before.replace("name: ours", "")) && saved(space).endsWith("\r\nname: ours"),
  );
  assert.deepEqual(parse(saved(space)).cases.slice(1), [
    { name: "hello", inputs: "Hi, I am REDACTED", evaluators: ["NoSkillLoaded"] },
    { name: "named", inputs: "Use the skill tides.\n\nOslo", evaluators: [{ SkillWasLoaded: "tides" }] },
  ]);
});

Deno.test("/case writes nothing that an eval would refuse", async () => {
  using space = workspace(SKILL);
  const { stderr } = await chat(space, "/case a\n/calculator 1+1\n/case a\n", ["2"]);
  assert.match(stderr, /Nothing has been said[^]*calculator is not one of this project's skills/);
  assert.equal(existsSync(space.path("evals")), false);
  for (
    const [text, cause] of [
      ["cases:\n  - { name: a, inputs: Hi }\n", /Duplicate case name "a"/],
      ["cases: [", /needs a list of "cases"/],
      ["cases:\n  - inputs: Hi\nenv: [", /not valid YAML/],
    ]
  ) {
    space.write({ "evals/chats.yaml": text });
    assert.match((await chat(space, "Hi\n/case a\n", ["Hello."])).stderr, cause);
    assert.equal(saved(space), text);
  }
});
