import assert from "node:assert/strict";
import { workspace } from "./support/cli.js";
import { byPrompt, call, evalJson, evalProject, isJudge } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const KEY = "sk-from-the-environment";
const SAY = ["run", "Say hi"];

Deno.test("the openai client's own variables reach no other server", async () => {
  await using provider = scriptedProvider(["Hi."], { provider: "openrouter" });
  using space = workspace();
  const stray = Object.fromEntries(
    ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"].map((name) => [`OPENAI_${name}`, "stray"]),
  );
  const env = {
    ...provider.env,
    ...stray,
    OPENAI_CUSTOM_HEADERS: "X-Secret: stray\nAuthorization: stray",
    OPENAI_LOG: "debug",
    OPENROUTER_APP_TITLE: "Mine",
  };
  const { stdout } = await space.agent(SAY, { env });
  assert.equal(stdout, "Hi.\n");
  assert.ok(!JSON.stringify(provider.log).includes("stray"));
  const { headers } = provider.log.at(-1);
  assert.deepEqual([headers.authorization, headers["x-title"]], [`Bearer ${env.LLM_API_KEY}`, "Mine"]);
});

Deno.test("an environment key goes to a server that only .env names only after approval", async () => {
  await using provider = scriptedProvider(() => "Hi.");
  const cases = [
    [`LLM_BASE_URL=${provider.url}`, { OPENAI_API_KEY: KEY }],
    [`LLM_PROVIDER=ollama\nOLLAMA_HOST=${provider.host}`, { LLM_API_KEY: KEY, OLLAMA_HOST: "" }],
  ];
  for (const [dotEnv, env] of cases) {
    using space = workspace({ ".env": dotEnv });
    const { code, stderr } = await space.agent(SAY, { env });
    assert.equal(code, 2);
    assert.match(stderr, /only \.env.*--base-url/);
    assert.ok(!stderr.includes(KEY));
  }
  assert.deepEqual(provider.log, []);

  using space = workspace({ ".env": cases[0][0] });
  assert.equal((await space.agent([...SAY, "--base-url", provider.url], { env: cases[0][1] })).code, 0);
  assert.equal(provider.log[0].headers.authorization, `Bearer ${KEY}`);
});

Deno.test("a .env that brings its own key needs no approval, however it was saved", async () => {
  await using provider = scriptedProvider(["Hi."]);
  using space = workspace({
    ".env": `\ufeffLLM_BASE_URL=${provider.url} \r\nLLM_API_KEY="own"\r\nLLM_MODEL=\r\n`,
  });
  assert.equal((await space.agent(SAY, { env: { OPENAI_API_KEY: KEY } })).code, 0);
  assert.equal(provider.log[0].headers.authorization, "Bearer own");
});

Deno.test("a rejected key exits 3 and is printed nowhere, even with --debug", async () => {
  await using provider = scriptedProvider([{ status: 401, error: `Incorrect API key: ${KEY}` }]);
  using space = workspace();
  const { code, stdout, stderr } = await space.agent([...SAY, "--json", "--debug"], {
    env: { ...provider.env, LLM_API_KEY: KEY },
  });
  assert.equal(code, 3);
  assert.match(stderr, /Set LLM_API_KEY/);
  assert.ok(!(stdout + stderr).includes(KEY));
});

async function doctor(replies, options, files) {
  await using provider = scriptedProvider(replies, options);
  using space = workspace(files);
  const result = await space.agent(["doctor", "--json"], { env: provider.env });
  assert.ok(!result.stdout.includes(provider.env.LLM_API_KEY));
  const checks = Object.fromEntries(
    result.json().checks.map(({ name, status, detail }) => [name, `${status}: ${detail}`]),
  );
  return { code: result.code, ...checks };
}

Deno.test("doctor passes a working set-up, and warns of what will hold it back", async () => {
  const report = await doctor(["OK"], { ollama: { tiny: { parameters: 1e9, window: 2048 } } }, {
    "skills/broken/SKILL.md": "",
  });
  assert.equal(report.code, 0);
  for (const name of ["provider", "key", "model", "state"]) assert.match(report[name], /^ok/);
  assert.match(report.tools, /^warning.*too small/);
  assert.match(report.window, /^warning.*2,048/);
  assert.match(report.skills, /^warning.*broken.*agent validate/);
});

Deno.test("doctor reports a call that worked, the window in use, and a speed that it could not take", async () => {
  const lookUp = { calls: [{ name: "look_up", args: { word: "harbour" } }] };
  const report = await doctor([lookUp, { status: 400 }], {
    ollama: { big: { window: 131072, loaded: 8192 } },
  });
  assert.equal(report.code, 0);
  assert.equal(report.tools, "ok: a test call worked");
  assert.match(report.window, /^ok: 8,192 tokens now, and up to 32,768/);
  assert.match(report.speed, /^warning: Not measured/);
});

Deno.test("doctor gives the window of a model that its own test call made the server load", async () => {
  const listings = [{ id: "scripted", owned_by: "llamacpp", status: { value: "unloaded" } }];
  const load = () => {
    listings[0].meta = { n_ctx: 12288 };
    return "OK";
  };
  assert.equal((await doctor(load, { listings })).window, "ok: 12,288 tokens");
});

// Kiln-AI/Kiln#1549
Deno.test("GEval is graded by Claude on OpenRouter, and a score out of its bounds is still refused", async () => {
  const GEval = { criteria: "Dryness", evaluation_steps: ["Look."] };
  using space = evalProject({ fair: ["Rain?", { GEval }], wild: ["Wind?", { GEval }] });
  const judge = ({ messages }) =>
    JSON.stringify({ reason: "Dry.", score: /Gale/.test(messages[1].content) ? 99 : 5 });
  await using provider = scriptedProvider(byPrompt({ "Rain?": ["None."], "Wind?": ["Gale."] }, judge), {
    provider: "openrouter",
    model: "anthropic/claude-sonnet-5",
  });
  const { cases } = await evalJson(space, [], { env: provider.env });
  assert.deepEqual([cases.fair.status, cases.wild.status], ["pass", "error"]);
  assert.ok(provider.requests.filter(isJudge).every((body) => body.response_format));
});

// anomalyco/opencode#11141
Deno.test("a result far over a window that LM Studio does not state is shortened, and the task goes on", async () => {
  using space = workspace({ "log.txt": "The tide came in, and it went out again.\n".repeat(600) });
  await using provider = scriptedProvider((body, index) => {
    if (index === 0) return call("read_file", { path: "log.txt" });
    const tokens = Math.ceil(JSON.stringify(body).length / 4);
    const error = `Cannot truncate prompt with n_keep (${tokens}) >= n_ctx (3072)`;
    return tokens < 3072 ? "Read." : Response.json({ error }, { status: 400 });
  });
  const { stdout, stderr } = await space.agent(["run", "Read log.txt"], { env: provider.env });
  assert.equal(stdout, "Read.\n", stderr);
  assert.match(provider.requests.at(-1).messages.at(-1).content, /Cut to fit/);
});

Deno.test("doctor blames the part that failed", async () => {
  const badKey = await doctor([{ status: 401 }]);
  assert.equal(badKey.code, 3);
  assert.match(badKey.key, /^failed.*Set LLM_API_KEY/);
  const noModel = await doctor([{ status: 404, error: "model 'big' not found" }], {
    ollama: {},
    model: "big",
  });
  assert.match(noModel.model, /^failed.*ollama pull big/);
  const noTools = await doctor([{ status: 400, error: "It does not support tools" }, "OK"]);
  assert.match(noTools.tools, /^warning.*does not support tools/);
});

Deno.test("doctor with nothing set up says how to begin", async () => {
  using space = workspace();
  const { code, stdout } = await space.agent(["doctor"]);
  assert.equal(code, 2);
  assert.match(stdout, /failed +provider[^]*OPENROUTER_API_KEY/);
});
