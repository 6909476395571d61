// What an eval writes replaces nothing else, is private, and survives a second eval.
import assert from "node:assert/strict";
import { existsSync, linkSync } from "node:fs";
import { join } from "node:path";
import { scriptedProvider } from "./support/scripted_provider.js";
import { NOON, textBelow, tideProject } from "./support/tide_project.js";

const POSIX = { ignore: Deno.build.os === "windows" };
const savedLog = (stderr) => /Results are saved in (.*)/.exec(stderr)[1];

/** A model that answers only once it is released. */
function waitingProvider() {
  const [asked, released] = [Promise.withResolvers(), Promise.withResolvers()];
  const provider = scriptedProvider(() => {
    asked.resolve();
    return released.promise;
  });
  return { ...provider, asked: asked.promise, release: () => released.resolve("noon") };
}

Deno.test(
  "a report never replaces what the run reads or writes, but may replace an earlier report",
  POSIX,
  async () => {
    using space = tideProject({ a: { files: ["files/in.txt"], evaluators: [NOON] } }, {
      "evals/files/in.txt": "A fixture.",
      "alias.json": { link: "evals/d.json" },
      "earlier.json": "{}",
      "evals/other.json": JSON.stringify({ cases: [{ inputs: "Hi", evaluators: [NOON] }] }),
    });
    linkSync(space.path("evals/d.json"), space.path("twin.json"));
    await using provider = scriptedProvider(() => "noon");
    const run = (...args) => space.agent(["eval", ...args], { env: provider.env });
    await run("--record", "tapes", "--log", "saved.jsonl");
    const everything = () => textBelow(space, "evals", "skills", "tapes", "saved.jsonl");
    const before = everything();
    const inputs = [
      "evals/d.json",
      "alias.json",
      "twin.json",
      "evals/files/in.txt",
      "skills/tides/SKILL.md",
      "skills/tides/references/ports.md",
    ];
    const commands = [
      ...inputs.map((file) => ["--output", file]),
      ["--filter", "^a$", "--output", "evals/other.json"],
      ["--dry-run", "--output", "evals/d.json"],
      ["--log", "run.jsonl", "--output", "./run.jsonl"],
      ["--merge", "saved.jsonl", "--output", "saved.jsonl"],
      ["--compare", "saved.jsonl", "saved.jsonl", "--output", "saved.jsonl"],
      ["--regrade", "saved.jsonl", "--output", "saved.jsonl"],
      ["--replay", "tapes", "--output", "tapes/recording.json"],
    ];
    for (const { code, stderr } of await Array.fromAsync(commands, (args) => run(...args))) {
      assert.deepEqual([code, /would replace/.test(stderr)], [2, true], stderr);
    }
    assert.deepEqual([everything(), provider.requests.length], [before, 2]);
    const reports = [
      "earlier.json",
      ...["txt", "json", "md", "xml", "html"].map((kind) => `skills/tides/evals/r.${kind}`),
    ];
    for (let round = 0; round < 2; round++) {
      const { code, stderr } = await run(...reports.flatMap((file) => ["--output", file]));
      assert.equal(code, 0, stderr);
    }
  },
);

Deno.test("only its owner can read a log", POSIX, async () => {
  using space = tideProject(undefined, { "made.jsonl": "" });
  await using provider = scriptedProvider(() => "noon");
  for (const args of [[], ["--log", "logs/run.jsonl"], ["--log", "made.jsonl"]]) {
    const log = savedLog((await space.agent(["eval", ...args], { env: provider.env })).stderr);
    assert.equal(Deno.statSync(args[1] ? space.path(log) : log).mode & 0o777, 0o600);
  }
});

Deno.test("the log of a running eval is never pruned", async () => {
  using space = tideProject();
  await using slow = waitingProvider();
  await using quick = scriptedProvider(() => "noon");
  const first = space.agent(["eval"], { env: slow.env });
  await slow.asked;
  await space.agent(["eval", ...Array.from({ length: 55 }, (_, at) => `--model=m${at}`)], { env: quick.env });
  slow.release();
  assert.ok(existsSync(savedLog((await first).stderr)));
  assert.match((await space.agent(["eval", "--resume"], { env: slow.env })).stderr, /1 of 1 runs are done/);
  await space.agent(["eval"], { env: quick.env });
  assert.equal([...Deno.readDirSync(join(space.env.AGENT_HOME, "evals"))].length, 51);
});

Deno.test("a second eval is refused the log of one that is running", async () => {
  using space = tideProject();
  await using slow = waitingProvider();
  const run = () => space.agent(["eval", "--log", "run.jsonl"], { env: slow.env });
  const first = run();
  await slow.asked;
  const second = await run();
  slow.release();
  assert.deepEqual([(await first).code, second.code, /Another run is writing/.test(second.stderr)], [
    0,
    2,
    true,
  ]);
  assert.equal((await space.agent(["eval", "--merge", "run.jsonl"])).code, 0);
  assert.deepEqual([...Deno.readDirSync(space.folder)].map(({ name }) => name).sort(), [
    "evals",
    "run.jsonl",
    "skills",
  ]);
});
