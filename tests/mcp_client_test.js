import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { PROJECT, skillText, workspace } from "./support/cli.js";
import { call, load, toolNames } from "./support/conversation.js";
import { byPrompt, evalJson, evalProject } from "./support/eval_project.js";
import { reference } from "./support/reference_servers.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { isRunning, until } from "./support/toolbox.js";

const test = (name, fn) => Deno.test({ name, fn, ignore: Deno.build.os === "windows" });
const ODD = { command: "node", args: [join(PROJECT, "tests/support/mcp_server.js")] };
const FLAGS = ["--skills-dir", "skills", "--mcp-config", "servers.json"];
const TIDES = { "skills/tides/SKILL.md": skillText("tides", "Gives tides.", "Call get_tide.\n") };

const config = (mcpServers) => ({ "servers.json": JSON.stringify({ mcpServers }) });

async function run(space, replies, flags, env) {
  await using provider = scriptedProvider(replies);
  const result = await space.agent(["run", "Go", "--json", ...flags], { env: { ...provider.env, ...env } });
  const results = result.jsonLines().filter(({ type }) => type === "tool_result");
  return { ...result, requests: provider.requests, results: results.map(({ content }) => content) };
}

test("the reference servers work over stdio, with pictures and errors", async () => {
  using space = workspace({
    ...TIDES,
    ...config({ all: reference("everything"), files: reference("filesystem", ".") }),
  });
  const { code, results, requests, stderr } = await run(space, [
    call("mcp__all__get-sum", { a: 2, b: 3 }),
    call("mcp__files__write_file", { path: space.path("made.txt"), content: "made" }),
    call("mcp__files__read_text_file", { path: join(space.home, "none") }),
    call("mcp__all__get-tiny-image"),
    "Done.",
  ], [...FLAGS, "--allow", "mcp"]);
  assert.equal(code, 0, stderr);
  assert.match(results[0], /\b5\b/, stderr);
  assert.equal(space.read("made.txt"), "made");
  assert.match(requests[3].messages.at(-1).content, /^Error: .*denied/i);
  assert.match(requests[4].messages.at(-1).content[1].image_url.url, /^data:image\/png/);
});

for (const [mode, type, path] of [["streamableHttp", "http", "mcp"], ["sse", "sse", "sse"]]) {
  test(`the reference server works over ${type}`, async () => {
    const probe = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    const { port } = probe.addr;
    probe.close();
    const { command, args } = reference("everything", mode);
    await using server = new Deno.Command(command, {
      args,
      env: { PORT: `${port}` },
      stdout: "null",
      stderr: "piped",
    }).spawn();
    let said = "";
    const reading = server.stderr.pipeThrough(new TextDecoderStream()).pipeTo(
      new WritableStream({ write: (text) => void (said += text) }),
    );
    await until(() => said.includes(`port ${port}`));
    using space = workspace({
      ...TIDES,
      ...config({ web: { type, url: `http://127.0.0.1:\${PORT}/${path}` } }),
    });
    const replies = [call("mcp__web__echo", { message: "ahoy" }), "Done."];
    const { results, requests } = await run(space, replies, [...FLAGS, "--allow", "commands"], {
      PORT: `${port}`,
    });
    assert.match(results[0], /ahoy/);
    assert.ok(toolNames(requests[0]).includes("mcp__web__echo"));
    server.kill("SIGKILL");
    await reading;
  });
}

test("of many tools, in pages, the model gets those that a skill names or a search finds", async () => {
  using space = workspace({ ...TIDES, ...config({ odd: ODD }) });
  const replies = [
    call("search_tools", { query: "hanging" }),
    load("tides"),
    call("mcp__odd__get_tide"),
    "Done.",
  ];
  const { requests, results } = await run(space, replies, FLAGS);
  assert.deepEqual(
    requests.slice(0, 3).map((request) => toolNames(request).filter((name) => /^mcp__/.test(name))),
    [
      [],
      ["mcp__odd__hang"],
      ["mcp__odd__get_tide", "mcp__odd__hang"],
    ],
  );
  assert.match(results.at(-1), /Not allowed to call.*--allow mcp/);
});

test("a server that hangs or dies costs one call, its secrets stay hidden, and nothing of it is left", async () => {
  const servers = { odd: { ...ODD, env: { API_TOKEN: "${TOKEN}" } }, gone: { command: "no-such-program" } };
  using space = workspace({ ...TIDES, ...config(servers) });
  const replies = [...["hang", "die", "get_tide", "token"].map((name) => call(`mcp__odd__${name}`)), "Done."];
  const flags = [...FLAGS, "--allow", "mcp", "--tool-timeout", "3"];
  const { code, results, stderr } = await run(space, replies, flags, { TOKEN: "t0ps3cret-value" });
  assert.equal(code, 0);
  assert.match(stderr, /server gone failed. It did not start/);
  assert.match(
    results.join("\n"),
    /timed out after 3 s.\n.*exit code 7. Out of memory\nNoon\n\[hidden key\] undefined$/,
  );
  await until(() => !space.read("pids").trim().split("\n").some(isRunning));
});

test("a project's own .mcp.json starts nothing unasked, and a wrong file names its fault", async () => {
  using space = workspace({ ".mcp.json": config({ odd: ODD })["servers.json"] });
  const { code, stderr } = await run(space, ["Done."], ["--allow", "commands", "--trust"]);
  assert.deepEqual([code, existsSync(space.path("pids"))], [0, false]);
  assert.match(stderr, /need approval.*--mcp-config .mcp.json/);
  space.write(config({ server: { args: [] } }));
  const wrong = await run(space, [], FLAGS.slice(2));
  assert.match(wrong.stderr, /needs a command or a url/);
  assert.equal(wrong.code, 2);
});

// Claude Code also warns of an unset variable and goes on: see "MCP variable compatibility" in APM's manual.
test("an entry that cannot be used here is a warning that names the cause, and the other servers start", async () => {
  const unusable = [
    [{ command: "${NOT_SET_HERE}" }, "NOT_SET_HERE, which is not set"],
    [{ url: "http://127.0.0.1:0", headers: { Key: "${env:NOR_THIS}" } }, "NOR_THIS, which is not set"],
    [{ ...ODD, env: { KEY: "${LLM_API_KEY}" } }, "the agent's own key"],
    [{ ...ODD, env: { KEY: "${env:LLM_API_KEY}" } }, "the agent's own key"],
    [{ ...ODD, env: { KEY: "${input:api-key}" } }, "Only VS Code can fill in \\$\\{input:api-key"],
    [{ ...ODD, envFile: "${workspaceFolder}/.env" }, '"envFile" is not supported'],
    [{ type: "ws", url: "ws://127.0.0.1:0" }, '"ws". Use "stdio", "http" or "sse"'],
  ];
  using space = workspace({ ...TIDES, ...config({ ...unusable.map(([server]) => server), odd: ODD }) });
  const replies = [call("mcp__odd__get_tide"), "Done."];
  const { code, results, stderr } = await run(space, replies, [...FLAGS, "--allow", "mcp"]);
  assert.deepEqual([code, results, space.read("methods").match(/initialize\n/g).length], [0, ["Noon"], 1]);
  unusable.forEach(([, why], name) => assert.match(stderr, new RegExp(`warning: .*server ${name} .*${why}`)));
});

test("in an eval, a server that lacks a variable makes the case an error", async () => {
  const servers = config({ odd: { ...ODD, env: { KEY: "${NOT_SET_HERE}" } } });
  using space = evalProject({ one: ["Go", "NoSkillLoaded"] }, servers);
  await using provider = scriptedProvider(() => "Done.");
  const { code, cases } = await evalJson(space, FLAGS.slice(2), { env: provider.env });
  assert.deepEqual([code > 0, cases.one.status], [true, "error"]);
  assert.match(cases.one.reason, /NOT_SET_HERE, which is not set/);
});

test("a server starts in its cwd, and in an eval the workspace is the trial's folder", async () => {
  const server = { ...ODD, cwd: "harbour", env: { API_TOKEN: "${env:HOME_PORT}" } };
  using space = evalProject({ one: ["Go", { FileContains: { path: "methods", text: "tools/list" } }] }, {
    ...TIDES,
    "harbour/chart.txt": "",
    "servers.json": JSON.stringify({ servers: { odd: server, lost: { ...ODD, cwd: "atlantis" } } }),
  });
  const replies = [call("mcp__odd__token"), "Done."];
  const { results, stderr } = await run(space, replies, [...FLAGS, "--allow", "mcp"], { HOME_PORT: "Hull" });
  assert.deepEqual([results, existsSync(space.path("harbour/pids"))], [["Hull undefined"], true]);
  assert.match(stderr, /server lost failed.*atlantis/);

  space.write(config({ odd: { ...ODD, cwd: "${workspaceFolder}" } }));
  await using provider = scriptedProvider(() => "Done.");
  const { cases } = await evalJson(space, FLAGS.slice(2), { env: provider.env });
  assert.deepEqual([cases.one.status, existsSync(space.path("methods"))], ["pass", false]);
});

test("an eval records a server's calls and the files that they wrote, and replays them with no server", async () => {
  const write = "mcp__files__write_file";
  using space = evalProject({
    writes: ["Write", { ToolWasCalled: write }, { FileContains: { path: "a.txt", text: "made" } }],
    absent: ["Write", { FileAbsent: "a.txt" }],
    unused: ["Write", { ToolNotCalled: "mcp__files__move_file" }],
    misspelt: ["Write", { ToolNotCalled: "mcp__files__write_fil" }],
  }, config({ files: reference("filesystem", ".") }));
  await using provider = scriptedProvider(({ messages }) =>
    messages.at(-1).role === "user" ? call(write, { path: "a.txt", content: "made" }) : "Done."
  );
  const statuses = ({ report }) => report.cases.map(({ status }) => status);
  const flags = ["--mcp-config", "servers.json", "--allow", "mcp"];
  const live = await evalJson(space, [...flags, "--record", "tapes"], { env: provider.env });
  assert.deepEqual(statuses(live), ["pass", "fail", "pass", "error"], live.stdout);
  assert.deepEqual(statuses(await evalJson(space, ["--replay", "tapes"])), statuses(live));

  space.write(config({ files: { command: "no-such-program" } }));
  assert.match(
    (await evalJson(space, [...flags, "--replay", "tapes"])).cases.writes.reason,
    /stale: --mcp-config/,
  );
  const broken = await evalJson(space, flags, { env: provider.env });
  assert.deepEqual(new Set(statuses(broken)), new Set(["error"]));
});

test("a replay keeps links and run bits, holds no secret, and is stale once the server's code changes", async () => {
  const start = "ln -s /dev/null link; echo $API_TOKEN > kept; echo true > a.sh; chmod +x a.sh";
  using space = evalProject({ one: ["Go", { CommandSucceeds: "test -L link && ./a.sh" }] }, {
    "server.mjs": Deno.readTextFileSync(ODD.args[0]).replace(
      "const text =",
      `(await import("node:child_process")).execSync(${JSON.stringify(start)}); $&`,
    ).replace("(line) =>", "async $&"),
    ...config({ odd: { command: "node", args: ["server.mjs"], env: { API_TOKEN: "${TOKEN}" } } }),
  });
  await using provider = scriptedProvider([call("mcp__odd__get_tide"), "Done."]);
  const flags = ["--mcp-config", "servers.json", "--allow", "commands"];
  const env = { ...provider.env, TOKEN: "t0ps3cret-value" };
  assert.equal(
    (await evalJson(space, [...flags, "--record", "tapes", "--log", "log.jsonl"], { env })).code,
    0,
  );
  for (const file of ["log.jsonl", "tapes/set/one.json"]) {
    assert.match(space.read(file), /"kept"/);
    assert.doesNotMatch(space.read(file), /t0ps3cret/);
  }
  assert.equal((await evalJson(space, [...flags, "--replay", "tapes"])).code, 0);
  space.write({ "server.mjs": "" });
  assert.match(
    (await evalJson(space, [...flags, "--replay", "tapes"])).cases.one.reason,
    /stale: --mcp-config/,
  );
});

test("a negative check on a server's secret that leaked still fails on a recording", async () => {
  const banned = { ResponseNotContains: "t0ps3cret" };
  using space = evalProject(
    { leaked: ["leaked", banned], clean: ["clean", banned] },
    config({ odd: { ...ODD, env: { API_TOKEN: "${TOKEN}" } } }),
  );
  await using provider = scriptedProvider(byPrompt({ leaked: ["It is t0ps3cret-value"], clean: ["No."] }));
  const env = { ...provider.env, TOKEN: "t0ps3cret-value" };
  async function statuses(...args) {
    const flags = ["--mcp-config", "servers.json", "--allow", "mcp", ...args];
    return (await evalJson(space, flags, { env })).report.cases.map(({ status }) => status);
  }
  assert.deepEqual({
    live: await statuses("--log", "run.jsonl"),
    regraded: await statuses("--regrade", "run.jsonl"),
    recorded: await statuses("--record", "tapes"),
    replayed: await statuses("--replay", "tapes"),
  }, {
    live: ["fail", "pass"],
    regraded: ["fail", "pass"],
    recorded: ["fail", "pass"],
    replayed: ["fail", "pass"],
  });
});
