import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { serve, skillFiles, toolboxIn } from "../../tests/support/toolbox.js";
import { textMessage } from "../model/message.ts";
import { ModelError } from "../model/model.ts";

const tools = {
  use: "({ method, args }, ctx) => ctx[method](...args)",
  chunks: "async ({ path }, ctx) => (await Array.fromAsync(ctx.readChunks(path))).map((text) => text.length)",
  get:
    "async ({ url }, ctx) => { const reply = await ctx.fetch(url); return [reply.status, await reply.json()]; }",
  variable: `({ name }, ctx) => ctx.env[name] ?? "unset"`,
  forgiving: `(_, ctx) => ctx.complete("Hi").catch(() => "fallback")`,
};

async function withContext(files = {}, { keys, ...options } = {}) {
  const kit = toolboxIn({ ...skillFiles("probe", { tools, keys }), ...files }, options);
  await kit.load("probe");
  return Object.assign(kit, {
    use: (method, ...args) => kit.result("use", { method, args }),
    refused: (method, ...args) => kit.failure("use", { method, args }),
  });
}

const replying = (reply) => ({
  complete: async (request) => ({
    message: textMessage("assistant", await reply(request)),
    finishReason: "stop",
  }),
});

Deno.test("ctx reads and writes under the same policy as the file tools", async () => {
  await using kit = await withContext({
    "docs/a.txt": "line\u2028two",
    "docs/.env": "TOKEN=1",
    "docs/out.txt": { link: "../../private.txt" },
    "../private.txt": "private words",
    "long.txt": "é".repeat(2 ** 20),
  }, { grants: { write: true } });
  assert.equal(await kit.use("readFile", "docs/a.txt"), "line\u2028two");
  assert.deepEqual(JSON.parse(await kit.use("listFiles", "docs")), [{ path: "docs/a.txt", size: 10 }]);
  assert.deepEqual(JSON.parse(await kit.result("chunks", { path: "long.txt" })), [2 ** 19, 2 ** 19]);
  for (const path of ["../private.txt", "docs/out.txt", "docs/.env"]) {
    assert.match(await kit.refused("readSheet", path), /Not allowed/);
    assert.match(await kit.refused("readFile", path), /Not allowed/);
    assert.match(await kit.failure("chunks", { path }), /Not allowed/);
    assert.match(await kit.refused("writeFile", path, "x"), /Not allowed/);
    assert.match(await kit.refused("querySqlite", path, "select 1"), /Not allowed/);
  }
  assert.match(await kit.refused("listFiles", ".."), /Not allowed/);
  assert.match(await kit.refused("writeFile", "long.txt", "x", { overwrite: false }), /already exists/);
  assert.match(await kit.refused("readFile", 7), /Wrong arguments for ctx.readFile/);
  Deno.truncateSync(kit.space.path("long.txt"), 2 ** 30);
  assert.match(await kit.refused("readFile", "long.txt"), /the limit is 64 MB/);
});

Deno.test("ctx.fetch reaches declared hosts only, whatever else is allowed", async () => {
  await using other = serve(() => Response.json("other"));
  await using server = serve(({ path }) => path === "/" ? Response.json("é") : Response.redirect(other.url));
  const grants = { trust: true, hosts: ["127.0.0.1"] };
  await using kit = await withContext({}, { keys: `hosts: "${server.host}"\n`, grants });
  assert.equal(await kit.result("get", { url: server.url }), '[200,"é"]');
  for (const url of [other.url, `${server.url}/away`]) {
    assert.match(await kit.failure("get", { url }), /not among its declared hosts/);
  }
  assert.deepEqual(other.requests, []);
});

Deno.test("ctx.env holds declared variables, and never the provider's key even when trusted", async () => {
  const env = {
    LLM_API_KEY: "sk-provider-key",
    OPENAI_API_KEY: "short",
    COPY: "Bearer sk-provider-key",
    MINE: "m",
    X: "x",
  };
  const keys = "env: LLM_API_KEY, OPENAI_API_KEY, COPY, MINE\n";
  await using kit = await withContext({ "notes.txt": "sk-provider-key" }, {
    keys,
    env,
    grants: { trust: true },
  });
  const seen = [];
  for (const name of Object.keys(env)) seen.push(await kit.result("variable", { name }));
  assert.deepEqual(seen, ["unset", "unset", "unset", "m", "unset"]);
  assert.equal(await kit.use("readFile", "notes.txt"), "[hidden key]");
});

Deno.test("trust is asked once for each version of a skill", async () => {
  const fetch = () => Promise.resolve(Response.json(1));
  const options = { keys: "env: MINE\nhosts: api.test\n", env: { MINE: "m" }, fetch };
  await using kit = await withContext({}, { ...options, answers: ["always", "no"] });
  assert.equal(await kit.result("variable", { name: "MINE" }), "m");
  await kit.restart();
  await kit.load("probe");
  await kit.result("get", { url: "https://api.test" });
  assert.equal(kit.asked.length, 1);
  assert.match(kit.asked[0].detail, /api.test[^]*MINE/);

  kit.space.write({ "skills/probe/helper.ts": "// new" });
  assert.match(await kit.failure("variable", { name: "MINE" }), /declined/);
  assert.match(await kit.failure("get", { url: "https://api.test" }), /declined/);
  assert.equal(kit.asked.length, 2);

  Deno.writeTextFileSync(`${kit.space.home}/trust.json`, '{"version": 2}');
  assert.match(await kit.failure("variable", { name: "MINE" }), /newer version/);
});

Deno.test("ctx.complete checks the reply against the schema, and a failed provider ends the run", async () => {
  const replies = ["words", '```json\n{"n": 1}\n```', '{"n": "one"}', "Sure!"];
  const model = replying(() => replies.shift() ?? Promise.reject(new ModelError("auth", "bad key")));
  await using kit = await withContext({}, { model });
  const schema = { type: "object", properties: { n: { type: "number" } } };
  assert.equal(await kit.use("complete", "Hi"), "words");
  assert.equal(await kit.use("complete", "Hi", schema), '{"n":1}');
  assert.match(await kit.refused("complete", "Hi", schema), /does not fit the schema. n:/);
  assert.match(await kit.refused("complete", "Hi", schema), /not JSON/);
  await assert.rejects(kit.call("forgiving"), ModelError);
});

Deno.test("waiting for the user or the model does not count against the time limit", async () => {
  const [model, ask] = [replying(() => sleep(700, "slow")), () => sleep(700, "once")];
  await using kit = await withContext({}, { toolTimeoutMs: 500, model, ask });
  assert.equal(await kit.use("complete", "Hi"), "slow");
  await kit.use("writeFile", "a.txt", "written");
  assert.equal(kit.space.read("a.txt"), "written");
});

Deno.test("ctx.call reaches the tools of required skills, and no others", async () => {
  await using kit = await withContext({
    ...skillFiles("needed", { tools: { add: "({ a, b }) => ({ sum: a + b })" } }),
    ...skillFiles("stranger", { tools: { peek: "() => 1" } }),
  }, { keys: "requires_skills: needed\n", grants: { commands: true } });
  assert.equal(await kit.use("call", "add", { a: 1, b: 2 }), '{"sum":3}');
  for (const tool of ["peek", "use", "run_command"]) {
    assert.match(await kit.refused("call", tool, {}), /requires_skills/);
  }
});

Deno.test("ctx.querySqlite reads one file, changes nothing, and can be stopped", async () => {
  await using kit = await withContext();
  const database = new DatabaseSync(kit.space.path("a.db"));
  database.exec(
    "create table t(n, b); insert into t values (1, x'0102'), (9007199254740993, null), (3, 'c')",
  );
  database.close();
  const before = Deno.readFileSync(kit.space.path("a.db"));
  const query = async (...args) => JSON.parse(await kit.use("querySqlite", "a.db", ...args));

  assert.deepEqual(await query("/* two */ select n, b as n from t; -- done", { maxRows: 2 }), {
    columns: ["n", "n"],
    rows: [[1, "<blob of 2 bytes>"], ["9007199254740993", null]],
    truncated: true,
  });
  const failsMidway = "select json(x) from (select '1' x union all select '{')";
  assert.match(await kit.refused("querySqlite", "a.db", failsMidway), /malformed JSON/);
  assert.deepEqual((await query("select b from t where n < 9 order by n desc -- last")).rows[0], ["c"]);
  assert.equal((await query("pragma table_info(t)")).rows.length, 2);
  const copy = kit.space.path("copy.db");
  for (
    const sql of [
      "delete from t",
      "with x as (select 1) delete from t",
      "select 1; delete from t",
      `attach '${copy}' as other`,
      `vacuum into '${copy}'`,
      "pragma user_version = 5",
      "pragma journal_mode = wal",
    ]
  ) assert.match(await kit.refused("querySqlite", "a.db", sql), /read-?only|one statement/, sql);
  const endless = "with recursive c(n) as (select 1 union all select n + 1 from c) select count(*) from c";
  assert.match(await kit.refused("querySqlite", "a.db", endless, { timeoutMs: 200 }), /query timed out/);
  assert.deepEqual((await query("select b from t where n = ?", { parameters: [3] })).rows, [["c"]]);
  assert.deepEqual(Deno.readFileSync(kit.space.path("a.db")), before);
  assert.deepEqual([...Deno.readDirSync(kit.space.folder)].map(({ name }) => name).sort(), [
    "a.db",
    "skills",
  ]);
});
