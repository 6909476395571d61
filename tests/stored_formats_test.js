// What users stored with an earlier version of each format must go on working.
import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { PROJECT, skillText, workspace } from "./support/cli.js";
import { evalJson, isJudge, promptOf } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const POSIX = { ignore: Deno.build.os === "windows" };

function storedProject(name = "version_1") {
  const space = workspace();
  cpSync(join(PROJECT, "tests", "fixtures", name), space.folder, { recursive: true });
  return space;
}

/** Reports may gain fields. */
function withKeysOf(old, value) {
  if (typeof old !== "object" || !old || !value) return value;
  return Array.isArray(old)
    ? value.map((item, at) => withKeysOf(old[at], item))
    : Object.fromEntries(Object.keys(old).map((key) => [key, withKeysOf(old[key], value[key])]));
}

for (const kind of ["small", "native"]) {
  Deno.test(`a version 1 recording of a ${kind} model replays to the report that it gave then`, async () => {
    using space = storedProject();
    const { report } = await evalJson(space, ["--replay", kind]);
    const then = JSON.parse(space.read(`${kind}.json`));
    assert.deepEqual(withKeysOf(then, report), then);
    assert.equal(report.summary.passed, 3);
  });
}

Deno.test("a version 1 log resumes with nothing left to run, among enough skills to be cached", async () => {
  using space = storedProject();
  for (let at = 0; at < 70; at++) {
    space.write({ [`skills/s${at}/SKILL.md`]: skillText(`s${at}`, `Does ${at}.`, "Go.\n") });
  }
  const { stderr } = await space.agent(["eval", "--select", "router", "--resume", "router.jsonl"]);
  assert.match(stderr, /Resuming: 4 of 4 runs are done/);
});

Deno.test("recording over version 1 keeps the tapes that hold, and writes the stale one anew", async () => {
  using space = storedProject();
  const kept = space.read("small/sea/two_calls.json");
  space.write({ "evals/sea.yaml": space.read("evals/sea.yaml").replace("Good morning", "Good evening") });
  await using provider = scriptedProvider(['{"skill": "none"}', "Good evening."], {
    ollama: { tiny: { parameters: 1.5e9 } },
  });
  await evalJson(space, ["--record", "small"], { env: provider.env });
  assert.equal(space.read("small/sea/two_calls.json"), kept);
  assert.equal(JSON.parse(space.read("small/sea/no_skill.json")).version, 7);
  assert.equal((await evalJson(space, ["--replay", "small"])).report.summary.passed, 4);
});

Deno.test("a version 1 conversation goes on with its calls, reasoning and skill, and is saved whole", async () => {
  using space = storedProject();
  const folder = join(space.env.AGENT_HOME, "conversations");
  cpSync(space.path("conversations"), folder, { recursive: true });
  const read = () =>
    JSON.parse(
      Deno.readTextFileSync(join(folder, readdirSync(folder).find((name) => name.endsWith(".json")))),
    );
  const before = read();
  await using provider = scriptedProvider(["At one."], { model: "gpt-6-astra" });
  const { stderr } = await space.agent(["chat", "--resume", before.id], {
    env: provider.env,
    stdin: "Tomorrow?\n",
  });
  assert.match(stderr, /Resumed 6 messages, with tides loaded/);
  const step = ["reasoning", "function_call", "function_call_output"];
  assert.deepEqual(
    provider.requests[0].input.map(({ type, role }) => type ?? role),
    ["system", "user", ...step, ...step, "reasoning", "assistant", "user"],
  );
  assert.deepEqual(read().messages.slice(0, 6), before.messages);
});

Deno.test("version 1 logs of trigger queries merge, compare and resume, even after a query is added above", async () => {
  using space = storedProject("version_1_queries");
  const statuses = ({ report }) => report.cases.map(({ status }) => status);
  const merged = await evalJson(space, ["--merge", "1.jsonl", "2.jsonl"]);
  const then = JSON.parse(space.read("whole.json"));
  assert.deepEqual([statuses(merged), merged.report.summary], [
    ["pass", "pass", "pass", "fail"],
    then.summary,
  ]);
  assert.deepEqual(statuses(await evalJson(space, ["--replay", "tapes"])), ["pass", "pass", "fail", "fail"]);
  assert.match((await space.agent(["eval", "--regrade", "whole.jsonl"])).stderr, /An earlier version wrote/);

  const file = "skills/weather/evals/eval_queries.json";
  space.write({
    [file]: JSON.stringify([{ query: "new", should_trigger: false }, ...JSON.parse(space.read(file))]),
  });
  await using provider = scriptedProvider(() => "Hello.");
  const resumed = await evalJson(space, ["--resume", "whole.jsonl", "--log", "now.jsonl"], {
    env: provider.env,
  });
  assert.deepEqual(statuses(resumed), ["pass", "pass", "pass", "pass", "fail"]);
  assert.deepEqual(provider.requests.map(promptOf).sort(), ["new", "slow"]);
  const compared = await evalJson(space, ["--compare", "whole.jsonl", "now.jsonl"]);
  assert.deepEqual(compared.report.cases.filter(({ differs }) => differs).map(({ prompt }) => prompt), [
    "new",
  ]);
  assert.match(
    (await space.agent(["eval", "--compare", "whole.json", "now.jsonl"])).stderr,
    /paired by their position/,
  );
});

Deno.test("a format that no release wrote is stale, and says so", async () => {
  using space = storedProject("version_5");
  const file = "tapes/sales/britain.json";
  for (const version of [2, 3, 4, 6]) {
    space.write({ [file]: JSON.stringify({ ...JSON.parse(space.read(file)), version }) });
    const { code, cases } = await evalJson(space, ["--replay", "tapes"]);
    assert.deepEqual([code, /which no release wrote/.test(cases.britain.stale.why)], [3, true]);
  }
});

Deno.test("a version 5 recording of a small model that repeats a doubtful call still replays", async () => {
  using space = storedProject("version_5");
  const { report } = await evalJson(space, ["--replay", "tapes"]);
  assert.deepEqual(report.cases.map(({ status, stale }) => stale ? "stale" : status), ["pass"]);
});

for (const commit of ["6d87b81", "f5fba58"]) {
  const verdictsIn = ({ report }) =>
    report.cases.map(({ name, status, stage, answer, skills_loaded, checks, usage: { input_tokens } }) => (
      { name, status, stage, answer, skills_loaded, checks: checks.map(({ status }) => status), input_tokens }
    ));
  const flagsFor = (name) => ["--dataset", `evals/${name}.yaml`, "--allow", "scripts"];

  Deno.test(`the recordings and logs of ${commit} give the verdicts that they gave`, POSIX, async () => {
    using space = storedProject(`recorded_${commit}`);
    for (const [name, then] of Object.entries(JSON.parse(space.read("verdicts.json")))) {
      assert.deepEqual(verdictsIn(await evalJson(space, [...flagsFor(name), "--replay", name])), then);
      if (!["native", "command"].includes(name)) continue;
      assert.deepEqual(verdictsIn(await evalJson(space, ["--merge", `${name}.jsonl`])), then);
      if (commit === "6d87b81") continue;
      await using judge = scriptedProvider(() => '{"reason":"Yes.","pass":true}');
      assert.deepEqual(
        verdictsIn(await evalJson(space, ["--regrade", `${name}.jsonl`], { env: judge.env })),
        then,
      );
    }
  });

  Deno.test(
    `a recording of ${commit} is stale after an edit to what it read, or a new skill`,
    POSIX,
    async () => {
      using space = storedProject(`recorded_${commit}`);
      const whyStale = async (name) =>
        (await evalJson(space, [...flagsFor("native"), "--replay", "native", "--filter", name])).cases[name]
          .stale?.why;
      space.write({ "skills/tides/scripts/tide.sh": "echo midnight\n" });
      assert.equal(await whyStale("script"), "scripts/tide.sh of the skill tides changed");
      assert.equal(await whyStale("judged"), undefined);
      space.write({ "skills/maps/SKILL.md": skillText("maps", "Routes.") });
      assert.equal(await whyStale("judged"), "the description of the skill maps is new to this case");
    },
  );

  Deno.test(
    `a new rubric on a recording of ${commit} costs only the judge, and then replays`,
    POSIX,
    async () => {
      using space = storedProject(`recorded_${commit}`);
      const file = "evals/native.yaml";
      space.write({
        [file]: space.read(file).replace("- ToolWasCalled: gauge", "$&\n      - LLMJudge: Gives a height"),
      });
      await using provider = scriptedProvider(() => '{"reason":"Yes.","pass":true}');
      const flags = [...flagsFor("native"), "--filter", "fetches"];
      const grants = ["--trust", "--allow-host", "127.0.0.1"];
      const recorded = await evalJson(space, [...flags, ...grants, "--record", "native"], {
        env: provider.env,
      });
      assert.deepEqual([recorded.code, provider.requests.map(isJudge)], [0, [true]]);
      assert.equal((await evalJson(space, [...flags, "--replay", "native"])).code, 0);
    },
  );
}

Deno.test(
  "old replies are matched with their turns past summaries, routing and a change of mode",
  POSIX,
  async () => {
    using space = storedProject("recorded_turns");
    for (const [folder, then] of Object.entries(JSON.parse(space.read("replayed.json")))) {
      const dataset = `evals/${folder.split("/")[1]}.yaml`;
      const { report } = await evalJson(space, [
        "--dataset",
        dataset,
        "--allow",
        "scripts",
        "--replay",
        folder,
      ]);
      const now = report.cases.map(({ name, answer, skills_loaded, usage }) =>
        [name, answer, skills_loaded.join(), usage.input_tokens].join(" | ")
      );
      assert.deepEqual(now, then, folder);
    }
  },
);
