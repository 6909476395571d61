import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { walk } from "../src/support/walk.ts";
import { AGENT, PROJECT, skillText, workspace } from "./support/cli.js";
import { datasetFile, evalJson, evalProject, promptOf } from "./support/eval_project.js";
import { DENO_RUN } from "./support/reused_process.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { serve, skillFiles } from "./support/toolbox.js";

const posix = { ignore: Deno.build.os === "windows" };
const linux = { ignore: Deno.build.os !== "linux" };
const RAIN = { rain: ["Weather forecast: rain?", { SkillWasLoaded: "weather" }] };
const callTool = (skill, tool, args) => ["skills", "call", skill, tool, "--args", JSON.stringify(args)];

async function run(space, [program, ...args], { env, stdin = "" } = {}) {
  const options = { args, cwd: space.folder, clearEnv: true, env: { ...space.env, ...env } };
  const child = new Deno.Command(program, { ...options, stdin: "piped", stdout: "piped", stderr: "piped" })
    .spawn();
  await new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});
  const { code, signal, stdout, stderr } = await child.output();
  return { code, signal, output: new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr) };
}

/** Kills the program half-way through its write to a matching file, and checks that no such file has changed. */
async function survivesKill(space, pattern, args, { env, stdin, main = join(PROJECT, "main.ts") } = {}) {
  const stored = () =>
    walk(space.root).filter((path) => pattern.test(path) && !/\.(tmp|lock)$/.test(path))
      .map((path) => [path, Deno.readFileSync(join(space.root, path))]);
  const before = stored();
  assert.notEqual(before.length, 0);
  const preload = join(PROJECT, "tests/support/die_in_write.js");
  const deno = [...DENO_RUN, "--preload", preload];
  const { signal, output } = await run(space, [...deno, main, ...args], {
    env: { ...env, DIE_IN_WRITE: pattern.source },
    stdin,
  });
  assert.equal(signal, "SIGKILL", output);
  assert.deepEqual(stored(), before);
}

/** V8 reserves 512 MB of it, so no 1 GB file fits. A cap on address space would stop V8 itself. */
const underMemoryCap = (space, args, options) =>
  run(space, ["sh", "-c", 'ulimit -d 1500000 && exec "$@"', "sh", ...AGENT, ...args], options);

function endless(text, init) {
  const piece = new TextEncoder().encode(text.repeat(2 ** 18 / text.length));
  return new Response(new ReadableStream({ pull: (controller) => controller.enqueue(piece) }), init);
}

Deno.test("a kill while a conversation is saved keeps the earlier turns", posix, async () => {
  using space = workspace();
  await using provider = scriptedProvider(() => "Noted.");
  const { env } = provider;
  await space.agent(["chat"], { env, stdin: "Remember 42\n" });
  await survivesKill(space, /conversations\//, ["chat", "--resume"], { env, stdin: "More\n" });
  assert.equal((await space.agent(["chat", "--resume"], { env, stdin: "Which?\n" })).code, 0);
  assert.equal(promptOf(provider.requests.at(-1)), "Remember 42");
});

Deno.test("a kill during an eval, and another while it resumes, lose no result", posix, async () => {
  using space = evalProject({ a: ["a", { Equals: "ok" }], b: ["b", { Equals: "ok" }] });
  await using provider = scriptedProvider((_, index) => (index === 1 && child.kill("SIGKILL"), "ok"));
  const { env } = provider;
  const flags = ["--concurrency", "1", "--log", "run.jsonl", "--resume"];
  const child = space.spawn(["eval", ...flags], { env });
  await child.stdin.close();
  assert.equal((await child.output()).signal, "SIGKILL");
  await survivesKill(space, /run\.jsonl/, ["eval", ...flags], { env });
  assert.equal((await evalJson(space, flags, { env })).report.summary.passed, 2);
  assert.deepEqual(provider.requests.map(promptOf), ["a", "b", "b"]);
});

Deno.test("a kill while a case is recorded again leaves a recording that replays", posix, async () => {
  const cases = (prompt) => ({ greeting: [prompt, { Equals: "ok" }] });
  using space = evalProject(cases("Hi"));
  await using provider = scriptedProvider(() => "ok");
  await space.agent(["eval", "--record", "tapes"], { env: provider.env });
  space.write(datasetFile(cases("Hello")));
  await survivesKill(space, /tapes\//, ["eval", "--record", "tapes"], { env: provider.env });
  space.write(datasetFile(cases("Hi")));
  assert.equal((await evalJson(space, ["--replay", "tapes"])).report.summary.passed, 1);
});

Deno.test("a kill while trust is stored keeps the earlier approvals", posix, async () => {
  const module = (path) => JSON.stringify(pathToFileURL(join(PROJECT, path)));
  using space = workspace({
    ...skillFiles("kit", { keys: "env: MINE\n", tools: { mine: "(_, ctx) => ctx.env.MINE" } }),
    "trust.json": '{"version":1,"skills":{"/earlier":"digest"}}',
    // The CLI asks only on a terminal.
    "approve.js": `
      import { loadRegistry } from ${module("src/skill/load.ts")};
      import { createPolicy } from ${module("src/tools/policy/policy.ts")};
      const registry = () => loadRegistry([{ path: Deno.realPathSync("skills"), source: "project" }]);
      const options = { registry, workingFolder: Deno.cwd(), grants: { hosts: [] }, env: { MINE: "m" } };
      const { trust } = createPolicy({ ...options, trustFile: "trust.json", ask: async () => "always" });
      await trust.variables(registry().get("kit"), new AbortController().signal);`,
  });
  await survivesKill(space, /trust\.json/, [], { main: "approve.js" });
});

Deno.test("a kill while the index is cached leaves search working", posix, async () => {
  const skill = (name) => [`skills/${name}/SKILL.md`, skillText(name, `Use for ${name}.`)];
  using space = workspace(Object.fromEntries(Array.from({ length: 300 }, (_, index) => skill(`s${index}`))));
  const search = ["skills", "search", "tides", "--json"];
  await space.agent(search);
  space.write(Object.fromEntries([skill("tides")]));
  await survivesKill(space, /cache\/routing\//, search);
  assert.equal((await space.agent(search)).json()[0].name, "tides");
});

Deno.test("a kill during --fix, write_file or --output leaves the user's file as it was", posix, async () => {
  using space = evalProject(RAIN, {
    "skills/mine/SKILL.md": skillText("mine", "Plans: a hike. Use for trips."),
    "notes.txt": "my notes",
    "report.json": "the last report",
  });
  await survivesKill(space, /mine\/SKILL\.md/, ["validate", "--fix"]);
  const write = callTool("weather", "write_file", { path: "notes.txt", content: "new notes" });
  await survivesKill(space, /notes\.txt/, [...write, "--allow", "write"]);
  await survivesKill(space, /report\.json/, ["eval", "--output", "report.json"]);
});

Deno.test("a log that can no longer be written costs neither the run nor its report", linux, async () => {
  using space = evalProject({ a: ["a", { Equals: "ok" }], b: ["b", { Equals: "ok" }] });
  // A pipe whose reader leaves stands in for a disk that fills up.
  await run(space, ["mkfifo", "log"]);
  const reader = Deno.openSync(space.path("log"), { read: true, write: true });
  await using provider = scriptedProvider((_, index) => (index === 0 && reader.close(), "ok"));
  const { code, report, stderr } = await evalJson(space, ["--log", "log"], { env: provider.env });
  assert.deepEqual([code, report.summary.passed], [0, 2]);
  assert.equal(stderr.match(/Further results are not saved/g).length, 1);
});

Deno.test("a closed stdout is met quietly, and never turns a failure into a pass", async () => {
  using space = evalProject({ wrong: ["Weather forecast: rain?", "NoSkillLoaded"] }, { "bad/SKILL.md": "" });
  for (const [args, code] of [[["validate", "bad"], 1], [["eval"], 1], [["stats"], 0]]) {
    const child = space.spawn(args);
    await Promise.all([child.stdout.cancel(), child.stdin.close()]);
    assert.doesNotMatch(await new Response(child.stderr).text(), /error|pipe/i, args[0]);
    assert.equal((await child.status).code, code, args[0]);
  }
});

Deno.test("a 1 GB file is refused with its limit, or read a page at a time", linux, async () => {
  for (
    const [file, args, expected, message] of [
      ["skills/big/SKILL.md", ["validate"], 1, /the limit is 4 MB/],
      ["evals/big.yaml", ["eval"], 2, /the limit is 20 MB/],
      [".env", ["skills", "list"], 2, /the limit is 1 MB/],
      ["big.txt", callTool("calculator", "read_file", { path: "big.txt" }), 0, /offset/],
      ["big.csv", callTool("data-analyst", "read_csv", { path: "big.csv" }), 1, /the limit is 500 MB/],
      ["big.json", callTool("data-analyst", "read_csv", { path: "big.json" }), 1, /the limit is 50 MB/],
    ]
  ) {
    using space = workspace({ [file]: "a,b\n".repeat(10_000) });
    Deno.truncateSync(space.path(file), 2 ** 30);
    const { code, output } = await underMemoryCap(space, args);
    assert.match(output, message, file);
    assert.equal(code, expected, file);
  }
});

Deno.test("an endless web page is cut", linux, async () => {
  using space = workspace();
  await using server = serve(() => endless("word "));
  const get = callTool("calculator", "http_get", { url: server.url });
  const { code, output } = await underMemoryCap(space, [...get, "--allow-host", server.host]);
  assert.equal(code, 0, output);
  assert.match(output, /word word[^]*5 MB/);
});

Deno.test("an endless reply from a provider is an error, in whatever form it comes", linux, async () => {
  using space = workspace();
  const typed = (type) => ({ headers: { "content-type": type } });
  const ollama = { ollama: { local: {} } };
  for (
    const [reply, message, options] of [
      [() => endless(`: ${"x".repeat(1000)}\n\n`, typed("text/event-stream")), /128 MB without ending/],
      [() => endless("x", typed("application/json")), /128 MB without ending/],
      [() => endless("x", { status: 400 }), /refused the request/],
      [() => endless("x"), /128 MB without ending/, ollama],
      [() => endless("x", { status: 400 }), /refused the request/, ollama],
    ]
  ) {
    await using provider = scriptedProvider(reply, options);
    const { code, output } = await underMemoryCap(space, ["run", "Hi"], { env: provider.env });
    assert.match(output, message);
    assert.equal(code, 3);
  }
});

Deno.test(
  "escape codes in skills, datasets and answers never leave validate or eval raw",
  posix,
  async () => {
    const CODES = "\x1b]0;title\x07\x1b[2J\x9b1m\u202e";
    using space = evalProject({ [`case ${CODES}`]: [`Hi ${CODES}`, { Equals: `no ${CODES}` }] }, {
      [`skills/bad${CODES}/SKILL.md`]: skillText(JSON.stringify(CODES), "Loud.", `[a](x${CODES}.md)\n`),
      [`odd${CODES}.yaml`]: JSON.stringify({ cases: [{ inputs: "Hi", evaluators: [`What${CODES}`] }] }),
    });
    await using provider = scriptedProvider(() => `Answer ${CODES}`);
    for (
      const [args, expected] of [
        [["validate"], 1],
        [["validate", "--fix", "--strict", "--format", "github"], 1],
        [["eval", "--verbose"], 1],
        [["eval", "--format", "markdown", "--record", "tapes"], 1],
        [["eval", "--dataset", `odd${CODES}.yaml`], 2],
      ]
    ) {
      const { code, stdout, stderr } = await space.agent(args, { env: provider.env });
      assert.equal(code, expected, stdout + stderr);
      for (const control of "\x1b\x07\x9b\u202e") {
        assert.ok(
          !(stdout + stderr).includes(control),
          args.join(" "),
        );
      }
    }
  },
);
