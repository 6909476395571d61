import assert from "node:assert/strict";
import { skillText, workspace } from "./support/cli.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { isRunning, skillFiles, until } from "./support/toolbox.js";

const call = (
  tool,
  args = {},
  ...flags
) => ["skills", "call", "kit", tool, "--args", JSON.stringify(args), ...flags];

Deno.test("skills call prints a result, and its exit code tells a tool's error from wrong usage", async () => {
  const tools = { add: "({ a, b }) => a + b", fail: `() => { throw new Error("no \\x1b[31mluck"); }` };
  using space = workspace(skillFiles("kit", { tools }));
  for (
    const [args, code, output] of [
      [call("add", { a: 1, b: 2 }), 0, /^3\n$/],
      [call("read_skill_file", { file_path: "SKILL.md" }), 0, /name: kit/],
      [call("read_file", { offset: 9 }, "path=skills/kit/SKILL.md", "offset=4"), 0, /^name: kit/],
      [call("add", {}, "1+2"), 2, /as name=value/],
      [["skills", "call", "kit"], 2, /Its tools:\n {2}add\(/],
      [call("fail"), 1, /^error: no luck\n$/],
      [call("write_file", { path: "a", content: "" }), 1, /^[^\n]*--allow write.\n$/],
      [call("ad"), 2, /Did you mean "add"/],
      [call("read_file"), 2, /"path" is missing[^]*read_file\(\{path: string/],
      [call("add", [1]), 2, /--args takes a JSON object/],
    ]
  ) {
    const run = await space.agent(args);
    assert.equal(run.code, code, run.stderr);
    assert.match(code === 0 ? run.stdout : run.stderr, output);
  }
});

Deno.test("skills call sets up a model when the tool asks for one", async () => {
  using space = workspace(skillFiles("kit", { tools: { ask: `(_, ctx) => ctx.complete("Hi")` } }));
  await using provider = scriptedProvider(["Hello"]);
  assert.equal((await space.agent(call("ask"), { env: provider.env })).stdout, "Hello\n");
  assert.equal((await space.agent(call("ask"))).code, 2);
});

Deno.test("the sandbox holds in the program as it is shipped", async () => {
  const probe = `async ({ file }, ctx) => {
    const attempts = [() => import(file, { with: { type: "json" } }), () => Function("return 1")(), () => Deno.env];
    const results = await Promise.allSettled(attempts.map(async (attempt) => await attempt()));
    return [...results.map(({ status }) => status), ctx.env];
  }`;
  using space = workspace({
    ...skillFiles("kit", { tools: { probe }, keys: "env: LLM_API_KEY\n" }),
    "a.json": "1",
  });
  const run = await space.agent(call("probe", { file: space.path("a.json") }, "--trust"), {
    env: { LLM_API_KEY: "sk-1" },
  });
  assert.deepEqual(run.json(), ["rejected", "rejected", "rejected", {}]);
});

Deno.test("JavaScript and TypeScript scripts run with neither Node nor Deno on the PATH", async () => {
  using space = workspace({
    ...skillFiles("kit"),
    "skills/kit/scripts/lib.ts": "export const two: number = 2;",
    "skills/kit/scripts/a.ts": `#!/usr/bin/env -S deno run -A\nimport { two } from "./lib.ts";
      if (import.meta.main) setTimeout(() => console.log(two, Deno.args[0]), 10);`,
    "skills/kit/scripts/lib.js": "module.exports = 2;",
    "skills/kit/scripts/b.js": `#!/usr/bin/env node\nrequire("fs");
      if (require.main === module) console.log(require("./lib"), process.argv[2]);`,
    "skills/kit/scripts/c.mjs": `import { basename } from "path"; console.log(2, basename(process.argv[2]));`,
  });
  for (const script of ["a.ts", "b.js", "c.mjs"]) {
    const args = call("run_skill_script", { script, args: ["--help"] }, "--allow", "scripts");
    const run = await space.agent(args, { env: { PATH: "" } });
    assert.equal(run.stdout, "2 --help\n", run.stderr);
  }
});

Deno.test({
  name: "no child outlives an agent that is killed outright",
  ignore: Deno.build.os === "windows",
  async fn() {
    const spin = `async (_, ctx) => { await ctx.writeFile("started", ""); while (true); }`;
    for (const args of [call("spin"), call("run_command", { command: "touch started; exec sleep 60" })]) {
      using space = workspace(skillFiles("kit", { tools: { spin } }));
      const agent = space.spawn([...args, "--allow", "write,commands"]);
      await until(() => [...Deno.readDirSync(space.folder)].some(({ name }) => name === "started"));
      const { stdout } = new Deno.Command("pgrep", { args: ["-P", `${agent.pid}`] }).outputSync();
      const children = new TextDecoder().decode(stdout).match(/\d+/g);
      assert.ok(children.some(isRunning));
      agent.kill("SIGKILL");
      await Promise.all([agent.stdin.close(), agent.output()]);
      await until(() => !children.some(isRunning));
    }
  },
});

Deno.test("skills new makes a skill that validates, evaluates and runs", async () => {
  using space = workspace();
  const description = 'Fills in "PDF" forms: fields #1 to #9. Use when a form needs filling.';
  for (const args of [["pdf-forms", "--tools", "--description", description], ["null"], ["my-skill"]]) {
    assert.equal((await space.agent(["skills", "new", ...args])).code, 0);
  }
  const validated = await space.agent(["validate", "--strict", "--tools", "skills"]);
  assert.equal(validated.code, 0, validated.stdout);
  const evaluated = async () => (await space.agent(["eval", "--format", "json"])).json().summary;
  assert.deepEqual(await evaluated(), { passed: 0, failed: 0, errored: 0, skipped: 6 });
  const file = "skills/pdf-forms/evals/pdf-forms.yaml";
  const prompts = ["Fill in the fields of this PDF form", "Oslo", "Good morning"];
  space.write({ [file]: space.read(file).replace(/<fill in.*>/g, () => prompts.shift()) });
  assert.deepEqual(await evaluated(), { passed: 1, failed: 0, errored: 0, skipped: 5 });
  const counted = await space.agent([
    "skills",
    "call",
    "pdf-forms",
    "count_words",
    "--args",
    '{"text": "a b"}',
  ]);
  assert.deepEqual(counted.json(), { words: 2 });
});

Deno.test("skills new warns of a namesake, unless that is bundled", async () => {
  using space = workspace({ ".agents/skills/mine/SKILL.md": skillText("mine", "Use for mine.") });
  const { code, stderr } = await space.agent(["skills", "new", "mine"]);
  assert.equal(code, 0);
  assert.match(stderr, /warning: \.agents.*SKILL.md has this name too/);
  assert.doesNotMatch((await space.agent(["skills", "new", "weather"])).stderr, /warning/);
});

Deno.test("skills new refuses a bad name, and never overwrites", async () => {
  using space = workspace({ "skills/mine/SKILL.md": "my work" });
  for (const [name, cause] of [["mine", /already exists/], ["../My Skill", /Try "my-skill"/]]) {
    const { code, stderr } = await space.agent(["skills", "new", name]);
    assert.equal(code, 2);
    assert.match(stderr, cause);
  }
  assert.equal(space.read("skills/mine/SKILL.md"), "my work");
});
