import { Validator } from "@cfworker/json-schema";
import assert from "node:assert/strict";
import sarifSchema from "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json" with {
  type: "json",
};
import { PROJECT, skillText, workspace } from "./support/cli.js";

const skill = (name, keys = "", body = "Go.\n") => skillText(name, `Use for ${name} alone.`, body, keys);
const PROJECT_FILES = {
  "skills/hike/SKILL.md": skill("hike", "version: 1.10\n"),
  "skills/hike/notes.txt": "",
  "skills/swim/SKILL.md": skill("swim", "metadata:\n  requires_skills: hike, calculator\n"),
  "README.md": "",
};
const rulesOf = (result) => result.json().findings.map(({ rule, severity }) => `${severity} ${rule}`);

Deno.test("validate shows the line with a caret, and fails on a warning only under --strict", async () => {
  using space = workspace({ ...PROJECT_FILES, "../home/.claude/skills/bad/SKILL.md": "" });
  const { code, stdout } = await space.agent(["validate"]);
  assert.equal(code, 0);
  assert.match(
    stdout,
    /^skills\/hike\/SKILL.md:4:1: warning: .*\[extension-key\]\n {2}4 \| version: 1.10\n {4}\| \^\n {4}hint: /,
  );
  assert.match(stdout, /Checked 2 skills: 1 warning.\nTokens.*level 3.*\n--fix can fix 1 problem/);
  assert.equal((await space.agent(["validate", "--strict"])).code, 1);
});

Deno.test("validate takes files within skills, and finds what they require among siblings and bundled skills", async () => {
  using space = workspace(PROJECT_FILES);
  const alone = await space.agent(["validate", "project/skills/swim", "--format", "json"], {
    cwd: space.root,
  });
  assert.deepEqual([alone.json().skills, rulesOf(alone)], [1, []]);
  const files = await space.agent([
    "validate",
    "skills/hike/notes.txt",
    "skills/hike/SKILL.md",
    "README.md",
    "--format",
    "json",
  ]);
  assert.deepEqual([files.json().skills, rulesOf(files)], [1, ["warning extension-key"]]);
  const custom = await space.agent(["validate", "--format", "json", "--quiet"], {
    env: { SKILLS_DIR: "skills" },
  });
  assert.deepEqual([custom.code, rulesOf(custom)], [1, ["error missing-dependency"]]);
});

Deno.test("validate exits with 2 when there is nothing to check or the usage is wrong", async () => {
  using space = workspace({ "README.md": "" });
  for (
    const [args, message] of [[[], /No skills found/], [["gone"], /does not exist/], [[
      "--explain",
      "brokn-link",
    ], /"broken-link"/]]
  ) {
    const { code, stderr } = await space.agent(["validate", ...args]);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
});

Deno.test("a project whose only skill is misnamed is told which file it is", async () => {
  using space = workspace({ "skills/hike/SKILL.md.txt": skill("hike") });
  const { code, stderr } = await space.agent(["validate"]);
  assert.equal(code, 2);
  assert.match(stderr, /rename or move skills\/hike\/SKILL.md.txt/);
});

Deno.test("validate checks the project's datasets, and runs tools.ts only with --tools", async () => {
  using space = workspace({
    "skills/hike/SKILL.md": skill("hike"),
    "skills/hike/tools.ts": "throw new Error('ran');",
    "evals/trips.yaml": "cases:\n  - inputs: Hi\n    evaluators: [SkillWasLoded: hike]\n",
  });
  assert.deepEqual(rulesOf(await space.agent(["validate", "--format", "json"])), ["error dataset"]);
  assert.deepEqual(rulesOf(await space.agent(["validate", "skills", "--tools", "--format", "json"])), [
    "error tool-load",
  ]);
});

Deno.test("validate --fix fixes in place and reports what remains", async () => {
  using space = workspace({
    "skills/hike/SKILL.md": `\ufeff${skill("hike", "version: 1.10\nowner: Kim\n")}`,
  });
  const first = await space.agent(["validate", "--fix", "--format", "json"]);
  assert.match(first.stderr, /Fixed 2 problems in skills\/hike\/SKILL.md/);
  assert.deepEqual(rulesOf(first), ["warning unknown-key"]);
  const expected = skill("hike", 'owner: Kim\nmetadata:\n  version: "1.10"\n');
  assert.deepEqual(Deno.readFileSync(space.path("skills/hike/SKILL.md")), new TextEncoder().encode(expected));
  assert.equal((await space.agent(["validate", "--fix"])).stderr, "");
});

Deno.test("a project can regrade rules and ignore paths, and a flag wins", async () => {
  using space = workspace({
    "skills/hike/SKILL.md": skill("hike", "version: 1.10\nowner: Kim\ncontext: fork\n"),
    "skills/old/SKILL.md": skill("old", "owner: Kim\n"),
    "skills/vendor/bad/SKILL.md": "",
    "agent-validate.yaml":
      "rules:\n  extension-key: off\n  unknown-key: error\n  runtime-key: off\nignore: [vendor/]\n" +
      "overrides:\n  - files: [skills/old]\n    rules: { unknown-key: note }\n",
  });
  const args = ["validate", ".", "--fix", "--format", "json", "--rule", "runtime-key=note"];
  const result = await space.agent(args, { cwd: space.path("skills") });
  assert.deepEqual([result.code, result.stderr], [1, ""]);
  assert.deepEqual(rulesOf(result), ["error unknown-key", "note runtime-key", "note unknown-key"]);
  for (
    const [text, message] of [["rules: { unkown-key: off }", /Did you mean "unknown-key"/], [
      "version: 2",
      /Update/,
    ]]
  ) {
    space.write({ "agent-validate.yaml": text });
    const { code, stderr } = await space.agent(["validate"]);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
});

Deno.test("every format keeps a skill's text as text, and no format shows a credential", async () => {
  const secret = "q7Lm2Xc9Rt4V".repeat(3);
  using space = workspace({
    "skills/a, <b>/SKILL.md": skill("hike", `"x\\n::error::\\e[2J&": 1\nghp_${secret}: 1\n`),
    "skills/swim/SKILL.md": skill("swim"),
  });
  const formats = ["text", "json", "github", "sarif", "junit"];
  const results = await Array.fromAsync(formats, (format) => space.agent(["validate", "--format", format]));
  for (const { code, stdout } of results) {
    assert.equal(code, 1);
    assert.ok(
      !stdout.includes(secret.slice(0, 12)) && !stdout.includes("\x1b") && !/^::error::/m.test(stdout),
    );
  }
  const [, json, github, sarif, junit] = results;
  assert.deepEqual(Object.keys(json.json().findings[0]).slice(0, 7).sort(), [
    "column",
    "file",
    "hint",
    "line",
    "message",
    "rule",
    "severity",
  ]);
  assert.match(github.stdout, /^::warning file=skills\/a%2C <b>\/SKILL.md,line=2,col=7,title=name-folder::/);
  assert.match(
    junit.stdout,
    /tests="2" failures="1"[^]*name="skills\/a, &lt;b&gt;"[^>]*>\s*<failure [^>]*type="credential"/,
  );

  const validator = new Validator(structuredClone(sarifSchema), "7");
  const log = sarif.json();
  assert.deepEqual(validator.validate(log).errors, []);
  assert.equal(log.runs[0].results.length, json.json().findings.length);
  log.runs[0].results[0].level = "fatal";
  assert.equal(validator.validate(log).valid, false);
});

Deno.test("SARIF gives a finding's range and its fix", async () => {
  using space = workspace({ "skills/hike/SKILL.md": skill("hike", "license: 3\n") });
  const log = (await space.agent(["validate", "--format", "sarif"])).json();
  assert.deepEqual(new Validator(structuredClone(sarifSchema), "7").validate(log).errors, []);
  const [{ locations, fixes }] = log.runs[0].results;
  const line = { startLine: 4, endLine: 4, endColumn: 11 };
  assert.deepEqual(locations[0].physicalLocation.region, { ...line, startColumn: 1 });
  assert.deepEqual(fixes[0].artifactChanges[0].replacements, [
    { deletedRegion: { ...line, startColumn: 10 }, insertedContent: { text: '"3"' } },
  ]);
});

Deno.test("the bundled skills and datasets pass --strict --tools", async () => {
  using space = workspace();
  const { code, stdout } = await space.agent(["validate", "--strict", "--tools"], { cwd: PROJECT });
  assert.equal(code, 0, stdout);
});

const MANY_NAMES = ["s0", "s1", "s2"];
const manySkills = (keys = "") =>
  Object.fromEntries(MANY_NAMES.flatMap((name) => [
    [`skills/${name}/SKILL.md`, skill(name, keys, `See [it](${name}.md).\n`)],
    [`skills/${name}/run.sh`, "a\u202e"],
  ]));

Deno.test("a skill is checked only after --fix has moved its lines, and ignored ones are passed over", async () => {
  using space = workspace({
    ...manySkills("version: one\n"),
    "agent-validate.yaml": "ignore: [skills/s0]\n",
  });
  const fixing = (await space.agent(["validate", "--fix", "--format", "json"])).json();
  assert.equal(fixing.findings.length, (MANY_NAMES.length - 1) * 2);
  assert.deepEqual((await space.agent(["validate", "--format", "json"])).json(), fixing);
});

Deno.test(
  "a SKILL.md that is a pipe is reported, not waited on",
  { ignore: Deno.build.os === "windows" },
  async () => {
    using space = workspace({ "skills/hike/notes.txt": "" });
    await new Deno.Command("mkfifo", { args: [space.path("skills/hike/SKILL.md")] }).output();
    const { code, stdout } = await space.agent(["validate"]);
    assert.equal(code, 1);
    assert.match(stdout, /not a file.*\[unreadable\]/);
  },
);

Deno.test("LF, CRLF and CR files give one report, and --fix keeps their line ends", async () => {
  const text = skill(
    "hike",
    "version: 1.10\ntags:\n  - maps\n",
    "# Hike\n\nSee [it](gone.md).\na\u200b\nb\u200b\n",
  );
  const results = [];
  for (const lineEnd of ["\n", "\r\n", "\r"]) {
    using space = workspace({ "skills/hike/SKILL.md": text.replaceAll("\n", lineEnd) });
    const { stdout } = await space.agent(["validate"]);
    await space.agent(["validate", "--fix"]);
    results.push({ stdout, lines: space.read("skills/hike/SKILL.md").split(lineEnd) });
  }
  assert.match(results[0].stdout, /SKILL.md:11:10: .*broken-link[^]*: 5 warnings/);
  assert.deepEqual(results[0].lines.slice(3, 6), ["metadata:", '  version: "1.10"', '  tags: "maps"']);
  assert.deepEqual(results.slice(1), [results[0], results[0]]);
});

Deno.test("--fix leaves stray lines alone, and keeps a boolean that lacks its space a boolean", async () => {
  const files = {
    "skills/merge/SKILL.md": skill(
      "merge",
      "<<<<<<< HEAD\nlicense: MIT\n=======\ncompatibility: node\n>>>>>>> main\n",
    ),
    "skills/colon/SKILL.md": skill("colon", "disable-model-invocation true\n"),
  };
  using space = workspace({ ...files, "skills/gap/SKILL.md": skill("gap", "user-invocable:false\n") });
  assert.equal((await space.agent(["validate", "--fix"])).code, 1);
  for (const [path, text] of Object.entries(files)) assert.equal(space.read(path), text);
  assert.equal(space.read("skills/gap/SKILL.md"), skill("gap", "user-invocable: false\n"));
});

Deno.test("a token that is glued to a word is masked in the source line all the same", async () => {
  const secret = "q7Lm2Xc9Rt4V".repeat(3);
  using space = workspace({
    "skills/hike/SKILL.md": skill("hike", "", `[a](gone.md) keygh${"p_"}${secret}\n`),
  });
  const { stdout } = await space.agent(["validate"]);
  assert.match(stdout, /keyghp_\*{36}/);
});

Deno.test("a project whose skills are all ignored does not pass, but an ignored path does", async () => {
  using space = workspace({ ...PROJECT_FILES, "agent-validate.yaml": "version: 1\nignore: [skills/]\n" });
  const { code, stderr } = await space.agent(["validate"]);
  assert.equal(code, 2);
  assert.match(stderr, /Every skill is ignored/);
  assert.equal((await space.agent(["validate", "skills/hike"])).code, 0);
});

Deno.test("--target checks a runtime's own folder, and several give a table", async () => {
  using space = workspace({
    ".gemini/skills/hike/SKILL.md": skillText("hike", "Use when lost.", "Go.\n", "context: frok\n"),
    ".claude/skills": { link: "../.gemini/skills" },
    ".pi/skills/swim/SKILL.md": skillText("swim", "Use for water."),
  });
  const pi = await space.agent(["validate", "--target", "pi", "--format", "json"]);
  assert.deepEqual([pi.code, pi.json().portability], [0, [
    { file: ".claude/skills/hike/SKILL.md", differences: { pi: ["not found", "ignores context"] } },
    { file: ".pi/skills/swim/SKILL.md", differences: { pi: [] } },
  ]]);
  const all = await space.agent(["validate", "--target", "all"]);
  assert.equal(all.code, 1);
  assert.match(all.stdout, /Skill +│ claude +│ codex +│ gemini +│ opencode +│ pi +│ claude-api/);
  assert.match(all.stdout, /hike +│ bad context +│ not found .*│ refused/);
  const wrong = await space.agent(["validate", "--target", "cursor"]);
  assert.deepEqual([wrong.code, /Choose from claude, /.test(wrong.stderr)], [2, true]);
});
