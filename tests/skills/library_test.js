import assert from "node:assert/strict";
import { join } from "node:path";
import { inspectSkillTools } from "../../src/tools/skill_tools.ts";
import { PROJECT, workspace } from "../support/cli.js";
import { scriptedProvider } from "../support/scripted_provider.js";
import { bundled } from "./harness.js";

Deno.test("all sixteen bundled skills and their tools are strictly valid", async () => {
  using space = workspace();
  const result = await space.agent([
    "validate",
    "--strict",
    "--tools",
    "--format",
    "json",
    join(PROJECT, "skills"),
  ]);
  assert.deepEqual([result.code, result.json().skills], [0, 16], result.stdout);
});

Deno.test("skill_loading passes with no model, and loads each skill at least twice", async () => {
  using space = workspace();
  const result = await space.agent(["eval", "--dataset", "skill_loading", "--format", "json"]);
  const { cases } = result.json();
  assert.deepEqual(cases.filter(({ status }) => status !== "pass").map(({ name }) => name), []);
  for (const { name } of bundled.skills) {
    assert.ok(cases.filter((each) => each.skills_loaded.includes(name)).length >= 2, name);
  }
});

Deno.test("docs/library.md names every bundled skill, host and key", () => {
  const page = Deno.readTextFileSync(join(PROJECT, "docs", "library.md"));
  const names = bundled.skills.flatMap(({ name, hosts, env }) => [name, ...hosts, ...env]);
  assert.deepEqual(names.filter((name) => !page.includes(`\`${name}\``)), []);
});

Deno.test("every bundled tool is readOnly but those that save a file", async () => {
  const writers = [];
  for (const skill of bundled.skills) {
    writers.push(
      ...(await inspectSkillTools(skill)).filter(({ readOnly }) => !readOnly).map(({ name }) => name),
    );
  }
  assert.deepEqual(writers.sort(), ["create_chart", "generate_code"]);
});

Deno.test("a provider is not told that a tool is readOnly", async () => {
  using space = workspace();
  await using provider = scriptedProvider(["Four."]);
  await space.agent(["run", "--skill", "calculator", "2 + 2"], { env: provider.env });
  const sent = JSON.stringify(provider.requests);
  assert.match(sent, /"name":"calculate"/);
  assert.doesNotMatch(sent, /readOnly/);
});

Deno.test("with code-generator loaded, even a small model can read and edit the project", async () => {
  using space = workspace();
  await using provider = scriptedProvider(() => "Done.", { ollama: { tiny: { parameters: 1.5e9 } } });
  await space.agent(["run", "--skill", "code-generator", "--allow", "write", "Add a verbose flag"], {
    env: provider.env,
  });
  // The skill's text names the tools too, so only the schema shows that they are offered.
  const offered = JSON.stringify(provider.requests[0].format);
  for (const tool of ["search_files", "read_file", "edit_file"]) {
    assert.ok(offered.includes(`"${tool}"`), `${tool} is not in ${offered}`);
  }
});
