import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { openSkill } from "./harness.js";

const SCHEMA = `
  CREATE TABLE teams (id INTEGER PRIMARY KEY, name TEXT);
  CREATE TABLE "daily ""cost""" (team INTEGER REFERENCES teams(id), "order" TEXT, "spend €" REAL);
  CREATE VIEW broken AS SELECT gone FROM teams;
  INSERT INTO teams VALUES (1, 'web'), (2, 'data');
  INSERT INTO "daily ""cost""" VALUES (1, 'a', 0.1), (1, 'b', 0.2), (2, 'c', 5);`;
const COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";

Deno.test("metrics-database in the sandbox", async (test) => {
  await using skill = await openSkill("metrics-database", {
    files: { "notes.txt": "Not a database.".repeat(20) },
  });
  const path = "metrics.db";
  const database = new DatabaseSync(skill.space.path(path));
  database.exec(SCHEMA);
  database.close();
  const query = (sql, args) => skill.json("query_database", { path, sql, ...args });
  const error = (sql, args) => skill.error("query_database", { path, sql, ...args });

  await test.step("the schema spells names as SQL needs them, and survives a broken view", async () => {
    const { tables: [broken, cost, teams] } = await skill.json("describe_database", { path });
    assert.match(broken.note, /no such column: gone/);
    assert.deepEqual(cost, {
      name: '"daily ""cost"""',
      columns: ["team INTEGER REFERENCES teams(id)", '"order" TEXT', '"spend €" REAL'],
      example: [1, "a", 0.1],
      rows: 3,
    });
    assert.deepEqual(teams.columns, ["id INTEGER PRIMARY KEY", "name TEXT"]);
    assert.deepEqual((await skill.json("describe_database", { path, table: cost.name })).tables, [cost]);
    assert.match(await skill.error("describe_database", { path, table: "team" }), /The tables are .*teams/);
  });

  await test.step("a query gives rows without float noise, in a code fence or not", async () => {
    const sql =
      'SELECT name, sum("spend €") AS spend FROM teams JOIN "daily ""cost""" ON team = id GROUP BY id;';
    const expected = { columns: ["name", "spend"], rows: [["web", 0.3], ["data", 5]] };
    assert.deepEqual(await query(sql), expected);
    assert.deepEqual(await query("```sql\n" + sql + "\n```"), expected);
  });

  await test.step("a long result is cut, and says so", async () => {
    const { rows, note } = await query(`${COUNTING} SELECT i FROM n`);
    assert.equal(rows.length, 50);
    assert.match(note, /Only the first 50 rows/);
    assert.equal((await query(`${COUNTING} SELECT i FROM n`, { max_rows: 1e6 })).rows.length, 500);
    const wide = await query(`${COUNTING} SELECT hex(zeroblob(5000)) FROM n`, { max_rows: 500 });
    assert.match(wide.rows[0][0], /… \(10000 characters\)$/);
    assert.match(wide.note, /Select fewer columns/);
  });

  await test.step("a wrong name is answered with the right ones", async () => {
    assert.match(
      await error("SELECT title FROM teams"),
      /no such column: title[^]*teams has the columns id, name/,
    );
    assert.match(await error("SELECT * FROM users"), /The tables are broken, "daily ""cost""", teams/);
    assert.match(await error('SELECT sum("title") FROM teams'), /no such column/);
  });

  await test.step("a fault in a later row is an error, not a shorter result", async () => {
    assert.match(await error("SELECT json(iif(id = 1, '{}', name)) FROM teams"), /malformed JSON/);
  });

  await test.step("nothing changes the file or makes another", async () => {
    const before = Deno.readFileSync(skill.space.path(path));
    for (
      const sql of [
        "DELETE FROM teams",
        "SELECT 1; DROP TABLE teams",
        "WITH a AS (SELECT 1) DELETE FROM teams",
      ]
    ) {
      assert.match(await error(sql), /read-?only|one statement|syntax error/i, sql);
    }
    assert.match(await error("SELECT 1", { path: "absent.db" }), /no file absent.db/);
    assert.match(await skill.error("describe_database", { path: "notes.txt" }), /not a (SQLite )?database/);
    assert.deepEqual(Deno.readFileSync(skill.space.path(path)), before);
    assert.deepEqual([...Deno.readDirSync(skill.space.folder)].map(({ name }) => name).sort(), [
      path,
      "notes.txt",
    ]);
  });

  await test.step("a view that never ends is stopped, and its columns are still given", async () => {
    const slow = new DatabaseSync(skill.space.path("slow.db"));
    slow.exec(`CREATE VIEW endless AS ${COUNTING} SELECT i FROM n`);
    slow.close();
    const { tables: [endless] } = await skill.json("describe_database", { path: "slow.db" });
    assert.deepEqual(endless.columns, ["i"]);
    assert.match(endless.note, /timed out/);
  });
});
