import assert from "node:assert/strict";
import { skillFiles, toolboxIn } from "../../tests/support/toolbox.js";
import { namesPath } from "./offer.ts";
import { prefixOf } from "./policy/approvals.ts";

const READING = ["read_file", "list_files"];
const SEARCHING = [...READING, "search_files"];
const minimal = { minimal: true };

Deno.test("reading is offered by default, but to a small model only when the prompt names a path", async () => {
  await using kit = toolboxIn();
  kit.toolbox.notePrompt("What is 1.5 / 3, e.g. in percent?");
  assert.deepEqual([kit.offered(), kit.offered(minimal)], [SEARCHING, []]);
  kit.toolbox.notePrompt("Compare sales.csv with https://example.test");
  assert.deepEqual(kit.offered(minimal), [...READING, "http_get"]);
  assert.deepEqual(kit.offered(), [...READING, "http_get", "http_post", "search_files"]);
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
      ["plain", [], [...READING, "write_file", "run_command", "search_files", "edit_file"]],
      ["writer", ["write_file"], [...READING, "write_file", "search_files"]],
      ["scripted", ["read_skill_file", "run_skill_script"]],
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

Deno.test("a small model gets a further tool only from a skill that calls for it", async () => {
  const askUser = () => Promise.resolve("");
  for (
    const [skill, added] of [
      [{ body: "Write a haiku about the file.\n" }, []],
      [{ body: "Edit the text.\n", tools: { own: "() => 1" } }, []],
      [{ body: "Fix the bug with a small change.\n" }, ["edit_file"]],
      [{ body: "Use the Edit tool.\n" }, ["edit_file"]],
      [{ keys: "allowed-tools: Bash(git add:*) Grep\n" }, ["run_command", "search_files"]],
      [{ body: "Search the codebase for callers.\n" }, ["search_files"]],
      [{ body: "```bash\nnpm test\n```\n" }, ["run_command"]],
      [{ body: "Call AskUserQuestion first.\n" }, ["ask_user"]],
    ]
  ) {
    await using kit = toolboxIn(skillFiles("s", skill), { grants: { sandbox: true }, askUser });
    kit.toolbox.notePrompt("See a.py");
    await kit.load("s");
    const tools = kit.toolbox.offered(minimal).filter(({ name }) => name !== "own");
    assert.deepEqual(
      tools.map(({ name }) => name),
      [...READING, "write_file", ...added],
      JSON.stringify(skill),
    );
    assert.deepEqual(tools.slice(0, 2).map(({ parameters }) => Object.keys(parameters.properties)), [
      ["path", "offset"],
      ["path", "offset"],
    ]);
  }
});

Deno.test("a chat offers a large model writing and commands with no skill, and a small one nothing", async () => {
  await using kit = toolboxIn({}, { answers: [], readyToAct: true, askUser: () => Promise.resolve("") });
  assert.deepEqual(kit.offered(), [
    ...READING,
    "write_file",
    "run_command",
    "search_files",
    "edit_file",
    "ask_user",
  ]);
  assert.deepEqual(kit.offered(minimal), []);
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
