// How the cases are split among shards, and that a merge notices shards that disagree on it.
import assert from "node:assert/strict";
import { evalJson, evalProject, promptOf } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const NAMES = ["a", "b", "c", "d"];
const CASES = Object.fromEntries(NAMES.map((name) => [name, [name, { Equals: "yes" }]]));
const RECORDED = "evals/recorded";

function setSeconds(space, seconds) {
  for (const [at, name] of NAMES.entries()) {
    const file = `${RECORDED}/set/${name}.json`;
    const record = JSON.parse(space.read(file));
    record.trace.duration_ms = seconds[at] * 1000;
    space.write({ [file]: JSON.stringify(record) });
  }
}

/** `run(index, …flags)` runs one of two shards into the log of that name, and gives the names of its cases. */
function test(name, body) {
  Deno.test(name, async () => {
    using space = evalProject(CASES);
    await using provider = scriptedProvider(() => "yes");
    const { env } = provider;
    await space.agent(["eval", "--record", RECORDED], { env });
    setSeconds(space, [1, 1, 9, 1]);
    provider.requests.length = 0;
    async function run(index, ...flags) {
      const log = flags.includes("--dry-run") ? [] : ["--log", `${index}`];
      const { cases } = await evalJson(space, ["--shard", `${index}/2`, ...log, ...flags], { env });
      return Object.keys(cases).join("");
    }
    await body({ space, provider, run, merge: () => space.agent(["eval", "--merge", "1", "2"]) });
  });
}

test("a recording's durations balance a live run, a dry run and a replay", async ({ space, run, merge }) => {
  for (const flags of [[], ["--dry-run"], ["--replay", RECORDED]]) {
    assert.deepEqual([await run(1, ...flags), await run(2, ...flags)], ["c", "abd"]);
    assert.match((await merge()).stdout, /4 cases: 4 passed/);
  }
  Deno.renameSync(space.path(RECORDED), space.path("elsewhere"));
  assert.deepEqual([await run(1), await run(1, "--replay", "elsewhere")], ["ac", "c"]);
});

test("a recorded trial that cannot be read does not stop a live shard", async ({ space, run }) => {
  space.write({ [`${RECORDED}/set/a.json`]: "{", [`${RECORDED}/set/b.json`]: '{"version": 99}' });
  assert.deepEqual([await run(1), await run(2)], ["cd", "ab"]);
});

test("shards that record agree, whatever the first has written", async ({ space, run, merge }) => {
  const first = await run(1, "--record", RECORDED);
  setSeconds(space, [9, 1, 1, 1]);
  assert.deepEqual([first, await run(2, "--record", RECORDED), (await merge()).code], ["ac", "bd", 0]);
});

test("shards that were split differently never merge", async ({ space, run, merge }) => {
  await run(1);
  // The first leaves a case in neither shard, and the second also one in both.
  for (const [seconds, cases] of [[[1, 2, 3, 1], "ab"], [[9, 1, 1, 1], "bcd"]]) {
    setSeconds(space, seconds);
    assert.equal(await run(2), cases);
    const { code, stderr } = await merge();
    assert.deepEqual([code, /1 and 2 split the cases in different ways/.test(stderr)], [2, true], stderr);
  }
});

test("a resumed shard keeps its cases when the durations change", async ({ space, provider, run, merge }) => {
  await run(1);
  await run(2);
  space.write({ 2: space.read("2").replace(/.*\n$/, "") });
  setSeconds(space, [9, 1, 1, 1]);
  assert.deepEqual([await run(2, "--resume"), (await merge()).code], ["abd", 0]);
  assert.equal(provider.requests.length, NAMES.length + 1);
});

for (
  const [age, fields] of [["no count of cases", /"case_count":4,/], ["no plan", /"plan".*"case_count":4,/]]
) {
  test(`older shards, with ${age}, merge and resume`, async ({ space, provider, run, merge }) => {
    Deno.renameSync(space.path(RECORDED), space.path("elsewhere"));
    for (const index of [1, 2]) {
      await run(index);
      assert.match(space.read(`${index}`), fields);
      space.write({ [index]: space.read(`${index}`).replace(fields, "") });
    }
    Deno.renameSync(space.path("elsewhere"), space.path(RECORDED));
    assert.equal((await merge()).code, 0);
    assert.deepEqual([await run(1, "--resume"), await run(2, "--resume")], ["ac", "bd"]);
    assert.deepEqual([(await merge()).code, provider.requests.map(promptOf).sort()], [0, NAMES]);
  });
}
