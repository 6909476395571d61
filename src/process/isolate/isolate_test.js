import assert from "node:assert/strict";
import { serve, skillFiles, toolboxIn } from "../../../tests/support/toolbox.js";
import { inspectSkillTools } from "../../tools/skill_tools.ts";
import { withoutImportKeyword } from "./lockdown.ts";

async function isolated(tools, { files, prelude, keys, ...options } = {}) {
  const kit = toolboxIn({ ...skillFiles("probe", { tools, prelude, keys }), ...files }, options);
  assert.deepEqual(await kit.load("probe"), []);
  return kit;
}

Deno.test("tools.ts may be TypeScript, and import its own files and the supplied libraries", async () => {
  await using kit = await isolated({
    all: `async () => [double(data.n), late, Papa.parse("a;b").data, stemmer("running"), "import it"]`,
    platform: `async () => [
      new Intl.NumberFormat("de").format(1.5), await new Blob(["b"]).text(), AbortSignal.timeout(9).aborted,
      (await crypto.subtle.digest("SHA-1", new TextEncoder().encode(""))).byteLength,
      await new Promise((done) => setTimeout(done, 1, "t")), (() => {}) instanceof Function,
    ]`,
    text: `() => { console.log("seen", { a: 1 }); return "plain"; }`,
    infinite: `() => 1 / 0`,
  }, {
    prelude: `import Papa from "papaparse"; import { stemmer } from "stemmer";
      import { double, late } from "./lib/maths.ts"; import data from "./data.json" with { type: "json" };
      import type { Missing } from "../../elsewhere.ts";`,
    files: {
      "skills/probe/lib/maths.ts":
        "\uFEFFexport const double = (n: number) => n * 2;\r\nexport const late = await 1;",
      "skills/probe/data.json": '{"n": 21}',
    },
  });
  assert.deepEqual(JSON.parse(await kit.result("all")), [42, 1, [["a", "b"]], "run", "import it"]);
  assert.deepEqual(JSON.parse(await kit.result("platform")), ["1,5", "b", false, 20, "t", true]);
  assert.equal(await kit.result("text"), "plain");
  assert.equal(await kit.result("infinite"), "Infinity");
  assert.deepEqual(kit.notices, ["probe: seen { a: 1 }"]);
});

Deno.test("a tool has no way to a file or a host but ctx", async () => {
  await using server = serve(() => new Response("private words"));
  const load = "`import(${JSON.stringify(file)}, { with: { type: 'json' } })`";
  const attempts = {
    deno: ["({ file }) => Deno.readTextFile(file)", /Use ctx/],
    environment: ["() => process.env", /Use ctx/],
    network: ["({ url }) => fetch(url)", /Use ctx/],
    worker: ["({ file }) => new Worker(file)", /Use ctx/],
    builtin: [`() => import("node:fs")`, /Cannot import/],
    absolute: [`({ file }) => import(file, { with: { type: "json" } })`, /Cannot import/],
    parent: [`() => import("../../data.json", { with: { type: "json" } })`, /Cannot import/],
    link: [`() => import("./link.json", { with: { type: "json" } })`, /Cannot import/],
    evaluated: [`({ file }) => (0, eval)(${load})`, /Use ctx/],
    built: [`({ file }) => Function("return " + ${load})()`, /code from text/],
    asynchronous: [`({ file }) => (async () => {}).constructor("return " + ${load})()`, /code from text/],
    generator: [
      `({ file }) => (function* () {}).constructor("yield " + ${load})().next().value`,
      /code from text/,
    ],
    timer: [`({ file }) => new Promise(() => setTimeout(${load}))`, /not a function/],
  };
  const tools = Object.fromEntries(Object.entries(attempts).map(([name, [run]]) => [name, run]));
  await using kit = await isolated(tools, {
    grants: { trust: true, hosts: [server.host] },
    files: { "data.json": '"private words"', "skills/probe/link.json": { link: "../../data.json" } },
  });
  for (const [name, [, refusal]] of Object.entries(attempts)) {
    assert.match(
      await kit.failure(name, { file: kit.space.path("data.json"), url: server.url }),
      refusal,
      name,
    );
  }
  assert.deepEqual(server.requests, []);
});

Deno.test("nothing that a tool can get hold of makes code from text or belongs to Deno", async () => {
  const search = `async (_, ctx) => {
    const samples = [function* () {}, async () => {}, async function* () {}, AbortSignal.timeout(1), new Response("")];
    const seen = new Set([globalThis, ctx, require, Papa, maths, ...samples]);
    const found = [];
    for (const value of seen) {
      if (Object(value) !== value) continue;
      if (value instanceof Promise) value.catch(() => {});
      seen.add(Object.getPrototypeOf(value));
      for (const key of Reflect.ownKeys(value)) {
        const { value: held, get, set } = Object.getOwnPropertyDescriptor(value, key);
        for (const next of [held, get, set, value === globalThis && value[key]]) seen.add(next);
        const isCompiler = key === "name" && typeof value === "function" && /^(Async)?(Generator)?Function$/.test(held);
        if (isCompiler || /^(evalContext|getBuiltinModule|readTextFile|importScripts)$/.test(String(key))) found.push(key);
      }
    }
    return [seen.size > 1000, found];
  }`;
  const prelude = `import Papa from "papaparse"; import * as maths from "mathjs/number";`;
  await using kit = await isolated({ search }, { prelude });
  assert.deepEqual(JSON.parse(await kit.result("search")), [true, []]);
});

Deno.test("an import that the compiler missed cannot be parsed, and other uses of the word keep their meaning", () => {
  assert.throws(() => new Function(withoutImportKeyword(`return import("node:fs")`)), SyntaxError);
  const code =
    `const important = { import: "import" }; return /^import$/.test(important.import) && \`import\``;
  assert.equal(new Function(withoutImportKeyword(code))(), "import");
});

Deno.test("an endless loop is stopped, and the next call works", async () => {
  await using kit = await isolated({ spin: "() => { while (true); }", fine: "() => 1" }, {
    toolTimeoutMs: 1000,
  });
  assert.match(await kit.failure("spin"), /timed out after 1 s/);
  assert.equal(await kit.result("fine"), "1");
});

Deno.test("a memory hog, a crash or a throw is a tool error, and the next call works", async () => {
  await using kit = await isolated({
    hog: "() => { for (const kept = [];;) kept.push(new Uint8Array(2 ** 26).fill(1)); }",
    crash: `() => new Promise(() => setTimeout(() => { throw new Error("late fault"); }))`,
    recurse: "function again() { again(); }",
    circular: "() => { const a = {}; return a.a = a; }",
    fine: "() => 1",
  });
  assert.match(await kit.failure("hog"), /out of memory/);
  assert.match(await kit.failure("crash"), /crashed.*late fault/);
  assert.match(await kit.failure("recurse"), /call stack/);
  assert.match(await kit.failure("circular"), /circular/);
  assert.equal(await kit.result("fine"), "1");
});

Deno.test("an abort stops a busy tool", async () => {
  const stop = new AbortController();
  const tools = { spin: `async () => { console.log("started"); while (true); }` };
  await using kit = await isolated(tools, { onNotice: () => stop.abort() });
  await assert.rejects(kit.call("spin", {}, { signal: stop.signal }), { name: "AbortError" });
});

Deno.test("a tools.ts that does not load says why, and costs the skill only its tools", async () => {
  await using kit = toolboxIn(skillFiles("probe"));
  for (
    const [source, cause] of [
      ["export default [\n{ name: ", /tools.ts has a syntax error.*\(2:/],
      ["export const tools = [];", /default export must be a list/],
      [`export default [{ name: "a", description: "A." }];`, /Tool 1 .*"run"/],
      [`import fs from "node:fs"; export default [fs];`, /Cannot import "node:fs"/],
    ]
  ) {
    kit.space.write({ "skills/probe/tools.ts": source });
    assert.match((await kit.load("probe")).join(), cause);
  }
  await assert.rejects(inspectSkillTools({ folder: kit.space.path("skills/probe") }), { name: "InputError" });
});

Deno.test("tools are listed once for each content, and an edit takes effect", async () => {
  const prelude = `console.log("loading ${crypto.randomUUID()}");`;
  await using kit = await isolated({ version: "() => 1" }, { prelude });
  await kit.restart();
  await kit.load("probe");
  assert.equal(kit.notices.length, 1);
  kit.space.write(skillFiles("probe", { tools: { version: "() => 2" } }));
  await kit.load("probe");
  assert.equal(await kit.result("version"), "2");
});

Deno.test("a tool may declare that it only reads, and may leave out its parameters", async () => {
  const write = `(_, ctx) => ctx.writeFile("a.txt", "x")`;
  await using kit = await isolated({ reader: `${write}, readOnly: true`, writer: write }, {
    grants: { write: true },
  });
  const [reader, writer] = ["reader", "writer"].map((name) => kit.toolbox.find(name));
  assert.deepEqual([reader.readOnly, writer.readOnly], [true, undefined]);
  assert.deepEqual(writer.parameters, { type: "object", properties: {}, additionalProperties: true });
  assert.match(await kit.failure("reader"), /reader is declared readOnly, so it cannot write/);
  await kit.result("writer", { anything: 1 });
  assert.equal(kit.space.read("a.txt"), "x");
});
