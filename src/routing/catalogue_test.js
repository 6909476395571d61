import assert from "node:assert/strict";
import { join } from "node:path";
import { skillText, workspace } from "../../tests/support/cli.js";
import { loadRegistry } from "../skill/load.ts";
import { statOrNothing } from "../support/files.ts";
import { CacheFile } from "./cache_file.ts";
import { catalogueOf, FEWEST_CACHED_SKILLS, openCatalogue } from "./catalogue.ts";

const QUERY = "restart the walrus, otter or badger server 7";

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
/** Files younger than a tick of the file system's clock are not trusted. */
const settle = () => pause(40);

async function catalogueOnDisk(size = FEWEST_CACHED_SKILLS) {
  const space = workspace(Object.fromEntries(Array.from({ length: size }, (_, at) => [
    `skills/s${at}/SKILL.md`,
    skillText(
      `s${at}`,
      `Restarts server ${at}.`,
      "Feed the walrus.\n".repeat(at),
      at % 2 ? "tags: [odd]\n" : "",
    ),
  ])));
  await settle();
  const roots = [{ path: space.path("skills"), source: "custom" }];
  const open = (cacheFolder = space.home) => openCatalogue(roots, { cacheFolder });
  const describe = async ({ registry, router }) => ({
    skills: registry.skills.map((skill) => ({ ...skill })),
    problems: registry.problems,
    matches: (await router.search(QUERY, 1000)).map((
      { skill, score, reasons },
    ) => [skill.name, score, reasons]),
  });
  const folder = join(space.home, "routing");
  return {
    ...space,
    open,
    cacheFiles: () => [...Deno.readDirSync(folder)].map(({ name }) => join(folder, name)),
    /** The cache must make no difference to anything that a caller can see. */
    async assertCurrent(cacheFolder) {
      assert.deepEqual(await describe(open(cacheFolder)), await describe(catalogueOf(loadRegistry(roots))));
    },
  };
}

async function skillFilesReadBy(work) {
  const original = Deno.readFileSync;
  const files = new Set();
  Deno.readFileSync = (path) => (files.add(path), original(path));
  try {
    await work();
  } finally {
    Deno.readFileSync = original;
  }
  return [...files].filter((file) => file.endsWith("SKILL.md"));
}

Deno.test("a small catalogue writes no cache", async () => {
  using disk = await catalogueOnDisk(3);
  await disk.assertCurrent();
  assert.equal(statOrNothing(join(disk.home, "routing")), undefined);
});

Deno.test("a second start reads only what changed, and otherwise writes nothing", async () => {
  using disk = await catalogueOnDisk();
  const start = () => disk.open().router.search(QUERY, 1);
  const written = () => disk.cacheFiles().map((file) => Deno.statSync(file).mtime);
  assert.equal((await skillFilesReadBy(start)).length, FEWEST_CACHED_SKILLS);
  const before = written();
  await settle();
  assert.deepEqual(await skillFilesReadBy(start), []);
  assert.deepEqual(written(), before);
  disk.write({ "skills/s3/SKILL.md": skillText("s3", "Grooms an otter.") });
  assert.deepEqual(await skillFilesReadBy(start), [disk.path("skills/s3/SKILL.md")]);
});

Deno.test("the cache notices every kind of change", async (t) => {
  using disk = await catalogueOnDisk();
  const skill = (name) => skillText(name, "Grooms an otter (獺 🦦).", "And a badger.");
  const changes = {
    "none": () => {},
    "an edit": () => disk.write({ "skills/s1/SKILL.md": skill("s1") }),
    async "an edit that keeps size and time"() {
      // Only `ctime` tells, and it counts whole seconds.
      await pause(1010 - Date.now() % 1000);
      const file = disk.path("skills/s1/SKILL.md");
      const { mtime } = Deno.statSync(file);
      disk.write({ "skills/s1/SKILL.md": skill("s1").replace("otter", "eagle") });
      Deno.utimeSync(file, mtime, mtime);
    },
    "a new skill": () => disk.write({ "skills/a/b/SKILL.md": skill("b") }),
    "a skill inside a skill": () => disk.write({ "skills/s2/inner/SKILL.md": skill("inner") }),
    "a shadowing skill": () => disk.write({ "skills/a0/SKILL.md": skill("s5") }),
    "a skill no longer shadowed": () => Deno.removeSync(disk.path("skills/a0/SKILL.md")),
    "a renamed folder": () => Deno.renameSync(disk.path("skills/s6"), disk.path("skills/z6")),
    "a broken skill": () => disk.write({ "skills/s7/SKILL.md": "No front matter." }),
    "a skill with a defect": () => disk.write({ "skills/s7/SKILL.md": "---\ndescription: An otter.\n---\n" }),
    "a link": () => disk.write({ "away/x/notes": "", "skills/a/link": { link: disk.path("away/later") } }),
    "the link's target": () => disk.write({ "away/later/SKILL.md": skill("later") }),
  };
  for (const [name, change] of Object.entries(changes)) {
    await t.step(name, async () => {
      await change();
      await settle();
      // Once as the cache is brought up to date, and once from it alone.
      await disk.assertCurrent();
      await disk.assertCurrent();
    });
  }
});

Deno.test("a damaged cache is made again", async () => {
  using disk = await catalogueOnDisk();
  await disk.assertCurrent();
  const damages = [
    () => new Uint8Array(),
    (bytes) => bytes.slice(0, bytes.length / 2),
    (bytes) => bytes.map((byte, at) => at === bytes.length - 9 ? byte ^ 1 : byte),
    (bytes) => bytes.map((byte) => byte === "R".charCodeAt(0) ? byte + 1 : byte),
  ];
  for (const damage of damages) {
    for (const file of disk.cacheFiles()) {
      Deno.writeFileSync(file, damage(Deno.readFileSync(file)));
      await disk.assertCurrent();
    }
  }
  assert.deepEqual(await skillFilesReadBy(() => disk.open().router.search(QUERY, 1)), []);
});

Deno.test("a cache folder that cannot be written costs nothing but time", async () => {
  using disk = await catalogueOnDisk();
  await disk.assertCurrent(disk.path("skills/s0/SKILL.md/cache"));
});

Deno.test("a skill that goes away after the start fails to load, and others are still found", async () => {
  using disk = await catalogueOnDisk();
  const { registry, router } = disk.open();
  Deno.removeSync(disk.path("skills/s1"), { recursive: true });
  assert.throws(() => registry.get("s1").body, { name: "InputError", message: /"s1" no longer loads/ });
  assert.equal((await router.search(QUERY, 1))[0].skill.name, "s7");
});

Deno.test("the cache folder keeps a bounded number of files", () => {
  using space = workspace();
  for (let data = 0; data < 40; data++) {
    new CacheFile(space.home, "test", `${data}`).write({ data, arrays: [] });
  }
  assert.equal([...Deno.readDirSync(join(space.home, "routing"))].length, 24);
});
