import assert from "node:assert/strict";
import { join } from "node:path";
import { skillText, workspace } from "./support/cli.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const PRIVATE = "marzipan";
const TASK = ["run", `Greet ${PRIVATE}`];
const SKILLS = {
  "skills/greet/SKILL.md": skillText(
    "greet",
    "Greets people.",
    "Be kind.\n",
    "version: 1.10\ncategory: social\n",
  ),
  "skills/toast/SKILL.md": skillText("toast", "Writes toasts.", "Be brief.\n", "requires_skills: greet\n"),
};

/** Loads a skill, asks for a file that it lacks, and answers. */
function greeter() {
  const steps = [
    { calls: [{ name: "load_skill", args: { skill_name: "greet" } }] },
    { calls: [{ name: "read_skill_file", args: { skill_name: "greet", file_path: PRIVATE } }] },
    { text: `Hello, ${PRIVATE}.` },
  ];
  return scriptedProvider(({ messages }) => ({
    ...steps[messages.filter(({ role }) => role === "tool").length],
    usage: { cost: 0.01 },
  }));
}

function collector(respond = () => Response.json({})) {
  const posts = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    posts.push({ path: new URL(request.url).pathname, headers: request.headers, text: await request.text() });
    return respond(request);
  });
  const spans = () => posts.flatMap(({ text }) => JSON.parse(text).resourceSpans[0].scopeSpans[0].spans);
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    posts,
    spans,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

const attribute = (span, name) =>
  Object.values(span.attributes.find(({ key }) => key === name)?.value ?? {})[0];

Deno.test("stats add up across runs, hold no content, and show in chat", async () => {
  await using provider = greeter();
  using space = workspace(SKILLS);
  const env = { ...provider.env, SKILLS_DIR: "skills" };
  await space.agent(TASK, { env });
  const chat = await space.agent(["chat"], { env, stdin: `Greet ${PRIVATE}\n/stats\n` });
  assert.match(
    chat.stdout,
    /social\n└─ greet 1\.10 +2 +2 +2 .* 90 +\$0\.0600\n[^]*toast.*\n +requires greet/,
  );
  assert.match(chat.stdout, /Never used\n {2}toast\n\nTotal: 2 tasks/);

  const { totals, tools, never_used } = (await space.agent(["stats", "--json"], { env })).json();
  assert.deepEqual([totals.tasks, totals.model_calls, totals.tokens, totals.cost], [2, 6, 90, 0.06]);
  assert.deepEqual(tools.map(({ name, calls, errors }) => [name, calls, errors]), [["load_skill", 2, 0], [
    "read_skill_file",
    2,
    2,
  ]]);
  assert.deepEqual(never_used, ["toast"]);
  const file = join(space.env.AGENT_HOME, "stats.db");
  assert.ok(!Deno.readTextFileSync(file).includes(PRIVATE));
  if (Deno.build.os !== "windows") assert.equal(Deno.statSync(file).mode & 0o777, 0o600);
});

Deno.test("a home that cannot be written does not fail a run", async () => {
  await using provider = scriptedProvider(["Hi."]);
  // Unlike a read-only folder, a path below a file stops root too.
  using space = workspace({ file: "" });
  const { code, stdout, stderr } = await space.agent(TASK, {
    env: { ...provider.env, AGENT_HOME: "file/state" },
  });
  assert.deepEqual([code, stdout], [0, "Hi.\n"]);
  assert.match(stderr, /statistics were not saved/);
});

Deno.test("a damaged database does not fail a run, and a reset keeps it", async () => {
  await using provider = scriptedProvider(() => "Hi.");
  using space = workspace({ "state/stats.db": "rubbish ".repeat(1000) });
  const env = { ...provider.env, AGENT_HOME: space.path("state") };
  assert.equal((await space.agent(TASK, { env })).code, 0);
  const damaged = await space.agent(["stats"], { env });
  assert.equal(damaged.code, 2);
  assert.match(damaged.stderr, /agent stats --reset/);
  const { stderr } = await space.agent(["stats", "--reset"], { env });
  assert.match(Deno.readTextFileSync(/are in (.*)\.\n/.exec(stderr)[1]), /^rubbish/);
  assert.match((await space.agent(["stats"], { env })).stdout, /No usage is recorded yet/);
});

Deno.test("a run is one trace in the GenAI conventions, with no content", async () => {
  await using provider = greeter();
  await using otlp = collector();
  using space = workspace(SKILLS);
  const env = {
    ...provider.env,
    OTEL_EXPORTER_OTLP_ENDPOINT: otlp.url,
    OTEL_EXPORTER_OTLP_HEADERS: "x-team=a%20b",
  };
  await space.agent(TASK, { env });
  assert.deepEqual([otlp.posts[0].path, otlp.posts[0].headers.get("x-team")], ["/v1/traces", "a b"]);
  assert.ok(otlp.posts.every(({ text }) => !text.includes(PRIVATE) && !text.includes(env.LLM_API_KEY)));

  const [root, ...children] = otlp.spans().sort((a, b) =>
    Number(!!a.parentSpanId) - Number(!!b.parentSpanId)
  );
  assert.equal(root.name, "invoke_agent agent");
  assert.deepEqual(children.map((span) => [span.name, span.kind, attribute(span, "error.type")]), [
    ["execute_tool load_skill", 1, undefined],
    ["execute_tool read_skill_file", 1, "tool_error"],
    ...Array(3).fill(["chat scripted", 3, undefined]),
  ]);
  for (const span of children) {
    assert.deepEqual([span.traceId, span.parentSpanId], [root.traceId, root.spanId]);
    assert.equal(attribute(span, "gen_ai.operation.name"), span.name.split(" ")[0]);
    const times = [root.startTimeUnixNano, span.startTimeUnixNano, span.endTimeUnixNano, root.endTimeUnixNano]
      .map(BigInt);
    assert.ok(times.every((time, index) => index === 0 || time >= times[index - 1]));
  }
  assert.equal(attribute(children[2], "gen_ai.provider.name"), "openai");
  assert.equal(attribute(children[2], "gen_ai.usage.input_tokens"), 10);
});

Deno.test("content is sent when asked for, and each destination gets only its own token", async () => {
  await using provider = greeter();
  await using otlp = collector();
  await using logfire = collector();
  using space = workspace(SKILLS);
  await space.agent(TASK, {
    env: {
      ...provider.env,
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${otlp.url}/in`,
      OTEL_EXPORTER_OTLP_HEADERS: "x-team=a",
      OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
      OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true",
      LOGFIRE_BASE_URL: logfire.url,
      LOGFIRE_TOKEN: "token",
    },
  });
  const seen = (
    { posts: [{ path, headers }] },
  ) => [path, headers.get("authorization"), headers.get("x-team")];
  assert.deepEqual([seen(otlp), seen(logfire)], [["/in", null, "a"], ["/v1/traces", "token", null]]);
  assert.equal(otlp.posts[0].headers.get("content-type"), "application/x-protobuf");
  assert.match(otlp.posts[0].text, new RegExp(`gen_ai.input.messages[^]*Greet ${PRIVATE}`));
});

Deno.test("a failed model call is a span with its error type", async () => {
  await using provider = scriptedProvider([{ status: 401 }]);
  await using otlp = collector();
  using space = workspace();
  await space.agent(TASK, { env: { ...provider.env, OTEL_EXPORTER_OTLP_ENDPOINT: otlp.url } });
  assert.deepEqual(otlp.spans().map((span) => [span.name, span.status.code, attribute(span, "error.type")]), [
    ["chat scripted", 2, "auth"],
    ["invoke_agent agent", 2, "auth"],
  ]);
});

Deno.test("a collector that never answers does not hold up or fail a run", async () => {
  const released = Promise.withResolvers();
  await using provider = scriptedProvider(["Hi."]);
  await using otlp = collector(() => released.promise);
  using space = workspace();
  const { code, stderr } = await space.agent(TASK, {
    env: { ...provider.env, OTEL_EXPORTER_OTLP_ENDPOINT: otlp.url },
  });
  released.resolve(new Response());
  assert.equal(code, 0);
  assert.match(stderr, /Traces were not delivered/);
});
