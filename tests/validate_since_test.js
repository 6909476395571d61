import assert from "node:assert/strict";
import * as fc from "fast-check";
import { skillText } from "./support/cli.js";
import { gitWorkspace } from "./support/git_workspace.js";

const skill = (name, body = "Go.\n", keys = "") => skillText(name, `Use for ${name} alone.`, body, keys);
const needs = (name) => `metadata:\n  requires_skills: ${name}\n`;
const loads = (name, more = "") =>
  `cases:\n  - inputs: Hi\n${more}    evaluators: [SkillWasLoaded: ${name}]\n`;
const TWIN = "Use when a trip needs a route, a map and a weather report.";

const FILES = {
  "skills/old/SKILL.md": skill("old", "See [it](gone.md).\n"),
  "skills/base/SKILL.md": skill("base"),
  "skills/base/guide.md": "Text.\n",
  "skills/child/SKILL.md": skill("child", "Go.\n", needs("base")),
  "skills/reader/SKILL.md": skill("reader", "See [it](../base/guide.md).\n"),
  "skills/far/SKILL.md": skill("far", "See [a](../../docs/a.md) and [b](../../links/b.md).\n"),
  "skills/middle/SKILL.md": skillText("middle", TWIN),
  "skills/linked": { link: "../hop/linked" },
  "hop": { link: "vendor" },
  "vendor/linked/SKILL.md": skill("linked"),
  "spare/linked/SKILL.md": skill("linked", "See [it](gone.md).\n"),
  "docs/a.md": "",
  "links/b.md": { link: "../shared/b.md" },
  "shared/b.md": "",
  "data/trips.csv": "",
  "evals/base.yaml": loads("base"),
  "evals/trips.yaml": loads("middle", "    files: [data/trips.csv]\n"),
  "README.md": "",
};

/** Each is files to write, or to remove with `null`; then the skills and datasets that it affects. */
const CHANGES = {
  "an edited skill": [{ "skills/far/SKILL.md": skill("far", "[a](no.md)\n") }, ["far"]],
  "a new file in a skill": [{ "skills/far/references/lost.md": "" }, ["far"]],
  "a namesake that sorts first": [{ "skills/a/SKILL.md": skill("far") }, ["a", "far"]],
  "a namesake that sorts last": [{ "skills/z/SKILL.md": skill("far") }, ["far", "z"]],
  "a twin that sorts first": [{ "skills/b/SKILL.md": skillText("b", TWIN) }, ["b", "middle"]],
  "a twin that sorts last": [{ "skills/y/SKILL.md": skillText("y", TWIN) }, ["middle", "y"]],
  "a deleted skill": [{ "skills/base": null }, ["base.yaml", "child", "reader"]],
  "a renamed skill": [{ "skills/base": null, "skills/root/SKILL.md": skill("root") }, [
    "base.yaml",
    "child",
    "reader",
    "root",
  ]],
  "a cycle": [{ "skills/base/SKILL.md": skill("base", "Go.\n", needs("child")) }, ["base", "base.yaml"]],
  "a deleted page of another skill": [{ "skills/base/guide.md": null }, ["base", "base.yaml", "reader"]],
  "a deleted page outside the skills": [{ "docs": null }, ["far"]],
  "a deleted page behind a symlink": [{ "shared": null }, ["far"]],
  "an edit behind two symlinks": [{ "vendor/linked/SKILL.md": skill("linked", "[a](no.md)\n") }, ["linked"]],
  "a symlink that leads elsewhere": [{ "hop": { link: "spare" } }, ["linked"]],
  "a symlink that now leads nowhere": [{ "vendor": null }, []],
  "a deleted fixture": [{ "data": null }, ["trips.yaml"]],
  "an edited dataset": [{ "evals/base.yaml": loads("bass") }, ["base.yaml"]],
  "a stray file": [{ "skills/stray.md": skill("stray") }, []],
};

function apply(space, files) {
  for (const [path, content] of Object.entries(files)) {
    if (content === null || content.link) space.git("rm", "-rf", "--ignore-unmatch", path);
    if (content !== null) space.write({ [path]: content });
  }
}

const run = (space, ...args) => space.agent(["validate", "--strict", "--format", "json", ...args]);
const linesOf = (result) => result.json().findings.map((finding) => JSON.stringify(finding));
const nameOf = (path) => path.split("/")[1];

let before;

/** Asserts that `--since` reports all that the change adds to a full run, and gives its report. */
async function compare(files) {
  using space = gitWorkspace(FILES);
  before ??= linesOf(await run(space));
  apply(space, files);
  const full = await run(space);
  const since = await run(space, "--since", "main");
  const added = linesOf(full).filter((line) => !before.includes(line));
  assert.notDeepEqual(added, []);
  assert.deepEqual(added.filter((line) => !linesOf(since).includes(line)), []);
  assert.equal(since.code, 1);
  assert.ok(since.json().since.left_out.skills.includes("skills/old/SKILL.md"));
  return { full: full.json(), since: since.json() };
}

for (const [title, [files, affected]] of Object.entries(CHANGES)) {
  Deno.test(`--since fails for ${title}, as a full run does, and covers no more`, async () => {
    const { since } = await compare(files);
    const leftOut = [...since.since.left_out.skills, ...since.since.left_out.datasets].map(nameOf);
    assert.deepEqual([since.skills + since.datasets, leftOut.filter((name) => affected.includes(name))], [
      affected.length,
      [],
    ]);
  });
}

Deno.test("--since misses nothing when changes come together", async () => {
  const several = fc.shuffledSubarray(Object.values(CHANGES), { minLength: 2, maxLength: 5 });
  for (const changes of await fc.sample(several, { numRuns: 5, seed: 1 })) {
    await compare(Object.assign({}, ...changes.map(([files]) => files)));
  }
});

Deno.test("a change that affects nothing passes, and says what was left out", async () => {
  using space = gitWorkspace(FILES);
  space.write({ "README.md": "New." });
  const { code, stdout } = await space.agent(["validate", "--strict", "--since", "main"]);
  assert.equal(code, 0);
  assert.match(
    stdout,
    /No skill or dataset is affected.\nLeft out, .* main .*: 7 skills and 2 datasets, with 4 older findings/,
  );
  const inside = await space.agent(["validate", ".", "--strict", "--since", "main"], {
    cwd: space.path("skills"),
  });
  assert.equal(inside.code, 0, inside.stdout);
  assert.equal((await run(space, "--since", "")).code, 2);
  assert.equal(space.git("status", "--short"), " M README.md\n");
});

Deno.test("a skill that git ignores is not taken for unchanged", async () => {
  using space = gitWorkspace({
    ".gitignore": "built",
    "skills/built/SKILL.md": FILES["skills/old/SKILL.md"],
  });
  assert.equal((await run(space, "--since", "main")).code, 1);
});

Deno.test("a change to the settings or the baseline covers everything", async () => {
  using space = gitWorkspace({ ...FILES, "agent-validate.yaml": "ignore: [old]\n" });
  const withBaseline = ["--since", "main", "--baseline", "accepted.json"];
  await run(space, "--baseline", "accepted.json", "--update-baseline");
  space.commit();
  assert.equal((await run(space, ...withBaseline)).json().skills, 0);
  for (const file of ["agent-validate.yaml", "accepted.json"]) {
    space.git("reset", "--hard");
    apply(space, { [file]: file.endsWith(".json") ? '{"version": 1, "findings": []}' : null });
    const result = await run(space, ...withBaseline);
    assert.deepEqual([result.code, result.json().since.everything], [1, `${file} changed`]);
  }
});

Deno.test("--since narrows what is fixed, what is stale and what is updated", async () => {
  const dated = (name) => ({ [`skills/${name}/SKILL.md`]: skill(name, "Go.\n", "version: one\n") });
  using space = gitWorkspace({ ...dated("hike"), ...dated("swim"), ...dated("sail") });
  await run(space, "--baseline", "accepted.json", "--update-baseline");
  space.write({ "skills/sail/SKILL.md": skill("sail") });
  space.commit();
  space.write({ "skills/hike/notes.txt": "" });
  const narrowed = ["--since", "main", "--baseline", "accepted.json"];
  const { stale } = (await run(space, ...narrowed, "--fix")).json().baseline;
  assert.deepEqual(stale.map(({ file }) => nameOf(file)), ["hike"]);
  assert.equal(space.git("diff", "--name-only"), "skills/hike/SKILL.md\n");
  await run(space, ...narrowed, "--update-baseline");
  assert.deepEqual(JSON.parse(space.read("accepted.json")).findings.map(({ file }) => nameOf(file)), [
    "sail",
    "swim",
  ]);
});

Deno.test("--since covers a skill whose linked script changed and, in an audit, one whose plugin's hook did", async () => {
  const hooks = (command) => ({
    "pack/hooks/hooks.json": JSON.stringify({ hooks: { Stop: [{ command }] } }),
  });
  using space = gitWorkspace({
    ...hooks("true"),
    "pack/skills/one/SKILL.md": skill("one"),
    "skills/two/SKILL.md": skill("two"),
    "skills/two/a.sh": { link: "../../a.sh" },
    "a.sh": "true",
  });
  const leftOut = async (...args) =>
    (await run(space, ".", "--since", "main", ...args)).json().since.left_out.skills;
  space.write({ ...hooks("date"), "a.sh": "date" });
  assert.deepEqual(await leftOut(), ["pack/skills/one/SKILL.md"]);
  assert.deepEqual(await leftOut("--audit"), []);
});

Deno.test("--since leaves out an unchanged skill that has a link to outside the repository", async () => {
  using space = gitWorkspace({
    "skills/one/SKILL.md": skill("one"),
    "skills/one/notes": { link: "../../../home" },
  });
  assert.deepEqual((await run(space, "--since", "main")).json().since.left_out.skills, [
    "skills/one/SKILL.md",
  ]);
});
