// Checks every link and sample of the manual. A page's samples run in order, in a copy of docs/example.
//
//   console   Each `$` line is run, and must print the lines under it. `…` stands for any text, and
//             `# exits N` gives an exit code other than 0.
//   sh        It is not run, but its `agent` commands and `deno task`s must be ones that exist.
//   a file    The paragraph before it ends with "`path`:". It is saved there, and must be valid.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { createProgram } from "../src/cli/program.ts";
import { EVALUATORS } from "../src/eval/evaluators/all.ts";
import { readMcpConfig } from "../src/mod.ts";
import { PROJECT } from "./support/cli.js";
import { gitWorkspace } from "./support/git_workspace.js";
import { runWorkflow } from "./support/github_runner.js";
import { commandsOf, PAGES, readPage } from "./support/manual.js";
import { manualModel } from "./support/manual_model.js";

const TASKS = Object.keys(JSON.parse(Deno.readTextFileSync(join(PROJECT, "deno.json"))).tasks);
const [WRITING, GATING] = ["write-a-skill", "gate"].map((name) => `docs/guides/${name}.md`);
/** module_test.js and ci_recipes_test.js run these samples. */
const hasOwnTest = (path, { language }) =>
  path === "docs/module.md" || (path === "docs/ci.md" && language === "yaml");

const pages = new Map(PAGES.map((path) => [path, readPage(path)]));
const firstDraft = pages.get(WRITING).samples.find(({ file }) => file);

Deno.test("every link in the manual leads to a file or a heading, and every page is linked", () => {
  const linked = new Set(["README.md"]);
  for (const [path, { links }] of pages) {
    for (const link of links.filter((link) => !link.startsWith("https://"))) {
      const [file, anchor] = link.split("#");
      const target = file ? join(dirname(path), file).replaceAll("\\", "/") : path;
      assert.ok(existsSync(join(PROJECT, target)), `${path}: ${link}`);
      if (anchor) assert.ok(pages.get(target).anchors.includes(anchor), `${path}: ${link}`);
      if (path === "README.md") linked.add(target);
    }
  }
  assert.deepEqual(PAGES.filter((path) => !linked.has(path)), []);
});

/** With nothing on the PATH, bash starts no program, and only reports the words of each command. */
function wordsOf(script, cwd) {
  const report =
    `exec 3>&1; PATH=/nowhere; command_not_found_handle() { printf '%s\\n' "$(printf '%s\\t' "$@")" >&3; }`;
  const { status, stdout, stderr } = spawnSync("bash", ["-c", `${report}\n${script}`], {
    cwd,
    encoding: "utf8",
  });
  assert.equal(status, 0, stderr);
  return stdout.trimEnd().split("\n").map((line) => line.trimEnd().split("\t"));
}

async function checkUsage(words) {
  if (words[0] === "npx") words = words.slice(2);
  if (words[0] === "deno" && words[1] === "task") {
    assert.ok(TASKS.includes(words[2]), words.join(" "));
    words = words.slice(2);
  }
  if (words[0] !== "agent") return;
  const disarm = (command) =>
    command.commands.length > 0 ? command.commands.forEach(disarm) : command.action(() => {});
  const program = createProgram();
  disarm(program);
  await program.parseAsync(words.slice(1), { from: "user" });
}

async function checkFile(space, file) {
  if (file.endsWith(".json") && space.read(file).includes("mcpServers")) {
    return assert.notDeepEqual(readMcpConfig([file], { SEARCH_KEY: "key" }, space.folder).servers, {});
  }
  if (file.endsWith(".jsonl")) {
    const args = [
      "run",
      "-A",
      join(PROJECT, "scripts/bench/router.ts"),
      space.path("skills"),
      space.path(file),
    ];
    const { status, stderr } = spawnSync(Deno.execPath(), args, { cwd: PROJECT, encoding: "utf8" });
    return assert.equal(status, 0, stderr);
  }
  const { code, stdout, stderr } = await space.agent(["validate"]);
  assert.equal(code, 0, stdout + stderr);
}

async function checkSession(space, sample, env) {
  for (const { command, shown, code } of commandsOf(sample)) {
    const result = await space.bash(command, { env });
    assert.equal(result.code, code, `${command}\n${result.log}`);
    const printed = result.log.split("\n").map((line) => line.trimEnd());
    for (const line of shown) {
      const pattern = new RegExp(`^${line.split("…").map(RegExp.escape).join(".*")}$`);
      assert.ok(
        printed.some((each) => pattern.test(each)),
        `${command} did not print: ${line}\n${result.log}`,
      );
    }
  }
}

Deno.test("the example is what the guide writes, and its recording passes the guide's workflow", async () => {
  using space = gitWorkspace({});
  cpSync(join(PROJECT, "docs", "example"), space.folder, { recursive: true });
  space.commit();
  const written = new Map(pages.get(WRITING).samples.map(({ file, code }) => [file, code]));
  for (const [file, code] of written) if (file) assert.equal(space.read(file), code);

  const [workflow, edit] = pages.get(GATING).samples.filter(({ file }) => file);
  const { skills: [green] } = await runWorkflow(space, workflow.code);
  assert.deepEqual([green.code, /3 passed/.test(green.summary)], [0, true], green.log);
  const base = space.git("rev-parse", "HEAD").trim();
  space.write({ [edit.file]: edit.code });
  space.commit();
  assert.equal((await runWorkflow(space, workflow.code, { base })).skills[0].code, 3);
});

Deno.test("the page of evaluators has every one", () => {
  const { text } = pages.get("docs/evaluators.md");
  assert.deepEqual([...EVALUATORS.keys()].filter((name) => !text.includes(`| \`${name}\``)), []);
});

for (const [path, { text, samples }] of pages) {
  // `deno task docs --check` holds a generated page to the code.
  if (samples.length === 0 || text.includes("generates this page from the code")) continue;
  Deno.test({ name: `the samples of ${path} are right`, ignore: Deno.build.os === "windows" }, async () => {
    using space = gitWorkspace({});
    if (path !== WRITING) cpSync(join(PROJECT, "docs", "example"), space.folder, { recursive: true });
    if (path === "README.md") space.write({ [firstDraft.file]: firstDraft.code });
    await using model = manualModel();
    for (const sample of samples.filter((sample) => !hasOwnTest(path, sample))) {
      const { language, code, file } = sample;
      if (file) {
        space.write({ [file]: code });
        await checkFile(space, file);
      } else if (language === "console") await checkSession(space, code, model.env);
      else if (language === "sh") {
        for (const words of wordsOf(code, space.folder)) await checkUsage(words);
      } else assert.fail(`Nothing checks this sample:\n${code}`);
    }
  });
}
