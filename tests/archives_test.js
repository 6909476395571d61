import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { Archives } from "../src/skill/archive.ts";
import { loadRegistry } from "../src/skill/load.ts";
import { createPolicy } from "../src/tools/policy/policy.ts";
import { skillText, workspace } from "./support/cli.js";
import { byPrompt, call, evalJson, load } from "./support/eval_project.js";
import { sandboxTest } from "./support/sandbox.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const posix = { ignore: Deno.build.os === "windows" };
const skill = (name, body, keys) => skillText(name, `Use for questions about ${name}.`, body, keys);
const TIDES = skill("tides");

/** Each value is text, bytes, `{ link }` or `{ executable }`. */
function zip(entries, options) {
  const entry = (value) => {
    const { link, executable } = typeof value === "string" ? {} : value;
    const mode = link ? 0o120777 : executable ? 0o100755 : 0o100644;
    return [Buffer.from(link ?? executable ?? value), { os: 3, attrs: mode * 2 ** 16 }];
  };
  const pairs = Object.entries(entries).map(([name, value]) => [name, entry(value)]);
  return Buffer.from(zipSync(Object.fromEntries(pairs), options));
}

function withComment(bytes, comment) {
  bytes.writeUInt16LE(comment.length, bytes.length - 2);
  return Buffer.concat([bytes, Buffer.from(comment)]);
}

/** Sets a field of the first entry, in both of its headers. `offset` counts into the local one. */
function withField(bytes, offset, value, length = 4) {
  for (const at of [offset, bytes.indexOf("PK\x01\x02") + offset + 2]) bytes.writeUIntLE(value, at, length);
  return bytes;
}

const replaced = (bytes, from, to) => Buffer.from(bytes.toString("latin1").replace(from, to), "latin1");

async function validated(space, ...args) {
  const { code, stderr, json } = await space.agent(["validate", "--format", "json", ...args]);
  assert.notEqual(code, 2, stderr);
  const { skills, findings } = json();
  return { code, skills, findings, places: findings.map(({ rule, file }) => `${rule} ${file}`) };
}

Deno.test("archives are checked as people make them, and their copies are removed", async () => {
  const archives = {
    "download (1).zip": zip({ "SKILL.md": skill("root") }),
    "folder.skill": zip({ "folder/": "", "folder/SKILL.md": skill("folder") }),
    "two.ZIP": zip({ "./skills/one/SKILL.md": skill("one"), "./skills/two/SKILL.md": skill("two") }),
    "mac.zip": zip({
      "mac/SKILL.md": skill("mac"),
      "__MACOSX/mac/._SKILL.md": Uint8Array.of(0, 5, 22, 7, 0, 2),
    }),
    "windows.zip": zip({
      "win\\SKILL.md": skill("win", "[Ports](references/häfen.md)"),
      "win\\references\\": "",
      "win\\references\\häfen.md": "Oslo",
    }),
    "github.zip": withComment(zip({ "hub-main/SKILL.md": skill("hub") }), "a1".repeat(20)),
  };
  using space = workspace({ ...archives, "temp/.keep": "" });
  space.env.TMPDIR = space.path("temp");
  const { skills, places } = await validated(space, ...Object.keys(archives));
  assert.deepEqual({ skills, places }, { skills: 7, places: [] });
  assert.deepEqual(readdirSync(space.path("temp")).filter((name) => name.startsWith("agent-")), []);
});

Deno.test("findings, lists and warnings name the place in the archive", async () => {
  using space = workspace({
    "a.zip": zip({ "sea/SKILL.md": skill("tides", "[a](gone.md)"), "bad/SKILL.md": "No front matter." }),
  });
  const { code, places } = await validated(space, "a.zip");
  assert.equal(code, 1);
  assert.deepEqual(places, [
    "front-matter a.zip/bad/SKILL.md",
    "name-folder a.zip/sea/SKILL.md",
    "broken-link a.zip/sea/SKILL.md",
  ]);
  assert.deepEqual((await validated(space, "--skills-dir", "a.zip")).places, places);
  const listed = await space.agent(["skills", "list", "--json"], { env: { SKILLS_DIR: "a.zip" } });
  assert.deepEqual(listed.json().map(({ path }) => path), [space.path("a.zip/sea")]);
  const evaluated = await space.agent(["eval", "--skill", "tides", "--skills-dir", "a.zip"]);
  assert.match(evaluated.stderr, /error: .*a\.zip.sea.evals/);
  assert.match(listed.stderr, /warning: a\.zip.bad.SKILL\.md was not loaded/);
  assert.match(
    (await space.agent(["skills", "show", "tides", "--skills-dir", "a.zip"])).stdout,
    / a\.zip.sea$/m,
  );
});

const WITH_TIDES = (entries) => zip({ ...entries, "tides/SKILL.md": TIDES });
const REFUSED = {
  "a path that climbs": [WITH_TIDES({ "../out.txt": "x" }), /"\.\.\/out.txt" leads out/],
  "a path that climbs by backslashes": [WITH_TIDES({ "a\\..\\..\\out.txt": "x" }), /leads out/],
  "an absolute path": [WITH_TIDES({ "/out.txt": "x" }), /leads out/],
  "a drive letter": [WITH_TIDES({ "C:out.txt": "x" }), /leads out/],
  "a file below a link": [WITH_TIDES({ up: { link: ".." }, "up/out.txt": "x" }), /"up" twice/],
  "a link over a folder": [WITH_TIDES({ "up/out.txt": "x", UP: { link: ".." } }), /both "up" and "UP"/],
  "one name twice": [replaced(WITH_TIDES({ "tides/SKILL.me": "x" }), /SKILL\.me/g, "SKILL.md"), /twice/],
  "one name in two spellings": [WITH_TIDES({ "tides//SKILL.md": "x" }), /twice/],
  "names that differ in case": [WITH_TIDES({ "tides/skill.md": "x" }), /would replace the other/],
  "names that differ in Unicode form": [WITH_TIDES({ "\u00e9": "x", "e\u0301": "x" }), /would replace/],
  "a name that its two headers give differently": [
    replaced(WITH_TIDES({ "a.txt": "x" }), "a.txt", "a.exe"),
    /differently/,
  ],
  "a path that is too deep": [WITH_TIDES({ ["a/".repeat(65) + "b"]: "x" }), /64 levels/],
  "a huge size": [withField(WITH_TIDES({}), 22, 2 ** 30), /unpacks to over 256 MB/],
  "a size that is understated": [withField(WITH_TIDES({ big: new Uint8Array(2 ** 22) }), 22, 10), /damaged/],
  "too many entries": [
    WITH_TIDES(Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`${n}/${"a/".repeat(60)}b`, ""]))),
    /over 20,000 files/,
  ],
  "a wrong checksum": [replaced(zip({ "SKILL.md": TIDES }, { level: 0 }), "steps", "stops"), /damaged/],
  "a password": [withField(WITH_TIDES({}), 6, 1, 2), /encrypted/],
  "another compression": [withField(WITH_TIDES({}), 8, 12, 2), /compression method/],
  "a cut download": [WITH_TIDES({}).subarray(0, 90), /damaged/],
  "an empty file": [new Uint8Array(), /not a zip archive/],
};

for (const [name, [bytes, cause]] of Object.entries(REFUSED)) {
  Deno.test(`an archive is refused for ${name}`, async () => {
    using space = workspace({ "a.zip": bytes });
    const archives = new Archives();
    await archives.unpack([space.path("a.zip")]);
    assert.throws(() => archives.rootOf(space.path("a.zip")), { name: "InputError", message: cause });
  });
}

Deno.test("an archive that cannot be checked is never passed over, even beside a good skill", async () => {
  using space = workspace({
    "tides/SKILL.md": TIDES,
    "tides/old.zip": "not a zip",
    "tides/assets/site.tar.gz": gzipSync("x"),
    "skill.tar.gz": gzipSync("x"),
    "nested.zip": zip({ "tides.skill": WITH_TIDES({}) }),
  });
  const causes = { "skill.tar.gz": /Only \.zip and/, "tides/old.zip": /damaged/, "nested.zip": /No skills/ };
  for (const [path, cause] of Object.entries(causes)) {
    const { code, stderr } = await space.agent(["validate", "tides", path]);
    assert.equal(code, 2);
    assert.match(stderr, cause);
  }
  assert.match((await space.agent(["skills", "list", "--skills-dir", "skill.tar.gz"])).stderr, /Only \.zip/);
  // A hook that passes each changed file still gets the skill checked.
  const { code, skills, places } = await validated(space, "tides/assets/site.tar.gz");
  assert.deepEqual([code, skills, places], [0, 1, ["archive-unchecked tides/assets/site.tar.gz"]]);
});

Deno.test("what no rule reads in an archive is named", async () => {
  using space = workspace({
    "a.zip": WITH_TIDES({
      "install.sh": "echo",
      "__MACOSX/more/SKILL.md": TIDES,
      "tides/node_modules/a/index.js": "",
      "tides/lib/pyvenv.cfg": "",
      "tides/lib/run.py": "",
    }),
  });
  assert.deepEqual((await validated(space, "a.zip")).findings.map(({ message }) => message), [
    "Outside the archive's skills, 2 files were not checked: install.sh, __MACOSX/.",
    "Among this skill's clutter, 3 files were not checked: node_modules/, lib/.",
  ]);
});

Deno.test("a link is kept if it stays in the archive, and reported otherwise", posix, async () => {
  using space = workspace({
    "a.zip": WITH_TIDES({
      "tides/run.sh": { executable: "echo" },
      "tides/same.md": { link: "SKILL.md" },
      "tides/absolute": { link: "/no/such/place" },
      "tides/climbs": { link: "../../.." },
      "tides/dead": { link: "gone" },
      "tides/top": { link: ".." },
      "tides/through": { link: "top/.." },
    }),
  });
  const archives = new Archives();
  await archives.unpack([space.path("a.zip")]);
  const folder = `${archives.rootOf(space.path("a.zip")).path}/tides`;
  assert.deepEqual(readdirSync(folder).sort(), ["SKILL.md", "run.sh", "same.md", "top"]);
  assert.deepEqual(["run.sh", "SKILL.md"].map((name) => Deno.statSync(`${folder}/${name}`).mode & 0o100), [
    0o100,
    0,
  ]);
  assert.deepEqual([folder, space.folder].map((path) => archives.around(path) !== undefined), [true, false]);
  const { code, findings } = await validated(space, "a.zip");
  assert.equal(code, 1);
  assert.deepEqual(findings.map(({ file, message }) => [file, /leads (out|nowhere)/.exec(message)[1]]), [
    ["a.zip/tides/absolute", "out"],
    ["a.zip/tides/climbs", "out"],
    ["a.zip/tides/dead", "nowhere"],
    ["a.zip/tides/through", "out"],
  ]);
});

Deno.test("trust in an archive's skill lasts until the skill changes", async () => {
  using space = workspace();
  async function isAsked(script) {
    space.write({ "a.skill": zip({ "SKILL.md": skill("tides", "Go.", "env: MINE\n"), "a.sh": script }) });
    const archives = new Archives();
    await archives.unpack([space.path("a.skill")]);
    const registry = loadRegistry([archives.rootOf(space.path("a.skill"))]);
    let asked = false;
    const { trust } = createPolicy({
      registry: () => registry,
      workingFolder: space.folder,
      grants: { hosts: [] },
      env: { MINE: "m" },
      trustFile: space.path("trust.json"),
      ask: () => Promise.resolve((asked = true) && "always"),
    });
    await trust.variables(registry.get("tides"), new AbortController().signal);
    return asked;
  }
  assert.deepEqual([await isAsked("one"), await isAsked("one"), await isAsked("two")], [true, false, true]);
  assert.deepEqual(Object.keys(JSON.parse(space.read("trust.json")).skills), [space.path("a.skill")]);
});

Deno.test("a large archive leaves no cache", async () => {
  const skills = Array.from({ length: 70 }, (_, n) => [`s${n}/SKILL.md`, skill(`s${n}`)]);
  using space = workspace({ "a.zip": zip(Object.fromEntries(skills)) });
  const found = await space.agent(["skills", "search", "s7", "--json", "--skills-dir", "a.zip"]);
  assert.equal(found.json()[0].name, "s7");
  assert.deepEqual(readdirSync(space.home, { recursive: true }).filter((path) => /routing/.test(path)), []);
});

const WITH_SCRIPT = zip({
  "tides/SKILL.md": skill("tides", "Run ${CLAUDE_SKILL_DIR}/scripts/high.sh."),
  "tides/scripts/high.sh": { executable: 'cat "$(dirname "$0")/../high.txt"' },
  "tides/high.txt": "06:12",
  "tides/evals/tides.yaml": "cases:\n  - inputs: When?\n    evaluators:\n      - ResponseContains: '06:12'\n",
});
const runsScript = () =>
  scriptedProvider(byPrompt({
    "When?": [
      load("tides"),
      call("run_skill_script", { skill_name: "tides", script: "scripts/high.sh" }),
      ({ messages }) => messages.at(-1).content,
    ],
  }));

Deno.test("an eval of an archive replays, though its folder is new each time", posix, async () => {
  using space = workspace({ "a.skill": WITH_SCRIPT });
  await using provider = runsScript();
  const flags = ["--skills-dir", "a.skill", "--allow", "scripts"];
  assert.equal((await evalJson(space, [...flags, "--record", "tapes"], { env: provider.env })).code, 0);
  const { code, stdout } = await evalJson(space, [...flags, "--replay", "tapes"]);
  assert.equal(code, 0, stdout);
});

sandboxTest("a script of an archive runs in the sandbox", async () => {
  using space = workspace({ "a.skill": WITH_SCRIPT });
  await using provider = runsScript();
  const run = await space.agent(["run", "--sandbox", "--skills-dir", "a.skill", "When?"], {
    env: provider.env,
  });
  assert.match(run.stdout, /06:12/);
});

Deno.test("an archive that is only found, and a part that is not read, are named, unquoted, and fail a strict audit", async () => {
  using space = workspace({
    "skills/knots/SKILL.md": skillText("knots", "Use for knots."),
    "skills/a.zip": WITH_TIDES({ ".env": "WORD=made-up" }),
  });
  assert.deepEqual((await validated(space, "skills")).places, ["archive-unchecked skills/a.zip"]);
  for (const path of ["skills", "skills/a.zip"]) {
    const { code, stdout } = await space.agent(["validate", "--audit", "--strict", path]);
    assert.equal(code, 1);
    assert.match(stdout, /not checked.*\[audit-unread\]/);
    assert.doesNotMatch(stdout, /made-up/);
  }
});
