// Runs the commands of docs/walkthrough.md, block by block.
import assert from "node:assert/strict";
import { join } from "node:path";
import { isWriter } from "./support/authoring.js";
import { PROJECT } from "./support/cli.js";
import { isJudge, load, promptOf } from "./support/eval_project.js";
import { gitWorkspace } from "./support/git_workspace.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const PAGE = Deno.readTextFileSync(join(PROJECT, "docs", "walkthrough.md"));
const TUNED = "Writes release notes from a list of changes. Use when asked what a version brings.";

/** It writes requests that differ, and loads `digest` only once its description says what it does. */
function model() {
  let count = 0;
  const request = (topic) => `${topic} for ${["a", "b", "c"].map((letter) => letter + ++count).join(" ")}`;
  function write(prompt) {
    if (prompt.includes('"description"')) return { description: TUNED };
    if (prompt.includes('"rubric"')) {
      return { request: request("Notes"), rubric: "The answer groups them.", key_terms: ["Upgrading"] };
    }
    const topic = prompt.includes("imperative subject") ? "Commit" : "Notes";
    return { requests: Array.from({ length: 6 }, () => request(topic)) };
  }
  return scriptedProvider((body) => {
    if (isWriter(body)) return JSON.stringify(write(promptOf(body)));
    if (isJudge(body)) return '{"reason": "It does.", "pass": true}';
    if (body.messages.at(-1).role === "tool") return "Upgrading: nothing to do.";
    if (promptOf(body).startsWith("Commit")) return load("commit-message");
    return body.messages[0].content.includes(TUNED) ? load("digest") : "I cannot say.";
  });
}

Deno.test({ name: "the walk-through does what it says", ignore: Deno.build.os === "windows" }, async () => {
  using space = gitWorkspace({});
  await using provider = model();
  let log = "";
  for (const [, block] of PAGE.matchAll(/^```sh\n([^]*?)^```/gm)) {
    const result = await space.bash(block, { env: provider.env });
    assert.equal(result.code, Number(/# exits (\d)/.exec(block)?.[1] ?? 0), block + result.log);
    log += result.log;
  }
  assert.match(log, /Wrote 36 triggers, 24 near misses and 1 task/);
  assert.match(space.read("report.html"), /trigger_36/);
  assert.match(log, /Better\. Saved in skills\/digest\/SKILL\.md/);
  assert.match(log, /leads to style\.md/);
  assert.match(log, /1 case to record again/i);
  assert.match(log, /Left out \(datasets\): evals\//);
});
