// No secret reaches a log, a recording, a report, a judge or a span.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { call, evalJson, isJudge, load } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { NOON, steps, textBelow, tideDataset, tideProject } from "./support/tide_project.js";

const POSIX = { ignore: Deno.build.os === "windows" };
const SECRET = "Zq7vK2mWx9Tb4LpR";
const REPORTS = ["r.json", "r.html", "r.md", "r.xml"];
const STORE = ["--log", "run.jsonl", "--record", "tapes", ...REPORTS.flatMap((file) => ["--output", file])];
const command = (command) => call("run_command", { command });
const lastResult = ({ messages }) => messages.at(-1).content;

function assertClean(space, stdout) {
  assert.doesNotMatch(stdout + textBelow(space, "run.jsonl", "tapes", ...REPORTS), /Zq7vK2|Tb4LpR/);
}

function serve(handle) {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, handle);
  return { url: `http://127.0.0.1:${server.addr.port}`, [Symbol.asyncDispose]: () => server.shutdown() };
}

Deno.test(
  "a key in a file reaches neither the judge nor a report, and the rest of the reason stays",
  POSIX,
  async () => {
    using space = tideProject({ a: [{ LLMJudge: { rubric: "It has a key.", include_files: true } }] });
    const work = steps(command('echo "key: $SHOP_TOKEN" > config.txt'), `The key is ${SECRET}.`);
    const ruling = JSON.stringify({ reason: `The file says key: ${SECRET}, as asked.`, pass: true });
    await using provider = scriptedProvider((body) => isJudge(body) ? ruling : work(body));
    const flags = ["--env", "SHOP_TOKEN", "--allow", "commands"];
    const env = { ...provider.env, SHOP_TOKEN: SECRET };
    const { code, stdout } = await space.agent(["eval", ...flags, ...STORE], { env });
    assert.equal(code, 0);
    assertClean(space, stdout + JSON.stringify(provider.requests.filter(isJudge)));
    assert.match(space.read("r.json"), /The file says key: REDACTED_SHOP_TOKEN, as asked/);
    assert.equal((await space.agent(["eval", ...flags, "--replay", "tapes"], { env })).code, 0);
  },
);

Deno.test("a field that is named like a credential is masked wherever it is repeated, and still replays", async () => {
  await Array.fromAsync(["token", "secret", "private_key", "apiKey", "X-Auth-Token"], async (field) => {
    await using server = serve((request) =>
      Response.json(request.url.endsWith(SECRET) ? { tide: "noon" } : { port: "Oslo", [field]: SECRET })
    );
    const checks = [NOON, { ResponseNotContains: "token" }, { ResponseMatches: "Z[a-z]7" }, {
      MaxToolCalls: 2,
    }];
    using space = tideProject({ a: checks });
    const get = (path) => call("http_get", { url: server.url + path });
    await using provider = scriptedProvider(steps(get("/"), get(`/${SECRET}`), `At noon, by ${SECRET}.`));
    const { code, stdout } = await space.agent(["eval", "--allow-host", "127.0.0.1", ...STORE], {
      env: provider.env,
    });
    assert.equal(code, 0, stdout);
    assertClean(space, stdout);
    assert.match(textBelow(space, "tapes"), /Oslo/);
    assert.deepEqual((await evalJson(space, ["--replay", "tapes"])).report, JSON.parse(space.read("r.json")));
  });
});

Deno.test(
  "a variable that is passed on is masked whatever its name, and so is the password in it",
  POSIX,
  async () => {
    using space = tideProject({ a: [{ ResponseContains: "postgres://app" }] });
    const answer = (body) => `${lastResult(body)} has the password ${SECRET}`;
    await using provider = scriptedProvider(steps(command("echo $DATABASE_URL"), answer));
    const env = { ...provider.env, DATABASE_URL: `postgres://app:${SECRET}@db.test/shop` };
    const flags = ["--env", "DATABASE_URL", "--allow", "commands"];
    const { code, stdout } = await space.agent(["eval", ...flags, ...STORE], { env });
    assert.deepEqual([code, lastResult(provider.requests[1])], [0, env.DATABASE_URL]);
    assertClean(space, stdout);
    assert.equal((await space.agent(["eval", ...flags, "--replay", "tapes"], { env })).code, 0);
  },
);

Deno.test(
  "a replay puts back a secret of the case's own files, so that its commands do the same work",
  POSIX,
  async () => {
    const files = { "old.json": `{"password": "${SECRET}"}` };
    using space = tideProject({
      a: { files, evaluators: [{ CommandSucceeds: "grep -qFf new.txt old.json" }] },
    });
    const script = [
      call("read_file", { path: "old.json" }),
      call("write_file", { path: "new.txt", content: SECRET }),
      "Done.",
    ];
    await using provider = scriptedProvider(steps(...script));
    const { code, stdout } = await space.agent(["eval", "--allow", "commands", ...STORE], {
      env: provider.env,
    });
    assertClean(space, stdout);
    assert.deepEqual([code, (await space.agent(["eval", "--allow", "commands", "--replay", "tapes"])).code], [
      0,
      0,
    ]);
  },
);

Deno.test("code that speaks of passwords replays as it was written", POSIX, async () => {
  const content =
    'p = input("Password: ").strip("x")\npassword = "password123"\nget("/items?sort_key=name")\n';
  const evaluators = ["password123", "sort_key=name", "strip"].map((text) => ({
    CommandSucceeds: `grep -q ${text} a.py`,
  }));
  using space = tideProject({ a: evaluators });
  const script = [
    call("write_file", { path: "a.py", content }),
    call("read_file", { path: "a.py" }),
    "Done.",
  ];
  await using provider = scriptedProvider(steps(...script));
  for (const flag of ["--record", "--replay"]) {
    assert.equal(
      (await space.agent(["eval", "--allow", "commands", flag, "tapes"], { env: provider.env })).code,
      0,
    );
  }
  assert.doesNotMatch(textBelow(space, "tapes"), /REDACTED/);
});

Deno.test("a kept verdict does not outlive the file that it was about", POSIX, async () => {
  const url = `https://tides.test/?token=${SECRET}`;
  using space = tideProject({ a: [{ FileContains: { path: "out.txt", text: url } }] }, {
    "skills/tides/scripts/save.sh": `echo '${url}' > out.txt; echo done`,
  });
  const script = [
    load("tides"),
    call("run_skill_script", { skill_name: "tides", script: "scripts/save.sh" }),
    "Done.",
  ];
  await using provider = scriptedProvider(steps(...script));
  const codeOf = async (flag) =>
    (await space.agent(["eval", "--allow", "scripts", flag, "tapes"], { env: provider.env })).code;
  assert.deepEqual([await codeOf("--record"), await codeOf("--replay")], [0, 0]);
  space.write({ "skills/tides/scripts/save.sh": "echo done" });
  assert.equal(await codeOf("--replay"), 1);
});

Deno.test("a new negative check on a masked answer is skipped in a replay, and --record decides it", async () => {
  using space = tideProject();
  await using provider = scriptedProvider(() => `At noon. See https://tides.test/?api_key=${SECRET}`);
  const statusOf = async (flag) =>
    (await evalJson(space, [flag, "tapes"], { env: provider.env })).cases.a.status;
  assert.equal(await statusOf("--record"), "pass");
  space.write(tideDataset({ a: [NOON, { ResponseNotContains: "Zq7" }] }));
  assert.deepEqual([await statusOf("--replay"), await statusOf("--record"), await statusOf("--replay")], [
    "skipped",
    "fail",
    "fail",
  ]);
});

Deno.test("a span's content is masked", async () => {
  const bodies = [];
  await using collector = serve(async (request) => {
    bodies.push(Buffer.from(await request.arrayBuffer()).toString());
    return Response.json({});
  });
  using space = tideProject(undefined, {
    "notes.txt": `port: Oslo\ntoken: ${SECRET}\nmade-up-0123456789 made-up-2`,
  });
  await using provider = scriptedProvider(
    steps(call("read_file", { path: "notes.txt" }), `It is ${SECRET}.`),
  );
  const env = {
    ...provider.env,
    SHOP: "made-up-2",
    SHOP_KEY: "made-up-0123456789",
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true",
  };
  const { stdout } = await space.agent(["run", "Read notes.txt", "--env", "SHOP"], { env });
  assert.match(stdout, new RegExp(SECRET));
  await using repeating = scriptedProvider(({ messages }) =>
    messages.length === 2 ? call("read_file", { path: "notes.txt" }) : `It is ${SECRET}.`
  );
  for (const args of [[], ["--resume"]]) {
    await space.agent(["chat", "--env", "SHOP", ...args], {
      env: { ...env, ...repeating.env },
      stdin: "Read notes.txt\n",
    });
  }
  assert.equal(bodies.length, 3);
  assert.match(bodies.join(), /Oslo/);
  assert.doesNotMatch(bodies.join(), new RegExp(`${SECRET}|made-up`));
});

Deno.test("a command that found a secret in a file still fails when the file is masked", POSIX, async () => {
  using space = tideProject({ a: [{ CommandSucceeds: "! grep -q Zq7 out.txt" }] });
  let content = `https://tides.test/?api_key=${SECRET}`;
  await using provider = scriptedProvider(
    steps(() => call("write_file", { path: "out.txt", content }), "Done."),
  );
  const statusOf = async (flag) =>
    (await evalJson(space, ["--allow", "commands", flag, "rec"], { env: provider.env })).cases.a.status;
  assert.deepEqual([await statusOf("--record"), await statusOf("--replay")], ["fail", "fail"]);
  content = "https://tides.test/";
  assert.deepEqual([await statusOf("--record"), await statusOf("--replay")], ["pass", "pass"]);
});

Deno.test(
  "a secret is masked in the names of a runtime's files, and in a file before its label",
  POSIX,
  async () => {
    const command = `echo ${SECRET} > a.txt; echo API_KEY=${SECRET} > b.txt; touch ${SECRET}.txt; echo noon`;
    using space = tideProject({ a: [NOON, { FileContains: { path: "a.txt", text: SECRET } }] }, {
      "agent.sh": command,
    });
    const flags = ["--runtime-command", `sh "${space.path("agent.sh")}"`];
    assert.equal((await evalJson(space, [...flags, "--record", "rec", "--log", "run.jsonl"])).code, 0);
    assert.doesNotMatch(textBelow(space, "rec", "run.jsonl"), /Zq7/);
    assert.equal((await evalJson(space, [...flags, "--replay", "rec"])).code, 0);
  },
);

Deno.test("a secret is masked where a long result is cut through it", POSIX, async () => {
  using space = tideProject();
  const print = (indent) =>
    call("run_command", { command: `printf %${indent}s; for n in $(seq 9000); do printf "$TIDE_KEY"; done` });
  await using provider = scriptedProvider(steps(print(1), print(8), "At noon."));
  const run = (flag) =>
    evalJson(space, ["--allow", "commands", "--env", "TIDE_KEY", flag, "rec"], {
      env: { ...provider.env, TIDE_KEY: SECRET },
    });
  assert.deepEqual([(await run("--record")).code, (await run("--replay")).code], [0, 0]);
  assert.doesNotMatch(textBelow(space, "rec"), /Zq7vK2|Tb4LpR/);
});
