import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { workspace } from "../../tests/support/cli.js";
import { addTallies, readTallies } from "./stats_store.ts";

const TALLY = { kind: "task", skill: "", name: "a", ms: 1, count: 1, errors: 0, tokens: 2, cost: null };

/** A process that adds two tallies together, `times` times, and prints a line after each. */
function writer(file, times) {
  const code = `
    import { addTallies } from ${JSON.stringify(import.meta.resolve("./stats_store.ts"))};
    for (let time = 0; time < ${times}; time++) {
      addTallies(${JSON.stringify(file)}, ${JSON.stringify([TALLY, { ...TALLY, name: "b" }])});
      console.log(time);
    }`;
  return new Deno.Command(Deno.execPath(), { args: ["eval", code], stdout: "piped" }).spawn();
}

const counts = (file) => readTallies(file).map(({ count }) => count);

Deno.test("twenty processes that create and write the database at once lose nothing", async () => {
  using space = workspace();
  const file = space.path("new/stats.db");
  await Promise.all(Array.from({ length: 20 }, () => writer(file, 3).output()));
  assert.deepEqual(counts(file), [60, 60]);
});

Deno.test("a kill keeps every finished write and no half of one", async () => {
  using space = workspace();
  const file = space.path("stats.db");
  const child = writer(file, Infinity);
  for await (const _ of child.stdout.values({ preventCancel: true })) break;
  child.kill("SIGKILL");
  await Promise.all([child.status, child.stdout.cancel()]);
  const [a, b] = counts(file);
  assert.ok(a >= 1 && a === b);
  addTallies(file, [TALLY]);
  assert.deepEqual(counts(file), [a + 1, b]);
});

Deno.test("a cost that is known for only some calls is their sum", () => {
  using space = workspace();
  const file = space.path("stats.db");
  addTallies(file, [TALLY, { ...TALLY, cost: 1 }, TALLY, { ...TALLY, cost: 2 }]);
  assert.equal(readTallies(file)[0].cost, 3);
});

Deno.test("a database from a newer version is neither read nor changed", () => {
  using space = workspace();
  const file = space.path("stats.db");
  const database = new DatabaseSync(file);
  database.exec("PRAGMA user_version = 2");
  database.close();
  const before = Deno.readFileSync(file);
  assert.throws(() => addTallies(file, [TALLY]), /newer version/);
  assert.throws(() => readTallies(file), /newer version/);
  assert.deepEqual(Deno.readFileSync(file), before);
});
