import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { relative } from "node:path";
import { skillText, workspace } from "../../tests/support/cli.js";
import { listSkillFiles } from "./files.ts";
import { loadRegistry } from "./load.ts";
import { defaultRoots } from "./roots.ts";

const ABOUT = "Plans a hike. Use for day trips.";
const HIKE = skillText("hike", ABOUT);
const withKeys = (keys) => skillText("hike", ABOUT, "Walk.\n", keys);

function load(files) {
  using space = workspace(files);
  const registry = loadRegistry([{ path: space.folder, source: "custom" }]);
  const problems = registry.problems.map(({ kind, file }) => `${kind} ${relative(space.folder, file)}`);
  return { registry, names: registry.skills.map(({ name }) => name), skill: registry.skills[0], problems };
}

Deno.test("a skill loads alike however it was saved", () => {
  const folded = skillText("hike", ">-\n  Plans a hike.\n  Use for day trips.");
  for (const text of [HIKE, folded]) {
    const forms = [
      `\ufeff${text}`,
      text.replaceAll("\n", "\r\n"),
      text.replaceAll("\n", "\r"),
      text.replaceAll("---\n", "--- \t\n"),
    ];
    for (const form of [text, text.replace("hike.\n", "hike.  \n"), ...forms]) {
      const { skill, problems } = load({ "hike/SKILL.md": form });
      assert.deepEqual([skill.name, skill.description, skill.body, problems], [
        "hike",
        ABOUT,
        "Follow these steps.\n",
        [],
      ]);
    }
  }
});

Deno.test("a skill loads despite a defect, which is reported once", () => {
  const cases = [
    [`<!-- licence -->\n${HIKE}`, ABOUT],
    [`\n${HIKE}`, ABOUT],
    [skillText("hike", "Plans a hike. Note: no climbing."), "Plans a hike. Note: no climbing."],
    [skillText("hike", "Plans a hike.\n  Note: no climbing."), "Plans a hike. Note: no climbing."],
    [skillText("hike", "'Plans a dog's hike.'"), "Plans a dog's hike."],
    [skillText("hike", "*Plans* a hike."), "*Plans* a hike."],
    [withKeys("argument-hint: [from] [to]\n"), ABOUT],
    [withKeys("license: MIT\nlicense: ISC\n"), ABOUT],
    [`---\ndescription: ${ABOUT}\n---\n`, ABOUT],
  ];
  for (const [text, description] of cases) {
    const { skill, problems } = load({ "hike/SKILL.md": text });
    assert.deepEqual([skill.name, skill.description, problems], ["hike", description, [
      "defective hike/SKILL.md",
    ]], text);
  }
  assert.deepEqual(load({ "hike/skill.md": HIKE }).problems, ["defective hike/skill.md"]);
});

Deno.test("a skill that cannot load is named with the reason, and the others load", () => {
  const aliases = [..."abcdefghij"].map((key, at, keys) =>
    `${key}: &${key} [${Array(9).fill(at ? `*${keys[at - 1]}` : "x")}]\n`
  );
  const cases = [
    [new Uint8Array(Buffer.from(`\ufeff${HIKE}`, "utf16le")), /not UTF-8/],
    ["", /empty/],
    ["# Hike\n\n---\n\nText\n\n---\n", /does not start with front matter/],
    [`---\nname: hike\ndescription: ${ABOUT}\n`, /no closing/],
    ["---\nname: hike\ndescription:\n---\n", /no description/],
    [withKeys(aliases.join("")), /expands/],
    [withKeys("loop: &a [*a]\n"), /nests/],
    [withKeys(`deep: ${"[".repeat(9000)}${"]".repeat(9000)}\n`), /nests/],
    [withKeys(`wide: ${"x".repeat(70_000)}\n`), /over 64 KB/],
    [HIKE + "x".repeat(5 * 2 ** 20), /limit is 4 MB/],
    [{ link: "gone.md" }, /cannot be read/],
  ];
  for (const [content, reason] of cases) {
    const { registry, names, problems } = load({
      "hike/SKILL.md": content,
      "swim/SKILL.md": skillText("swim", "Swims."),
    });
    assert.deepEqual([names, problems], [["swim"], ["failed hike/SKILL.md"]]);
    assert.match(registry.problems[0].reason, reason);
    assert.throws(() => registry.get("hike"), reason);
  }
});

Deno.test("values keep their typed text", () => {
  const { skill } = load({
    "a/SKILL.md": skillText("007", "Up --- and down #hill", "", "version: 2.50\nauthor: 2024-03-01\n"),
  });
  assert.deepEqual([skill.name, skill.description, skill.version, skill.author], [
    "007",
    "Up --- and down",
    "2.50",
    "2024-03-01",
  ]);
});

Deno.test("extensions are read from metadata first, as strings or lists", () => {
  const keys = "tags: [top]\nhosts:\n  - a.example\nuser-invocable: false\ndisable-model-invocation: true\n" +
    "metadata:\n  tags: day trips, maps\n  requires_skills: swim cycle\n  note: see: this\n";
  const { skill } = load({ "hike/SKILL.md": withKeys(keys) });
  assert.deepEqual([skill.tags, skill.requiresSkills, skill.hosts], [
    ["day trips", "maps"],
    ["swim", "cycle"],
    ["a.example"],
  ]);
  assert.deepEqual([skill.userInvocable, skill.modelInvocable], [false, false]);
});

Deno.test("discovery enters groups, dot-folders, skills and links, and skips installed packages", () => {
  const at = (...paths) =>
    paths.map((path) => [`${path}/SKILL.md`, skillText(path.split("/").at(-1), ABOUT)]);
  const { names, problems } = load({
    ...Object.fromEntries(at("b", "b/inner", ".hidden/group/c", "venv", "../elsewhere/far")),
    ...Object.fromEntries(at("b/node_modules/x", ".git/x", ".venv/x", "b/venv/x", "py/lib/x", "../unlinked")),
    "py/pyvenv.cfg": "",
    "b/references/skill.md": "# About skills\n",
    "a": { link: "b" },
    "far": { link: "../elsewhere/far" },
    "b/loop": { link: ".." },
    "up": { link: ".." },
    "dead": { link: "gone" },
  });
  assert.deepEqual([names, problems], [["b", "far", "venv", "inner", "c"], ["failed dead"]]);
});

Deno.test("the first of a name wins, and only a bundled skill is shadowed in silence", () => {
  using space = workspace({
    "skills/hike/SKILL.md": HIKE,
    "skills/a/samples/hike/SKILL.md": HIKE,
    "../home/.claude/skills/hike/SKILL.md": skillText("Hike", ABOUT),
    "bundled/hike/SKILL.md": HIKE,
  });
  const roots = defaultRoots({
    workingFolder: space.folder,
    homeFolder: space.home,
    bundledFolder: space.path("bundled"),
  });
  const { skills, problems } = loadRegistry(roots);
  assert.deepEqual(skills.map(({ file }) => file), [space.path("skills/hike/SKILL.md")]);
  assert.deepEqual(problems.map(({ kind }) => kind), ["shadowed", "shadowed"]);
});

Deno.test("look-ups forgive case and separators, take the folder's name, and filter", () => {
  const { registry, skill } = load({
    "walks/SKILL.md": skillText("day-hike", ABOUT, "", "category: Outdoor\ntags: maps\n"),
  });
  for (const name of ["Day Hike", "DAY_HIKE", "walks"]) assert.equal(registry.find(name), skill);
  assert.throws(() => registry.get("day-hik"), /Did you mean "day-hike"/);
  assert.deepEqual(registry.filter({ category: "outdoor", tag: "Maps" }), [skill]);
  assert.deepEqual(registry.filter({ category: "outdoor", tag: "boats" }), []);
});

Deno.test("dependencies come first and once; a gap or a cycle is named", () => {
  const needs = { a: "b c", b: "c", c: "", gap: "nothing", x: "y", y: "x" };
  const { registry } = load(Object.fromEntries(
    Object.entries(needs).map((
      [name, list],
    ) => [`${name}/SKILL.md`, skillText(name, ABOUT, "", `requires_skills: ${list}\n`)]),
  ));
  const order = (name) => registry.withDependencies(registry.get(name)).map((skill) => skill.name);
  assert.deepEqual(order("a"), ["c", "b", "a"]);
  assert.throws(() => order("gap"), /"nothing", which is missing/);
  assert.throws(() => order("x"), /x → y → x/);
});

Deno.test("a skill's file list leaves out its tests, junk and whatever lies outside", () => {
  using space = workspace({
    "secret.txt": "",
    ...Object.fromEntries(
      ["SKILL.md", "references/a.md", "run.py", "evals/e.yaml", "__pycache__/x"].map((
        path,
      ) => [`s/${path}`, ""]),
    ),
    "s/alias.md": { link: "references/a.md" },
    "s/leak.txt": { link: "../secret.txt" },
    "s/up": { link: ".." },
    "s/references/loop": { link: ".." },
  });
  const skill = { folder: space.path("s"), file: space.path("s/SKILL.md") };
  assert.deepEqual(listSkillFiles(skill), ["alias.md", "references/a.md", "run.py"]);
  assert.deepEqual(listSkillFiles(skill, "./references/"), ["references/a.md"]);
  assert.deepEqual(listSkillFiles(skill, ".."), []);
});

Deno.test("a name may have a slash and a plugin's prefix, and a skill with the longer name wins", () => {
  const { registry } = load({
    "tides/SKILL.md": skillText("tides", ABOUT),
    "other/SKILL.md": skillText("sea:tides", ABOUT),
    "broken/SKILL.md": "No front matter.",
  });
  const found = (name) => registry.find(name)?.name;
  for (const name of ["pack:tides", "/pack:tides", "/tides", "a:b:Tides"]) assert.equal(found(name), "tides");
  for (const name of ["sea:tides", "/sea:tides", "pack:sea:tides"]) assert.equal(found(name), "sea:tides");
  for (const name of ["tides:", "Translate: tides", "what is:tides", "/a/tides"]) {
    assert.equal(found(name), undefined);
  }
  assert.throws(() => registry.get("pack:broken"), /did not load/);
});
