import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { writeAtomically } from "../src/support/files.ts";
import { fixFiles } from "../src/validate/fix.ts";
import { DEFAULT_RULES } from "../src/validate/rule.ts";
import { PROJECT, skillText, workspace } from "./support/cli.js";
import { skillFiles, toolboxIn } from "./support/toolbox.js";

const posix = { ignore: Deno.build.os === "windows" };
const FILE = "tides/SKILL.md";
const BEFORE = skillText("tides", "Use when: tides.");
const AFTER = skillText("tides", '"Use when: tides."');
const WRITERS = {
  edit_file: (kit) =>
    kit.result("edit_file", { path: FILE, old_text: "Use when: tides.", new_text: '"Use when: tides."' }),
  write_file: (kit) => kit.result("write_file", { path: FILE, content: AFTER }),
  "ctx.writeFile": (kit) => kit.load("saver").then(() => kit.result("save", { path: FILE, content: AFTER })),
  "--fix": (kit) => fixFiles([kit.space.path(FILE)], DEFAULT_RULES),
};

/** Gives each writer the file, after `prepare`, and hands the result to `check`. */
async function withEachWriter(prepare, check) {
  for (const [name, write] of Object.entries(WRITERS)) {
    const saver = skillFiles("saver", {
      tools: { save: "({ path, content }, ctx) => ctx.writeFile(path, content)" },
    });
    await using kit = toolboxIn({ [FILE]: BEFORE, ...saver }, { grants: { write: true } });
    const path = kit.space.path(FILE);
    const prepared = prepare(path, kit.space);
    await write(kit);
    assert.equal(kit.space.read(FILE), AFTER, name);
    assert.deepEqual(readdirSync(kit.space.path("tides")), ["SKILL.md"], name);
    check(path, kit.space, prepared);
  }
}

Deno.test("a write keeps a hard link", () =>
  withEachWriter(
    (path, space) => Deno.linkSync(path, space.path("twin.md")),
    (_path, space) => assert.equal(space.read("twin.md"), AFTER),
  ));

Deno.test("a write keeps the setgid bit, the owner and the group", posix, () => {
  const identity = (path) => ["mode", "uid", "gid"].map((key) => Deno.statSync(path)[key]);
  return withEachWriter((path) => {
    if (Deno.uid() === 0) Deno.chownSync(path, 1234, 4321);
    Deno.chmodSync(path, 0o2775);
    return identity(path);
  }, (path, _space, before) => assert.deepEqual(identity(path), before));
});

// Deno cannot set or read extended attributes.
const python = (code, path) => spawnSync("python3", ["-c", `import os, sys; f = sys.argv[1]; ${code}`, path]);
const SET_ATTRIBUTES = 'os.setxattr(f, "user.note", b"keep"); os.setxattr(f, "system.posix_acl_access", ' +
  'bytes.fromhex("02000000 01000600ffffffff 02000600d2040000 04000400ffffffff 10000600ffffffff 20000400ffffffff"))';
const attributesOf = (path) =>
  `${python("print(sorted((n, os.getxattr(f, n)) for n in os.listxattr(f)))", path).stdout}`;

function canSetAttributes() {
  using space = workspace({ "a.txt": "" });
  return python(SET_ATTRIBUTES, space.path("a.txt")).status === 0;
}

Deno.test(
  "a write keeps extended attributes and an access list",
  { ignore: !canSetAttributes() },
  () =>
    withEachWriter((path) => {
      python(SET_ATTRIBUTES, path);
      return attributesOf(path);
    }, (path, _space, before) => {
      assert.match(before, /posix_acl_access.*keep/);
      assert.equal(attributesOf(path), before);
    }),
);

Deno.test("a file with a hard link can be emptied", () => {
  using space = workspace({ "a.txt": "old" });
  Deno.linkSync(space.path("a.txt"), space.path("b.txt"));
  writeAtomically(space.path("a.txt"), "");
  assert.equal(space.read("b.txt"), "");
});

Deno.test("a write keeps a symlink whose target does not exist yet", posix, () => {
  using space = workspace({ "latest.json": { link: "runs/1.json" } });
  writeAtomically(space.path("latest.json"), "{}");
  assert.equal(space.read("runs/1.json"), "{}");
});

Deno.test("a file that is given a mode has it, whatever it had before", posix, () => {
  using space = workspace({ "old.json": "" });
  Deno.chmodSync(space.path("old.json"), 0o666);
  Deno.linkSync(space.path("old.json"), space.path("twin.json"));
  for (const path of ["old.json", "new.json"].map(space.path)) {
    writeAtomically(path, "secret", 0o600);
    assert.equal(Deno.statSync(path).mode & 0o7777, 0o600);
  }
});

Deno.test("a write that fails halfway leaves the file as it was, with or without a hard link", () => {
  using space = workspace({ "a.txt": "old", "b.txt": "old" });
  Deno.linkSync(space.path("b.txt"), space.path("c.txt"));
  function* failing() {
    yield new Uint8Array(1);
    throw new Error("No space");
  }
  for (const name of ["a.txt", "b.txt"]) {
    assert.throws(() => writeAtomically(space.path(name), failing()), /was not written/);
    assert.equal(space.read(name), "old");
  }
  assert.deepEqual(readdirSync(space.folder).sort(), ["a.txt", "b.txt", "c.txt"]);
});

Deno.test("processes that change one file under its lock lose nothing, and leave nothing behind", async () => {
  using space = workspace({ "count": "0", "count.lock": "mine" });
  const code = `import { whileLocked, writeAtomically } from "./src/support/files.ts";
    const [file] = Deno.args;
    for (let i = 0; i < 50; i++) whileLocked(file, () => writeAtomically(file, String(+Deno.readTextFileSync(file) + 1)));`;
  const command = new Deno.Command(Deno.execPath(), {
    args: ["eval", code, space.path("count")],
    cwd: PROJECT,
  });
  await Promise.all([1, 2, 3, 4].map(() => command.output()));
  assert.equal(space.read("count"), "200");
  assert.deepEqual(readdirSync(space.folder).sort(), ["count", "count.lock"]);
});

Deno.test("runs that update one baseline at once all have their findings in it", async () => {
  const names = ["hike", "swim", "ski", "row"];
  using space = workspace(Object.fromEntries(
    names.map((
      name,
    ) => [`s/${name}/SKILL.md`, skillText(name, `Use when asked to ${name}.`, "[a](gone.md)")]),
  ));
  const runs = await Promise.all(
    names.map((name) =>
      space.agent(["validate", "--strict", `s/${name}`, "--baseline", "b.json", "--update-baseline"])
    ),
  );
  assert.deepEqual(runs.map(({ code }) => code), [0, 0, 0, 0]);
  const links = JSON.parse(space.read("b.json")).findings.filter(({ rule }) => rule === "broken-link");
  assert.deepEqual(links.map(({ file }) => file), names.map((name) => `s/${name}/SKILL.md`).sort());
  assert.deepEqual(readdirSync(space.folder).sort(), ["b.json", "s"]);
});
