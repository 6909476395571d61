import assert from "node:assert/strict";
import { skillFiles, toolboxIn } from "../../tests/support/toolbox.js";
import { namesPath } from "./offer.ts";

const READING = ["read_file", "list_files"];
const minimal = { minimal: true };

Deno.test("reading is offered by default, but to a small model only when the prompt names a path", async () => {
  await using kit = toolboxIn();
  kit.toolbox.notePrompt("What is 1.5 / 3, e.g. in percent?");
  assert.deepEqual([kit.offered(), kit.offered(minimal)], [READING, []]);
  kit.toolbox.notePrompt("Compare sales.csv with https://example.test");
  assert.deepEqual(kit.offered(minimal), [...READING, "http_get"]);
  assert.deepEqual(kit.offered(), [...READING, "http_get", "http_post"]);
});

Deno.test("namesPath tells paths from prose", () => {
  for (
    const text of [
      "open ./x",
      "see src/",
      "src/main",
      "C:\\data\\x",
      "~/notes",
      "résumé.pdf",
      "list my files",
    ]
  ) {
    assert.ok(namesPath(text), text);
  }
  for (
    const text of ["It is 3.5 at 5 p.m. today", "yes and/or no", "60 km/h", "Read https://a.test/b.html"]
  ) {
    assert.ok(!namesPath(text), text);
  }
});

Deno.test("a skill brings the tools that its files and its front matter call for", async () => {
  await using kit = toolboxIn({
    ...skillFiles("plain"),
    "skills/plain/LICENSE.txt": "",
    ...skillFiles("scripted"),
    "skills/scripted/scripts/a.py": "",
    ...skillFiles("writer", { keys: "tools: write_file\n" }),
  }, { answers: [] });
  for (
    const [skill, small, large] of [
      ["plain", [], [...READING, "write_file", "run_command"]],
      ["writer", ["write_file"], [...READING, "write_file"]],
      ["scripted", ["read_skill_file", "run_skill_script"]],
    ]
  ) {
    await kit.load(skill);
    assert.deepEqual(kit.offered(minimal), small);
    if (large) assert.deepEqual(kit.offered(), large);
    kit.toolbox.deactivate(skill);
  }
  assert.deepEqual(kit.offered(), READING);
});

Deno.test("a skill's tool cannot take the name of another tool", async () => {
  await using kit = toolboxIn({
    ...skillFiles("my-skill", { tools: { read_file: "() => 1" } }),
    "a.txt": "real",
  });
  assert.match((await kit.load("my-skill")).join(), /is called my_skill_read_file/);
  assert.deepEqual(kit.offered(minimal), ["my_skill_read_file"]);
  assert.equal(await kit.result("my_skill_read_file"), "1");
  assert.equal(await kit.result("read_file", { path: "a.txt" }), "real");
});
