import assert from "node:assert/strict";
import { join } from "node:path";
import { PROJECT, workspace } from "../support/cli.js";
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
