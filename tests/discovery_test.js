import assert from "node:assert/strict";
import { skillText, workspace } from "./support/cli.js";

const skill = (folder, name, keys) => ({
  [`${folder}/${name}/SKILL.md`]: skillText(
    name,
    `Explains ${name}. Use when asked about ${name}.`,
    undefined,
    keys,
  ),
});

Deno.test("skills are found up to the repository's root, nearest first, and never above it", async () => {
  using space = workspace({
    ...skill(".agents/skills", "outside"),
    ...skill("repo/.agents/skills", "tides"),
    ...skill("repo/skills", "knots"),
    ...skill("repo/skills", "flags"),
    ...skill("repo/packages/.claude/skills", "knots"),
    ...skill("repo/packages/api/skills", "sibling"),
    ...skill("repo/packages/web/skills", "forms"),
  });
  const found = async () =>
    (await space.agent(["skills", "list", "--json"], { cwd: space.path("repo/packages/web") })).json()
      .filter(({ source }) => source === "project").map(({ path }) => path);
  assert.deepEqual(await found(), [space.path("repo/packages/web/skills/forms")]);
  space.write({ "repo/.git": "gitdir: elsewhere" });
  assert.deepEqual(
    await found(),
    ["skills/flags", "packages/web/skills/forms", "packages/.claude/skills/knots", ".agents/skills/tides"]
      .map((path) => space.path(`repo/${path}`)),
  );
});

Deno.test("a home folder that is a repository keeps its skills as the home's", async () => {
  using space = workspace({
    "../home/.git/HEAD": "",
    "../home/notes/a": "",
    ...skill("../home/.claude/skills", "tides"),
  });
  const listed = await space.agent(["skills", "list", "--json"], { cwd: `${space.home}/notes` });
  assert.equal(listed.json().find(({ name }) => name === "tides").source, "home");
});

Deno.test("validate and eval in a package cover only its skills, which may require the repository's", async () => {
  const dataset = (name) =>
    `cases:\n  - name: ${name}\n    inputs: Explain ${name}\n    evaluators:\n      - SkillsLoaded: [${name}]\n`;
  using space = workspace({
    ".git/HEAD": "",
    "skills/broken/SKILL.md": "No front matter.",
    ...skill("skills", "tides"),
    ...skill("skills", "knots"),
    "skills/tides/evals/tides.yaml": dataset("tides"),
    ...skill("web/skills", "forms", "metadata:\n  requires_skills: tides\n"),
    "web/skills/forms/evals/forms.yaml": dataset("forms"),
  });
  const agent = (...args) => space.agent(args, { cwd: space.path("web") });
  const validated = await agent("validate");
  assert.equal(validated.code, 0, validated.stdout);
  assert.match(validated.stdout, /\b1 skill\b/);
  const evaluated = await agent("eval", "--select", "router", "--format", "json");
  assert.equal(evaluated.code, 0, evaluated.stderr);
  assert.deepEqual(evaluated.json().cases.map(({ name }) => name), ["forms"]);

  space.write({ "web/evals/knots.yaml": dataset("knots") });
  assert.match((await agent("validate")).stdout, /Unknown skill "knots"/);
  assert.match((await agent("eval", "--select", "router")).stderr, /Unknown skill "knots"/);
});

Deno.test("a flood of shadowed or broken skills is one line each, and --debug lists them", async () => {
  const files = Array.from({ length: 100 }, (_, index) => ({
    ...skill(".agents/skills", `s${index}`),
    ...skill(".claude/skills", `s${index}`),
    [`skills/b${index}/SKILL.md`]: "No front matter.",
  }));
  using space = workspace(Object.assign({}, ...files));
  assert.match(
    (await space.agent(["skills", "list"])).stderr,
    /^warning: 100 skills could not be loaded.*--debug.*\nwarning: 100 skills are shadowed.*--debug.*\n$/,
  );
  assert.equal(
    (await space.agent(["skills", "list", "--debug"])).stderr.match(/was not loaded/g).length,
    200,
  );
});
