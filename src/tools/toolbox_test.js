import assert from "node:assert/strict";
import { skillFiles, toolboxIn } from "../../tests/support/toolbox.js";
import { namedPaths } from "./named_paths.ts";
import { prefixOf } from "./policy/approvals.ts";

const READING = ["read_file", "list_files"];
const SEARCHING = [...READING, "search_files"];
const minimal = { minimal: true };

Deno.test("reading is offered by default, but to a small model whose skill has tools only when the prompt names a path", async () => {
  await using kit = toolboxIn(skillFiles("s", { keys: "tools: read_file\n" }));
  assert.deepEqual(kit.offered(minimal), SEARCHING);
  await kit.load("s");
  kit.toolbox.notePrompt("What is 1.5 / 3, e.g. in percent?");
  assert.deepEqual([kit.offered(), kit.offered(minimal)], [SEARCHING, []]);
  kit.toolbox.notePrompt("Compare sales.csv with https://example.test");
  assert.deepEqual(kit.offered(minimal), [...READING, "http_get"]);
  assert.deepEqual(kit.offered(), [...READING, "http_get", "http_post", "search_files"]);
});

Deno.test("paths are told from prose by their form, or because they exist", async () => {
  await using kit = toolboxIn({ Makefile: "", "Notizen/a": "" });
  assert.deepEqual(kit.toolbox.pathsIn("Was steht im Makefile, in Notizen und in neu.md?"), [
    { path: "Makefile", isFile: true },
    { path: "Notizen", isFile: false },
    { path: "neu.md", isFile: false },
  ]);
  const namesPath = (text) => namedPaths(text, "/nowhere").length > 0;
  for (
    const text of [
      "open ./x",
      "see src/",
      "src/main",
      "C:\\data\\x",
      "~/notes",
      "résumé.pdf",
      "a.py",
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
      ["plain", [...SEARCHING, "edit_file"], [
        ...READING,
        "write_file",
        "run_command",
        "search_files",
        "edit_file",
      ]],
      ["writer", ["write_file"], [...READING, "write_file", "search_files"]],
      ["scripted", ["read_skill_file", ...READING, "run_skill_script", "search_files", "edit_file"]],
    ]
  ) {
    await kit.load(skill);
    assert.deepEqual(kit.offered(minimal), small);
    if (large) assert.deepEqual(kit.offered(), large);
    kit.toolbox.deactivate(skill);
  }
  assert.deepEqual(kit.offered(), SEARCHING);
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

Deno.test("a skill's own search_files keeps its name, in place of ours", async () => {
  await using kit = toolboxIn(skillFiles("finder", { tools: { search_files: '() => "its own"' } }));
  assert.deepEqual(await kit.load("finder"), []);
  assert.deepEqual(kit.offered(), SEARCHING);
  assert.equal(await kit.result("search_files"), "its own");
});

Deno.test("a small model gets a further tool only from a general skill, or one that calls for it", async () => {
  const [open, tools] = [["run_command", "search_files", "edit_file"], { own: "() => 1" }];
  const askUser = () => Promise.resolve("");
  for (
    const [skill, added] of [
      [{ body: "Write a haiku about the file.\n" }, open],
      [{ body: "Edit the text.\n", tools }, []],
      [{ body: "Use `Edit`.\n", tools }, ["edit_file"]],
      [{ keys: "allowed-tools: Bash(git add:*) Grep\n", tools }, ["run_command", "search_files"]],
      [{ body: "Call AskUserQuestion first.\n", tools }, ["ask_user"]],
    ]
  ) {
    await using kit = toolboxIn(skillFiles("s", skill), { grants: { sandbox: true }, askUser });
    kit.toolbox.notePrompt("See a.py");
    await kit.load("s");
    const offered = kit.toolbox.offered(minimal).filter(({ name }) => name !== "own");
    assert.deepEqual(
      offered.map(({ name }) => name),
      [...READING, "write_file", ...added],
      JSON.stringify(skill),
    );
    assert.deepEqual(offered.slice(0, 2).map(({ parameters }) => Object.keys(parameters.properties)), [
      ["path", "offset"],
      ["path", "offset"],
    ]);
  }
});

Deno.test("a chat offers a large model writing and commands with no skill, and a small one only reading and editing", async () => {
  await using kit = toolboxIn({}, { answers: [], readyToAct: true, askUser: () => Promise.resolve("") });
  assert.deepEqual(kit.offered(), [
    ...READING,
    "write_file",
    "run_command",
    "search_files",
    "edit_file",
    "ask_user",
  ]);
  assert.deepEqual(kit.offered(minimal), [...SEARCHING, "edit_file"]);
});

Deno.test("a prefix allows one program's command with other arguments, and nothing chained to it", async () => {
  await using kit = toolboxIn({}, { answers: ["prefix"] });
  await kit.result("run_command", { command: "echo hello one" });
  assert.equal(await kit.result("run_command", { command: "echo hello two" }), "hello two");
  const others = [
    "echo hello; touch a",
    "echo hello $(touch a)",
    "echo hello > a",
    "echo hello\ntouch a",
    "echo hellos",
  ];
  for (const command of others) await kit.failure("run_command", { command });
  assert.equal(kit.asked.length, others.length + 1);
  const prefixes = {
    "npm test -- -u": "npm test",
    "npm run build": "npm run build",
    "python3 -m pytest -q": "python3 -m pytest",
    "ls -la": "ls",
    "git -c core.pager=x log": undefined,
    "python3 -c pass": undefined,
    "bash run.sh": undefined,
    "A=1 ls": undefined,
    "sudo ls": undefined,
  };
  for (const [command, prefix] of Object.entries(prefixes)) assert.equal(prefixOf(command), prefix, command);
});

Deno.test("text never replaces a binary file", async () => {
  await using kit = toolboxIn({ "shop.db": "SQLite format 3\0" }, { grants: { write: true } });
  const write = kit.toolbox.find("write_file");
  const context = { signal: new AbortController().signal };
  await assert.rejects(write.run({ path: "shop.db", content: "shop.db" }, context), /not a text file/);
});
