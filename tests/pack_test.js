import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { zipSync } from "fflate";
import { readZip } from "../src/support/zip.ts";
import { skillText, workspace } from "./support/cli.js";

const posix = { ignore: Deno.build.os === "windows" };
// Assembled, so that no scanner takes this file for a leak.
const TOKEN = "gh" + "p_" + "q7Lm2Xc9Rt4V".repeat(3);

function tides(files = {}, body = "Go.\n") {
  const all = { "SKILL.md": skillText("tides", "Use for questions about tides.", body), ...files };
  return workspace(
    Object.fromEntries(Object.entries(all).map(([path, content]) => [`skills/tides/${path}`, content])),
  );
}

const pack = (space, args = ["tides"], options) => space.agent(["skills", "pack", ...args], options);
const bytesOf = (space, name = "tides.skill") => Deno.readFileSync(space.path(name));
const entriesOf = async (space, name) =>
  (await readZip(bytesOf(space, name), { entries: 99, bytes: 1e7 })).entries;
const pathsOf = async (space, name) => (await entriesOf(space, name)).map(({ path }) => path);

Deno.test("pack leaves out datasets, secrets and clutter, and says so", async () => {
  const kept = [".env.example", ".gitignore", "assets/site.zip", "lib/evals/a.py", "references/secrets.md"];
  using space = tides({
    ...Object.fromEntries(kept.map((path) => [path, "x"])),
    ...Object.fromEntries(
      [".DS_Store", "node_modules/a/b.js", "lib/__pycache__/a.pyc", "lib/b.pyc", "env/pyvenv.cfg"]
        .concat("tides.skill", "old.zip", "lib/server.pem", "tapes/recording.json", "out/a.txt", "a.log")
        .concat("token.json", "SKILL.md.bak", ".vscode/settings.json")
        .map((path) => [path, "x"]),
    ),
    ".gitignore": "out/\n",
    ".env": `KEY=${TOKEN}`,
    "evals/evals.json": "{ broken",
    "tests/evals/a.yaml": "cases: []",
    "eval_queries.json": "[]",
  }, "Read references/secrets.md.\n");
  space.write({ ".git/HEAD": "", ".gitignore": "*.log\n" });
  const { code, stdout, stderr } = await pack(space);
  assert.deepEqual([code, stdout], [0, "tides.skill\n"], stderr);
  assert.deepEqual(await pathsOf(space), [...kept, "SKILL.md"].sort().map((path) => `tides/${path}`));
  assert.deepEqual(stderr.match(/^Left out.*/gm).sort(), [
    "Left out (archives): old.zip, tides.skill",
    "Left out (clutter): .DS_Store, .vscode/, SKILL.md.bak, env/, lib/__pycache__/, lib/b.pyc, node_modules/",
    "Left out (datasets): eval_queries.json, evals/, tests/evals/",
    "Left out (ignored by git): a.log, out/",
    "Left out (recordings): tapes/",
    "Left out (secrets): .env, lib/server.pem, token.json",
  ]);
  assert.equal((await space.agent(["validate", "--strict", "tides.skill"])).code, 0);
});

Deno.test(
  "the same files give the same bytes, whatever their dates, modes, order and time zone",
  posix,
  async () => {
    const files = Object.entries({ "b.txt": "b", "10": "x", "9": "y", "scripts/a.sh": "echo", "é.txt": "" });
    using one = tides(Object.fromEntries(files));
    using two = tides(Object.fromEntries(files.toReversed()));
    Deno.chmodSync(one.path("skills/tides/scripts/a.sh"), 0o775);
    Deno.chmodSync(two.path("skills/tides/scripts/a.sh"), 0o700);
    Deno.chmodSync(two.path("skills/tides/b.txt"), 0o600);
    Deno.utimeSync(two.path("skills/tides/b.txt"), 1e9, 1e9);
    await pack(one, ["tides"], { env: { TZ: "Pacific/Kiritimati" } });
    // From within the skill, and twice: the first archive must not end up in the second.
    const within = { cwd: two.path("skills/tides"), env: { TZ: "America/Los_Angeles" } };
    for (const _ of [1, 2]) await pack(two, [".", "--output", "dist/a.zip"], within);
    assert.deepEqual(bytesOf(two, "skills/tides/dist/a.zip"), bytesOf(one));
    const executables = (await entriesOf(one)).filter(({ kind }) => kind === "executable");
    assert.deepEqual(executables.map(({ path }) => path), ["tides/scripts/a.sh"]);
  },
);

const REFUSED = {
  "an error": [{ "a.txt": TOKEN }, "Go.", 1, /\[credential\]/],
  "a token in UTF-16": [
    { "a.txt": Buffer.from(`\ufefftoken = ${TOKEN}`, "utf16le") },
    "Go.",
    1,
    /\[credential\]/,
  ],
  "a token after 5 MB": [
    { "a.txt": `${"tide\n".repeat(2 ** 20)}token = ${TOKEN}` },
    "Go.",
    1,
    /a\.txt:1048577:.*\[credential\]/,
  ],
  "a skill that does not load": [{ "SKILL.md": "Tides." }, "", 1, /\[front-matter\]/],
  "a link to a dataset": [
    { "evals/a.json": "{}" },
    "[a](evals/a.json)",
    1,
    /needs evals\/, which is left out/,
  ],
  "a link to an ignored file": [{ ".gitignore": "a b.md", "a b.md": "" }, "[a](a%20b.md)", 1, /needs a b.md/],
  "an ignored script": [
    { ".gitignore": "*.py", "scripts/a.py": "" },
    "Run scripts/a.py",
    1,
    /ignored by git/,
  ],
  "a symlink that leads out": [
    { "../a.txt": "x", "a.txt": { link: "../a.txt" } },
    "Go.",
    2,
    /out of the skill/,
  ],
  "a symlink that leads nowhere": [{ a: { link: "gone" } }, "Go.", 2, /leads nowhere/],
  "a symlink in a circle": [{ "a/up": { link: ".." } }, "Go.", 2, /in a circle/],
  "names that differ in case": [{ "a.txt": "", "A.txt": "" }, "Go.", 2, /would replace the other/],
};

for (const [name, [files, body, expected, cause]] of Object.entries(REFUSED)) {
  Deno.test(`pack refuses ${name}, and writes nothing`, { ignore: Deno.build.os !== "linux" }, async () => {
    using space = tides(files, body);
    const { code, stderr } = await pack(space);
    assert.match(stderr, cause);
    assert.deepEqual([code, existsSync(space.path("tides.skill"))], [expected, false]);
  });
}

Deno.test("a warning does not stop pack, and the project's settings count", async () => {
  using space = tides({ "a.txt": TOKEN }, "[a](gone.md)");
  space.write({ "agent-validate.yaml": "rules:\n  credential: off\n" });
  const { code, stderr } = await pack(space);
  assert.match(stderr, /warning: The link leads to gone.md/);
  assert.equal(code, 0);
});

Deno.test("a symlink within the skill is packed as its target, unless that is left out", posix, async () => {
  using space = tides({
    "data/a.txt": "a",
    more: { link: "data" },
    ".env": "A=1",
    "settings.txt": { link: ".env" },
    "evals/a.txt": "x",
    "answers.txt": { link: "evals/a.txt" },
  });
  assert.match((await pack(space)).stderr, /secrets\): \.env, settings\.txt/);
  assert.deepEqual(await pathsOf(space), ["tides/SKILL.md", "tides/data/a.txt", "tides/more/a.txt"]);
});

Deno.test("--output takes a folder, and replaces nothing but an archive", async () => {
  using space = tides();
  assert.equal((await pack(space, ["tides", "--output", "dist/"])).code, 0);
  assert.deepEqual(await pathsOf(space, "dist/tides.skill"), ["tides/SKILL.md"]);
  for (const output of ["skills/tides/SKILL.md", "a.tar.gz"]) {
    assert.equal((await pack(space, ["tides", "--output", output])).code, 2);
  }
  assert.match(space.read("skills/tides/SKILL.md"), /^---/);
});

Deno.test("pack refuses a link to a folder that it leaves empty", async () => {
  using space = tides({ "keys/a.pem": "x" }, "See [them](keys/).\n");
  const { code, stderr } = await pack(space);
  assert.deepEqual([code, existsSync(space.path("tides.skill"))], [1, false]);
  assert.match(stderr, /needs keys\/a\.pem, which is left out/);
});

Deno.test("large, empty, binary and UTF-16 files come out of the archive as they went in", async () => {
  let seed = 1;
  const noise = (length, range) =>
    Uint8Array.from({ length }, () => (seed = seed * 48271 % 2147483647) % range);
  const files = {
    "a.txt": Buffer.from("\ufeffHigh water", "utf16le"),
    "b.txt": Buffer.from("tide\n".repeat(2 ** 20)),
    "c.txt": new Uint8Array(),
    "d.dat": noise(2 ** 17, 256),
    "e.dat": noise(300_001, 4),
  };
  using space = tides(files);
  assert.equal((await pack(space)).code, 0);
  const [, ...entries] = await entriesOf(space);
  assert.deepEqual(
    entries.map(({ bytes }) => Buffer.from(bytes)),
    Object.values(files).map((bytes) => Buffer.from(bytes)),
  );
});

Deno.test("a tiny file is stored as it is, with its size in its header, and a larger one is compressed", async () => {
  using space = tides({ "a.txt": "low water\n", "b.txt": "high water\n".repeat(100) });
  assert.equal((await pack(space)).code, 0);
  const archive = Buffer.from(bytesOf(space));
  assert.deepEqual([archive.includes("low water\n"), archive.includes("high water\nhigh")], [true, false]);
  // An entry's name follows a header of 30 bytes, which has the size at 22.
  assert.equal(archive.readUInt32LE(archive.indexOf("tides/a.txt") - 30 + 22), 10);
});

Deno.test("pack never writes over an asset, a document or the archive that it reads", async () => {
  const zip = zipSync({ "a.txt": new Uint8Array(1) });
  using space = tides({ "assets/site.zip": zip, "../../letter.docx": zip });
  for (const output of ["skills/tides/assets/site.zip", "letter.docx"]) {
    assert.equal((await pack(space, ["tides", "--output", output])).code, 2);
    assert.deepEqual(bytesOf(space, output), zip);
  }
  assert.equal((await pack(space)).code, 0);
  const again = await pack(space, ["tides", "--skills-dir", "tides.skill"]);
  assert.match(again.stderr, /not an archive that can be replaced/);
});
