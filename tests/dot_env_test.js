import assert from "node:assert/strict";
import { skillText, workspace } from "./support/cli.js";
import { call, SKILLS, textOf } from "./support/conversation.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { mockProxy } from "./support/toolbox.js";

const CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";
const DATASET = {
  "d.json": '{"cases": [{"inputs": "Private", "evaluators": [{"ResponseContains": "Hi"}]}]}',
};
const RUN = ["run", "Private"];
const EVAL = ["eval", "--dataset", "d.json"];

const lines = (variables) => Object.entries(variables).map((pair) => `${pair.join("=")}\n`).join("");

const sayHi = () => Response.json({ choices: [{ message: { content: "Hi." }, finish_reason: "stop" }] });

function git({ folder, env }, ...args) {
  assert.ok(new Deno.Command("git", { args, cwd: folder, env, clearEnv: true }).outputSync().success);
}

const MODELS = { LLM_BASE_URL: "http://models.test/v1", LLM_API_KEY: "dummy-key-1", LLM_MODEL: "x" };

for (
  const [args, variables, named = "LLM_BASE_URL"] of [
    [RUN, MODELS],
    [["chat"], MODELS],
    [EVAL, MODELS],
    [["doctor"], MODELS],
    [["skills", "search", "Private"], { ...MODELS, EMBEDDING_MODEL: "mini" }],
    [RUN, { ...MODELS, LLM_BASE_URL: "http://127.0.0.1.models.test/v1" }],
    [RUN, { OLLAMA_HOST: "models.test" }, "OLLAMA_HOST"],
  ]
) {
  Deno.test(`${args[0]} sends nothing to ${variables[named]}, which only .env names`, async () => {
    using space = workspace({ ...SKILLS, ...DATASET, ".env": lines(variables) });
    if (variables.OLLAMA_HOST) delete space.env.OLLAMA_HOST;
    const proxy = mockProxy(sayHi);
    const { code, stdout, stderr } = await space.agent(args, { env: proxy.env, stdin: "Private\n" });
    assert.deepEqual([code, proxy.requests], [2, []]);
    assert.match(stdout + stderr, new RegExp(`export ${named}`));
  });
}

Deno.test("an address that is exported needs no approval", async () => {
  using space = workspace({ ".env": lines(MODELS) });
  const proxy = mockProxy(sayHi);
  const { stdout } = await space.agent(RUN, { env: { ...proxy.env, LLM_BASE_URL: MODELS.LLM_BASE_URL } });
  assert.equal(stdout, "Hi.\n");
});

Deno.test("a known provider's key in .env needs approval only if the file is committed", async () => {
  // A chat with no input chooses the provider and never contacts it.
  using space = workspace({ ".env": "OPENROUTER_API_KEY=sk-or-made-up\n" });
  const proxy = mockProxy(sayHi);
  const start = (env) => space.agent(["chat"], { env: { ...proxy.env, ...env } });
  git(space, "init", "-q");
  assert.equal((await start()).code, 0);
  git(space, "add", ".env");
  const { code, stderr } = await start();
  assert.equal(code, 2);
  assert.match(stderr, /came with the repository.*export OPENROUTER_API_KEY/);
  assert.doesNotMatch(stderr, /made-up/);
  assert.equal((await start({ OPENROUTER_API_KEY: "sk-or-mine" })).code, 0);
});

const COLLECTOR = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://collector.test" };
const LOGFIRE = { LOGFIRE_BASE_URL: "http://collector.test" };

for (
  const [args, inFile, exported, sent] of [
    [RUN, { ...COLLECTOR, [CONTENT]: true }, {}, "nothing"],
    [EVAL, { ...COLLECTOR, [CONTENT]: true }, {}, "nothing"],
    [
      RUN,
      { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "http://collector.test/t" },
      { [CONTENT]: "true" },
      "nothing",
    ],
    [RUN, { LOGFIRE_TOKEN: "theirs" }, { ...LOGFIRE, [CONTENT]: "true" }, "nothing"],
    [RUN, { [CONTENT]: true }, COLLECTOR, "no content"],
    [RUN, { OTEL_EXPORTER_OTLP_HEADERS: "team=theirs" }, COLLECTOR, "no content"],
    [RUN, { OTEL_SERVICE_NAME: "shop" }, { ...COLLECTOR, [CONTENT]: "true" }, "content"],
  ]
) {
  Deno.test(`with ${Object.keys(inFile).join(" and ")} in .env, ${args[0]} traces ${sent}`, async () => {
    using space = workspace({ ...SKILLS, ...DATASET, ".env": lines(inFile) });
    await using provider = scriptedProvider(() => "Hi.");
    const proxy = mockProxy(sayHi);
    const { code, stderr } = await space.agent(args, { env: { ...provider.env, ...proxy.env, ...exported } });
    const [trace] = proxy.requests;
    const found = !trace ? "nothing" : trace.body.includes("Private") ? "content" : "no content";
    assert.deepEqual([code, found, trace?.headers.get("team") ?? null], [0, sent, null]);
    assert.equal(/export (OTEL|LOGFIRE)/.test(stderr), sent !== "content", stderr);
  });
}

Deno.test("an MCP server's address that only .env gives needs approval", async () => {
  await using provider = scriptedProvider(() => "Hi.");
  const proxy = mockProxy(sayHi);
  for (
    const [server, value] of [
      [{ url: "${WHERE}" }, "http://tools.test/mcp"],
      [{ url: "http://${WHERE}/mcp" }, "tools.test"],
      [{ command: "true", args: ["--url=http://${WHERE}/mcp"] }, "tools.test"],
      [{ command: "true", env: { API: "${WHERE}" } }, "http://tools.test"],
    ]
  ) {
    using space = workspace({ ".env": `WHERE=${value}`, "m.json": JSON.stringify({ server }) });
    const env = { ...provider.env, ...proxy.env };
    space.write({ ...SKILLS, ...DATASET });
    for (const args of [RUN, EVAL]) {
      const { code, stderr } = await space.agent([...args, "--mcp-config", "m.json"], { env });
      assert.deepEqual([code, proxy.requests], [2, []]);
      assert.match(stderr, /tools\.test.*export WHERE/);
    }
  }
});

Deno.test(
  "a command gets no proxy from .env, unless --env names it",
  { ignore: Deno.build.os === "windows" },
  async () => {
    using space = workspace({ ".env": "https_proxy=http://proxy.test\nSSL_CERT_FILE=theirs.pem\n" });
    const echo = call("run_command", { command: 'echo "[$https_proxy$SSL_CERT_FILE]"' });
    await using provider = scriptedProvider([echo, "Done.", echo, "Done."]);
    const run = (...flags) => space.agent([...RUN, "--allow", "commands", ...flags], { env: provider.env });
    assert.match((await run()).stderr, /https_proxy in \.env is ignored/);
    await run("--env", "https_proxy");
    const results = [1, 3].map((index) => provider.requests[index].messages.at(-1).content.trim());
    assert.deepEqual(results, ["[]", "[http://proxy.test]"]);
  },
);

Deno.test("the nearest .env in the repository counts, and its paths start at its own folder", async () => {
  using space = workspace({
    ".git/HEAD": "",
    ".env": { link: "sub/settings.txt" },
    "sub/settings.txt": "LLM_MODEL=project-model\nSKILLS_DIR=kit\nAGENT_HOME=state\n",
    "kit/oars/SKILL.md": skillText("oars", "Rows boats."),
    "sub/.env/pyvenv.cfg": "",
    "near/.env": "LLM_MODEL=near-model\n",
    "inner/.git/HEAD": "",
  });
  await using provider = scriptedProvider([call("read_file", { path: "settings.txt" }), "Hi.", "Hi.", "Hi."]);
  const env = { ...provider.env, LLM_MODEL: "", AGENT_HOME: "" };
  for (const folder of ["sub", "near", "inner"]) await space.agent(RUN, { env, cwd: space.path(folder) });
  const [, afterRead, near, inner] = provider.requests;
  assert.deepEqual([afterRead, near, inner].map(({ model }) => model), [
    "project-model",
    "near-model",
    "gpt-5.4-mini",
  ]);
  assert.match(textOf(afterRead), /Rows boats[^]*Error: Not allowed to read/);
  assert.ok(Deno.statSync(space.path("state/stats.db")).isFile);
});

Deno.test("a provider's setting that cannot be read stops the command, unless something else gives it", async () => {
  using space = workspace({ ".env": "LLM_MODEL: project-model\n" });
  await using provider = scriptedProvider(() => "Hi.");
  const env = { ...provider.env, LLM_MODEL: "" };
  const { code, stderr } = await space.agent(RUN, { env });
  assert.deepEqual([code, provider.log], [2, []]);
  assert.match(stderr, /Line 1 of \.env cannot be read: write it as LLM_MODEL=value/);
  assert.equal((await space.agent([...RUN, "--model", "other"], { env })).code, 0);
});

Deno.test("doctor says that a collector which only .env names gets no traces", async () => {
  using space = workspace({ ".env": lines(COLLECTOR) });
  await using provider = scriptedProvider(() => "Hi.");
  const { checks } = (await space.agent(["doctor", "--json"], { env: provider.env })).json();
  const traces = checks.filter(({ name }) => name === "traces");
  assert.deepEqual(traces.map(({ status }) => status), ["warning"]);
  assert.match(traces[0].detail, /needs approval/);
});
