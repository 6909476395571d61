// A replay runs the recorded tool calls and compares their results. It never runs the loop.
import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { PROJECT, skillText } from "./support/cli.js";
import { call, evalJson, load } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { NOON, steps, textBelow, tideDataset, tideProject } from "./support/tide_project.js";

const POSIX = { ignore: Deno.build.os === "windows" };
const SCRIPT = "skills/tides/scripts/tide.sh";
const TOOLS = "skills/tides/tools.ts";
const RUN_SCRIPT = call("run_skill_script", { skill_name: "tides", script: "scripts/tide.sh" });

const toolThat = (body) =>
  `export default [{ name: "tide", description: "A tide.", async run(_, ctx) { ${body} } }];`;

function edit(space, file, from, to) {
  assert.ok(space.read(file).includes(from));
  space.write({ [file]: space.read(file).replace(from, to) });
}

/** Records the project's cases, and gives the function that replays them. */
async function record(space, replies, flags = [], env = {}) {
  await using provider = scriptedProvider(replies);
  const { code, stdout } = await evalJson(space, ["--record", "rec", ...flags], {
    env: { ...provider.env, ...env },
  });
  assert.equal(code, 0, stdout);
  const replay = async (options) => (await evalJson(space, ["--replay", "rec", ...flags], options)).cases.a;
  assert.equal((await replay()).status, "pass");
  return replay;
}

/** Runs a replay with a copy of one of our own source files, in which `from` is replaced by `to`. */
async function replayWithEdit(space, file, from, to) {
  const url = pathToFileURL(join(PROJECT, "src", file));
  const source = Deno.readTextFileSync(url);
  assert.match(source, from);
  const config = JSON.parse(Deno.readTextFileSync(join(PROJECT, "deno.json")));
  space.write({
    "edited/source.ts": source.replace(from, to).replace(/(?<=from ")\.[^"]+/g, (path) => new URL(path, url)),
    "edited/deno.json": JSON.stringify({ ...config, imports: { ...config.imports, [url]: "./source.ts" } }),
    "edited/deno.lock": Deno.readTextFileSync(join(PROJECT, "deno.lock")),
  });
  const run = ["run", "-A", "--quiet", "--config", space.path("edited/deno.json"), join(PROJECT, "main.ts")];
  const { stdout } = await new Deno.Command(Deno.execPath(), {
    args: [...run, "eval", "--replay", "rec", "--format", "json"],
    cwd: space.folder,
    clearEnv: true,
    env: space.env,
  }).output();
  return JSON.parse(new TextDecoder().decode(stdout)).cases.map(({ status, stale }) => stale?.why ?? status);
}

Deno.test("rewording the system prompt leaves a recording replayable", async () => {
  using space = tideProject();
  await record(space, steps(load("tides"), "At noon."));
  assert.deepEqual(await replayWithEdit(space, "agent/prompts.ts", /You are a helpful/, "Be a careful"), [
    "pass",
  ]);
});

Deno.test("other weights in the router make stale only the cases that are then shown other skills", async () => {
  // Only the body of tides has the words of the second prompt.
  using space = tideProject({ a: [NOON], b: { inputs: "High water twice a day", evaluators: [NOON] } }, {
    ...Object.fromEntries(Array.from({ length: 60 }, (_, at) => [
      `skills/s${at}/SKILL.md`,
      skillText(`s${at}`, at === 0 ? "Water for plants." : `Knot ${at}. ${"Ties ropes. ".repeat(40)}`),
    ])),
  });
  await record(space, () => "At noon.");
  assert.deepEqual(
    await replayWithEdit(space, "routing/ranking.ts", /body: [\d.]+/, "body: 0"),
    ["pass", "the list of skills that the model sees changed"],
  );
});

Deno.test("a request that was not recorded makes the case stale, however near it is", async () => {
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response("noon"),
  );
  const url = `http://127.0.0.1:${server.addr.port}/tides?port=oslo&day=2020-01-01`;
  const tools = toolThat(`return (await ctx.fetch("${url}", { method: "POST", body: "deep" })).text();`);
  using space = tideProject(undefined, { [TOOLS]: tools });
  edit(space, "skills/tides/SKILL.md", "name: tides", "name: tides\nmetadata:\n  hosts: 127.0.0.1");
  const work = steps(load("tides"), call("tide", {}), "At noon.");
  const replay = await record(space, work, ["--trust", "--allow-host", "127.0.0.1"]);
  for (const [from, to] of [["port=", "prot="], ["01-01", "01-02"], ["deep", "shallow"]]) {
    space.write({ [TOOLS]: tools.replace(from, to) });
    assert.match(
      (await replay()).stale.why,
      /^tools.ts of the skill tides changed, and POST .* was not recorded/,
    );
  }
});

Deno.test("a tool is stale once its description, or what it asks the model, has changed", async () => {
  const tools = toolThat('return await ctx.complete("Spell 12:00.");');
  using space = tideProject(undefined, { [TOOLS]: tools });
  const work = steps(load("tides"), call("tide", {}), "At noon.");
  const replay = await record(space, (body) => body.messages.length === 1 ? "noon" : work(body));
  space.write({ [TOOLS]: tools.replace("A tide.", "Never call this.") });
  assert.match((await replay()).stale.why, /the tools of the skill tides changed/);
  space.write({ [TOOLS]: tools.replace("Spell", "Translate") });
  assert.match((await replay()).stale.why, /request to the model was not recorded/);
});

Deno.test("a script that prints something else is stale, with a diff and no usage", POSIX, async () => {
  using space = tideProject(undefined, { "data/tide.txt": "Dover\nnoon\n" });
  space.write({ [SCRIPT]: `cat "${space.path("data/tide.txt")}"` });
  const replay = await record(space, steps(load("tides"), RUN_SCRIPT, "At noon."), ["--allow", "scripts"]);
  edit(space, "data/tide.txt", "noon", "midnight");
  const { stale, reason, usage } = await replay();
  assert.deepEqual([stale.why, usage.input_tokens], ["run_skill_script gives another result", 0]);
  assert.match(reason, /\n- noon\n\+ midnight\n.*mock it/);
  assert.match((await space.agent(["eval", "--replay", "rec", "--allow", "scripts"])).stdout, /\+ midnight/);
});

Deno.test("a script that can no longer be run by its path is stale", POSIX, async () => {
  using space = tideProject(undefined, { [SCRIPT]: "#!/bin/sh\necho noon\n" });
  space.makeExecutable(SCRIPT);
  const run = call("run_command", { command: space.path(SCRIPT) });
  const replay = await record(space, steps(load("tides"), run, "At noon."), ["--allow", "commands"]);
  Deno.chmodSync(space.path(SCRIPT), 0o644);
  assert.match((await replay()).reason, /run_command gives another result[^]*exit code 126/);
});

Deno.test("a command in a skill's instructions is run again and compared", POSIX, async () => {
  using space = tideProject(undefined, { "tide.txt": "noon" });
  edit(space, "skills/tides/SKILL.md", "twice a day", `at !\`cat "${space.path("tide.txt")}"\``);
  const replay = await record(space, steps(load("tides"), "At noon."), ["--allow", "commands"]);
  space.write({ "tide.txt": "midnight" });
  assert.equal((await replay()).stale.why, "run_command gives another result");
});

Deno.test("the time of the run, a duration and the scratch folder make nothing stale", POSIX, async () => {
  using space = tideProject(undefined, {
    [SCRIPT]: 'date; date -u +%FT%TZ; date +%s; date +%F; pwd; echo "took 0.$$ s"; touch made; ls -l made',
    [TOOLS]: toolThat(
      "return [Date.now(), Temporal.Now.zonedDateTimeISO('Asia/Tokyo').toPlainDate()].join();",
    ),
  });
  const work = steps(load("tides"), RUN_SCRIPT, call("tide", {}), "At noon.");
  const replay = await record(space, work, ["--allow", "scripts"]);
  // A tool reads the recorded clock, so it gives the same result even long after.
  const file = "rec/d/a.json";
  const stored = JSON.parse(space.read(file));
  stored.effects.steps.at(-1).time = 86_400_000;
  stored.trace.calls.at(-1).result = "86400000,1970-01-02";
  space.write({ [file]: JSON.stringify(stored) });
  assert.equal((await replay()).status, "pass");
});

Deno.test("a skill's variable that is no secret has its recorded value in a replay", async () => {
  using space = tideProject(undefined, { [TOOLS]: toolThat("return `4 ${ctx.env.UNITS}`;") });
  edit(space, "skills/tides/SKILL.md", "name: tides", "name: tides\nmetadata:\n  env: UNITS PIN");
  await record(space, steps(load("tides"), call("tide", {}), "At noon."), ["--trust"], {
    UNITS: "metres",
    PIN: "xyzzy",
  });
  assert.doesNotMatch(textBelow(space, "rec"), /xyzzy/);
});

Deno.test(
  "an edit to the project's file that a runtime's command names makes its recording stale",
  POSIX,
  async () => {
    using space = tideProject(undefined, { "my agent.sh": "echo noon" });
    const replay = await record(space, [], ["--runtime-command", `sh "${space.path("my agent.sh")}"`]);
    space.write({ "my agent.sh": "echo midnight" });
    assert.equal((await replay()).stale.why, "my agent.sh changed");
    assert.equal((await evalJson(space, ["--replay", "rec"])).cases.a.stale.why, "my agent.sh changed");
  },
);

Deno.test("a run that could record nothing leaves the recording as it was", async () => {
  using space = tideProject({ a: [NOON, { LLMJudge: "Is right" }] });
  await record(space, (body) => body.response_format ? '{"reason":"Yes.","pass":true}' : "At noon.");
  const before = textBelow(space, "rec");
  edit(
    space,
    "evals/d.json",
    '"cases":[',
    '"cases":[{"name":"new","inputs":"Hi","evaluators":["ResponseNotEmpty"]},',
  );
  await using provider = scriptedProvider(() => ({ status: 404, error: "No such model." }));
  for (const flag of ["--model", "--judge-model"]) {
    assert.equal((await evalJson(space, ["--record", "rec", flag, "typo"], { env: provider.env })).code, 3);
    assert.equal(textBelow(space, "rec"), before);
  }
});

Deno.test("a tool that sends other headers is stale, unless only a random value differs", async () => {
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response("noon"),
  );
  const headers = '{ accept: "text/plain", "x-request-id": `${Math.random()}` }';
  const url = `http://127.0.0.1:${server.addr.port}/`;
  const tools = toolThat(`return (await ctx.fetch("${url}", { headers: ${headers} })).text();`);
  using space = tideProject(undefined, { [TOOLS]: tools });
  edit(space, "skills/tides/SKILL.md", "name: tides", "name: tides\nmetadata:\n  hosts: 127.0.0.1");
  const work = steps(load("tides"), call("tide", {}), "At noon.");
  const replay = await record(space, work, ["--trust", "--allow-host", "127.0.0.1"]);
  for (const [from, to] of [["text/plain", "text/csv"], ["x-request-id", "x-reqest-id"]]) {
    space.write({ [TOOLS]: tools.replace(from, to) });
    assert.match((await replay()).stale.why, /GET .* was not recorded/);
  }
});

Deno.test("a skill that the model may no longer load is stale, even if it was never listed", async () => {
  const others = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [
    `skills/s${at}/SKILL.md`,
    skillText(`s${at}`, `Knot ${at}. ${"Ties ropes. ".repeat(40)}`),
  ]));
  using unlisted = tideProject({ a: { inputs: "Knot 7", evaluators: [NOON] } }, others);
  using embedded = tideProject();
  const replays = [
    [unlisted, await record(unlisted, steps(load("tides"), "At noon."))],
    [embedded, await record(embedded, steps("At noon."), [], { EMBEDDING_MODEL: "letters" })],
  ];
  for (const [space, replay] of replays) {
    edit(space, "skills/tides/SKILL.md", "name: tides", "name: tides\ndisable-model-invocation: true");
    assert.equal((await replay()).stage, "recording");
  }
});

Deno.test(
  "a program in the background gets the time that it had while the model thought",
  POSIX,
  async () => {
    using space = tideProject({ a: [{ ToolWasCalled: "run_command" }] }, {
      "serve.sh": "sleep 1.5; echo up > up.txt",
    });
    const start = call("run_command", { command: `sh "${space.path("serve.sh")}"`, background: true });
    const read = { ...call("read_file", { path: "up.txt" }), delayMs: 3000 };
    await record(space, steps(start, read, "At noon."), ["--allow", "commands"]);

    Deno.removeSync(space.path("rec"), { recursive: true });
    const replay = await record(space, steps(start, { text: "At noon.", delayMs: 3000 }), [
      "--allow",
      "commands",
    ]);
    space.write({ "serve.sh": "sleep 1.5; exit 7" });
    assert.equal((await replay()).status, "fail");
  },
);

Deno.test(
  "results that tell of our temporary folders replay in a folder of another length",
  POSIX,
  async () => {
    using space = tideProject(undefined, { "skills/tides/scripts/tide.ts": 'throw new Error("Dry.");' });
    const work = steps(
      load("tides"),
      call("run_skill_script", { skill_name: "tides", script: "scripts/tide.ts" }),
      call("read_file", { path: "../notes.txt" }),
      call("run_command", { command: 'for n in $(seq 3000); do echo "$PWD/$n"; done | tee list.txt' }),
      call("read_file", { path: "list.txt" }),
      (body) => call("write_file", { path: "a.txt", content: body.messages.at(-1).content.split("\n")[0] }),
      "At noon.",
    );
    const replay = await record(space, work, ["--allow", "scripts", "--allow", "commands"]);
    Deno.mkdirSync(space.path("tmp"));
    const { status, reason } = await replay({ env: { TMPDIR: space.path("tmp") } });
    assert.equal(status, "pass", reason);
    assert.doesNotMatch(textBelow(space, "rec"), /agent-skill-/);
  },
);

Deno.test("a new file makes a case stale only if the model would be told of it", async () => {
  using space = tideProject(undefined, { [TOOLS]: toolThat('return "noon";') });
  const replay = await record(space, steps(load("tides"), call("tide", {}), "At noon."));
  space.write({ "skills/tides/helper.ts": "export {};" });
  assert.equal((await replay()).status, "pass");
  space.write({ "skills/tides/references/moon.md": "Full." });
  assert.equal((await replay()).stale.why, "the skill tides changed");
});

Deno.test("an edit to a duration that a skill's file states is stale", async () => {
  const file = "skills/tides/references/ports.md";
  using space = tideProject(undefined, { [file]: "Wait 500 ms." });
  const read = call("read_skill_file", { skill_name: "tides", file_path: "references/ports.md" });
  const replay = await record(space, steps(load("tides"), read, "At noon."));
  edit(space, file, "500", "9");
  assert.match((await replay()).reason, /- Wait 500 ms.\n\+ Wait 9 ms./);
});

Deno.test("a trial that ended once its selection was known cannot pass a new negative check", async () => {
  const loaded = { SkillWasLoaded: "tides" };
  using space = tideProject({ a: [loaded] }, { "skills/moon/SKILL.md": skillText("moon", "The moon.") });
  await using provider = scriptedProvider(steps(load("tides"), load("moon"), "At noon."));
  const statusOf = async (...flags) =>
    (await evalJson(space, ["--selection-only", ...flags], { env: provider.env })).cases.a.status;
  assert.equal(await statusOf("--record", "rec", "--log", "run.jsonl"), "pass");
  assert.equal(await statusOf("--replay", "rec"), "pass");
  space.write(tideDataset({ a: [loaded, { SkillNotLoaded: "moon" }] }));
  assert.equal(await statusOf("--replay", "rec"), "error");
  assert.equal((await evalJson(space, ["--regrade", "run.jsonl"])).cases.a.status, "error");
  assert.equal(await statusOf("--record", "rec"), "fail");
});

Deno.test("a skill that was refused to the model is stale once it would load", async () => {
  using space = tideProject({ a: [{ SkillNotLoaded: "tides" }] });
  edit(space, "skills/tides/SKILL.md", "name: tides", "name: tides\nrequires_skills: [moon]");
  const replay = await record(space, steps(load("tides"), "I cannot."));
  edit(space, "skills/tides/SKILL.md", "\nrequires_skills: [moon]", "");
  assert.equal((await replay()).stale.why, "how the skill tides runs changed");
});
