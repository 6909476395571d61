import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { skillText, workspace } from "./support/cli.js";
import {
  byPrompt,
  call,
  datasetFile,
  evalJson,
  evalProject,
  isJudge,
  load,
  promptOf,
} from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const CASES = {
  rain: ["rain", { SkillWasLoaded: "weather" }, { LLMJudge: "Is right" }, { MaxDuration: 60 }],
  soup: ["soup", { SkillWasLoaded: "recipes" }, { ResponseContains: "leek" }],
};
const REPLIES = byPrompt({
  rain: [
    load("weather"),
    call("read_skill_file", { skill_name: "weather", file_path: "references/codes.md" }),
    "Rain.",
  ],
  soup: [load("recipes"), "Leek soup."],
}, () => '{"reason":"Yes.","pass":true}');

function filesOf(space, folder = "tapes") {
  const names = readdirSync(space.path(folder), { recursive: true }).filter((name) => name.endsWith(".json"))
    .sort();
  return Object.fromEntries(names.map((name) => [name, space.read(`${folder}/${name}`)]));
}

/** The same project, at a longer path. */
function movedCopy(space) {
  const copy = workspace();
  cpSync(space.folder, copy.path("somewhere/else"), { recursive: true });
  return copy;
}

Deno.test("a replay gives the same report in another folder, with no provider, network or secret", async () => {
  const secret = "s3cret/value+42";
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) =>
      Response.json({ mm: 12, echo: new URL(request.url).searchParams.get("k") }, {
        headers: { "set-cookie": "id=crumb" },
      }),
  );
  const tools =
    `export default [{ name: "gauge", description: "Rainfall.", parameters: { type: "object", properties: {} },
    async run(_, ctx) {
      if (!ctx.env.GAUGE_KEY) throw new Error("no key");
      const url = "http://127.0.0.1:${server.addr.port}/?api_key=undeclared&at=" + Date.now() + "&k=" + encodeURIComponent(ctx.env.GAUGE_KEY);
      return (await ctx.fetch(url, { headers: { authorization: "Bearer header-token" } })).text();
    } }];`;
  using space = evalProject({
    ...CASES,
    gauge: ["gauge", { ToolWasCalled: "gauge" }, { ToolWasCalled: "read_file" }, { ResponseContains: "12" }, {
      MaxSkillTokens: 999,
    }],
  }, {
    "skills/gauge/SKILL.md": skillText(
      "gauge",
      "Rain gauge.",
      "Read <{baseDir}/notes.md>.",
      "hosts: 127.0.0.1\nenv: GAUGE_KEY\n",
    ),
    "skills/gauge/notes.md": "Notes",
    "skills/gauge/tools.ts": tools,
  });
  const gauge = byPrompt({
    gauge: [
      load("gauge"),
      ({ messages }) => call("read_file", { path: /Read <(.*)>/.exec(messages.at(-1).content)[1] }),
      call("gauge", {}),
      ({ messages }) => messages.at(-1).content,
    ],
  });
  let recorded;
  {
    await using _ = server;
    await using provider = scriptedProvider((body) =>
      promptOf(body) === "gauge" ? gauge(body) : REPLIES(body)
    );
    const flags = [
      "--record",
      "tapes",
      "--trust",
      "--allow-host",
      "127.0.0.1",
      "--judge-model",
      "wise",
      "--repeat",
      "2",
    ];
    recorded = await evalJson(space, flags, { env: { ...provider.env, GAUGE_KEY: secret } });
    assert.deepEqual(recorded.report.summary, { passed: 3, failed: 0, errored: 0, skipped: 0 });
    const stored = JSON.stringify(filesOf(space)) + recorded.stdout;
    for (
      const text of ["s3cret", "undeclared", "header-token", "crumb", provider.env.LLM_API_KEY, space.root]
    ) {
      assert.ok(!stored.includes(text), text);
    }
  }
  using copy = movedCopy(space);
  const replayed = await evalJson(copy, ["--replay", "tapes"], { cwd: copy.path("somewhere/else") });
  assert.deepEqual([replayed.code, replayed.report], [0, recorded.report]);
});

Deno.test("an edit makes stale only the cases that it can affect, and only those are recorded again", async (test) => {
  using original = evalProject(CASES);
  await using provider = scriptedProvider(REPLIES);
  await evalJson(original, ["--record", "tapes"], { env: provider.env });
  const weather = original.read("skills/weather/SKILL.md");
  const changed = (rain) => datasetFile({ ...CASES, rain });
  const edits = {
    "a body": [{ "skills/weather/SKILL.md": `${weather}More.` }, /the skill weather changed/, ["rain"]],
    "a description": [
      { "skills/weather/SKILL.md": weather.replace("wind", "snow") },
      /description of the skill weather/,
      ["rain", "soup"],
    ],
    "a new skill": [{ "skills/maps/SKILL.md": skillText("maps", "Routes.") }, /skill maps is new/, [
      "rain",
      "soup",
    ]],
    "a file that was read": [
      { "skills/weather/references/codes.md": "New" },
      /codes\.md of the skill weather/,
      ["rain"],
    ],
    "a case": [
      changed({ inputs: "rain", files: { "AGENTS.md": "Be brief." }, evaluators: CASES.rain.slice(1) }),
      /the case rain changed/,
      ["rain"],
    ],
    "a rubric": [changed(["rain", { LLMJudge: "Is kind" }]), /case rain has no verdict/, ["rain"], []],
    "an unread file, and line ends": [
      {
        "skills/weather/references/winds.md": "New",
        "skills/weather/SKILL.md": weather.replaceAll("\n", "\r\n"),
      },
      undefined,
      [],
    ],
  };
  for (const [name, [files, message, stale, rerun = stale]] of Object.entries(edits)) {
    await test.step(name, async () => {
      using space = workspace();
      cpSync(original.folder, space.folder, { recursive: true });
      space.write(files);
      const { code, report } = await evalJson(space, ["--replay", "tapes"]);
      const errors = report.cases.filter(({ stage }) => stage === "recording");
      assert.deepEqual([code, errors.map(({ name }) => name)], [message ? 3 : 0, stale]);
      for (const { reason } of errors) assert.match(reason, message);

      provider.requests.length = 0;
      assert.equal((await evalJson(space, ["--record", "tapes"], { env: provider.env })).code, 0);
      assert.deepEqual(
        [...new Set(provider.requests.filter((body) => !isJudge(body)).map(promptOf))].sort(),
        rerun,
      );
      if (!message) assert.deepEqual(filesOf(space), filesOf(original));
    });
  }
});

Deno.test("a replay runs the present evaluators, and names what it lacks", async () => {
  using space = evalProject(CASES);
  await using provider = scriptedProvider(REPLIES);
  await evalJson(space, ["--record", "tapes"], { env: provider.env });
  space.write(
    datasetFile({ soup: ["soup", { ResponseContains: "carrot" }], cake: ["cake", "NoSkillLoaded"] }),
  );
  const [edited, otherMode, nowhere] = await Promise.all([
    evalJson(space, ["--replay", "tapes"]),
    evalJson(space, ["--replay", "tapes", "--select", "router"]),
    space.agent(["eval", "--replay", "nowhere"]),
  ]);
  assert.equal(edited.cases.soup.stage, "answer_wrong");
  assert.match(edited.cases.cake.reason, /the case cake is not in it/);
  assert.match(otherMode.cases.soup.reason, /--select was auto and is now router/);
  assert.equal(nowhere.code, 2);

  space.write({ "tapes/recording.json": '{"version": 2}' });
  assert.match((await space.agent(["eval", "--replay", "tapes"])).stderr, /format version 2/);
});

Deno.test("errors and time limits replay as they were, and errors are recorded again", async () => {
  using space = evalProject({ down: ["down", "ResponseNotEmpty"], slow: ["slow", "ResponseNotEmpty"] });
  let down = { status: 400 };
  await using provider = scriptedProvider(
    byPrompt({ down: [() => down], slow: [load("weather"), { text: "Hm ", stall: true, rambles: true }] }),
  );
  const record = () => evalJson(space, ["--record", "tapes", "--timeout", "2"], { env: provider.env });
  const recorded = await record();
  assert.deepEqual(recorded.report.cases.map(({ stage }) => stage), ["provider", "limit_reached"]);
  assert.deepEqual((await evalJson(space, ["--replay", "tapes"])).report, recorded.report);
  down = "Back again, and well.";
  assert.equal((await record()).cases.down.status, "pass");
});

Deno.test("a run that routes by embeddings replays without them", async () => {
  using space = evalProject({ rain: ["Weather forecast: rain?", { SkillWasLoaded: "weather" }] });
  await using provider = scriptedProvider(() => "Rain.");
  const env = { ...provider.env, EMBEDDING_MODEL: "vectors" };
  const recorded = await evalJson(space, ["--record", "tapes", "--select", "router"], { env });
  assert.ok(provider.log.some(({ path }) => path.endsWith("/embeddings")));
  assert.deepEqual((await evalJson(space, ["--replay", "tapes"])).report, recorded.report);
});

Deno.test("a key that the model puts in a URL stays out of the recording, which still replays", async () => {
  const url = "https://api.example.test/rain?token=from-the-model";
  using space = evalProject({
    rain: { inputs: "rain", http: [{ url, body: "wet" }], evaluators: [{ ToolWasCalled: "http_get" }] },
  });
  await using provider = scriptedProvider([call("http_get", { url }), `See ${url}`]);
  const recorded = await evalJson(space, ["--record", "tapes"], { env: provider.env });
  assert.doesNotMatch(JSON.stringify(filesOf(space)), /from-the-model/);
  assert.deepEqual([recorded.code, (await evalJson(space, ["--replay", "tapes"])).report], [
    0,
    recorded.report,
  ]);
});

Deno.test("a recording is refused among a skill's own files", async () => {
  using space = evalProject(CASES);
  const { code, stderr } = await space.agent(["eval", "--record", "skills/weather/tapes"]);
  assert.deepEqual([code, /inside the skill weather/.test(stderr)], [2, true]);
});

Deno.test("a small local model, for which skills are preselected, replays and counts as load_skill", async () => {
  using space = evalProject({
    rain: ["Rain?", { SkillsLoaded: ["weather"] }, { ToolWasCalled: "load_skill_tool" }],
  });
  const ollama = { tiny: { parameters: 5e8 } };
  await using provider = scriptedProvider((_, index) => index === 0 ? '{"skill":"weather"}' : "Rain.", {
    ollama,
  });
  const recorded = await evalJson(space, ["--record", "tapes"], { env: provider.env });
  assert.deepEqual([recorded.code, recorded.report.select], [0, "preselect"]);
  assert.deepEqual((await evalJson(space, ["--replay", "tapes"])).report, recorded.report);
});

Deno.test("a negative check keeps its verdict on an answer whose secret was masked", async () => {
  const banned = { ResponseNotContains: "made-up" };
  using space = evalProject({ url: ["url", banned], key: ["key", banned], clean: ["clean", banned] }, {
    "skills/gauge/SKILL.md": skillText("gauge", "Rain gauge.", "Go.", "env: GAUGE_KEY\n"),
  });
  await using provider = scriptedProvider(byPrompt({
    url: ["See https://example.com/?token=made-up-1"],
    key: ["The key is made-up-2"],
    clean: ["Write to [REDACTED] or REDACTED_EMAIL."],
  }));
  const key = { GAUGE_KEY: "made-up-2" };
  async function statuses(args, env) {
    return (await evalJson(space, args, { env })).report.cases.map(({ status }) => status);
  }
  const live = { ...provider.env, ...key };
  assert.deepEqual({
    live: await statuses(["--log", "run.jsonl"], live),
    regraded: await statuses(["--regrade", "run.jsonl"], provider.env),
    regradedWithKey: await statuses(["--regrade", "run.jsonl"], live),
    recorded: await statuses(["--record", "tapes"], live),
    replayed: await statuses(["--replay", "tapes"]),
    replayedWithKey: await statuses(["--replay", "tapes"], key),
  }, {
    live: ["fail", "fail", "pass"],
    regraded: ["fail", "fail", "pass"],
    regradedWithKey: ["fail", "fail", "pass"],
    recorded: ["fail", "fail", "pass"],
    replayed: ["fail", "fail", "pass"],
    replayedWithKey: ["fail", "fail", "pass"],
  });
});
