import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "./support/cli.js";
import { byPrompt, call, datasetFile, evalJson, evalProject, isJudge } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const POSIX = { ignore: Deno.build.os === "windows" };
const YES = '{"reason":"Yes.","pass":true}';
const write = (path, content) => call("write_file", { path, content });
const shown = (provider) =>
  provider.requests.filter(isJudge).map(({ messages }) => JSON.parse(messages[1].content));
const statuses = ({ checks }) => checks.map(({ status }) => status);

Deno.test("setup and commands need permission, then run around the agent's work", POSIX, async () => {
  const evaluators = [
    { CommandSucceeds: { command: "cat in.txt out.txt; touch made-by-check", output_contains: "readydone" } },
    { FileUnchanged: "in.txt" },
    { FileAbsent: "made-by-check" },
  ];
  using space = evalProject({
    good: { inputs: "good", setup: ["printf ready > in.txt"], evaluators },
    bad: { inputs: "bad", setup: "printf ready > in.txt", evaluators },
    broken: { inputs: "broken", setup: ["echo no such package; exit 7"], evaluators },
  });
  await using provider = scriptedProvider(
    byPrompt({ good: [write("out.txt", "done"), "Done."], bad: [write("in.txt", "spoilt"), "Done."] }),
  );
  const refused = await space.agent(["eval"], { env: provider.env });
  assert.deepEqual([refused.code, provider.requests.length], [2, 0]);
  assert.match(refused.stderr, /printf ready.*--allow commands/);

  const run = () => evalJson(space, ["--allow", "commands", "--keep", "kept"], { env: provider.env });
  const { cases } = await run();
  assert.deepEqual([cases.good, cases.bad].map(statuses), [["pass", "pass", "pass"], [
    "fail",
    "fail",
    "pass",
  ]]);
  assert.match(cases.bad.reason, /did not print "readydone"[^]*out\.txt/);
  assert.deepEqual([cases.broken.status, cases.broken.stage], ["error", "harness"]);
  assert.match(cases.broken.reason, /setup failed[^]*no such package/);
  assert.equal(space.read(`${cases.good.kept}/out.txt`), "done");

  space.write({ [`${cases.good.kept}/out.txt`]: "my notes" });
  assert.equal(space.read(`${(await run()).cases.good.kept}/out.txt`), "done");
  assert.equal(space.read(`${cases.good.kept}/out.txt`), "my notes");
});

Deno.test(
  "a fixture folder keeps its executable, links and empty folder, but not the dataset",
  POSIX,
  async () => {
    const command = "cd repo && ./run.sh && test -L latest && test -L here && test -d empty && cat outside";
    using space = evalProject({
      repo: { inputs: "go", files: { repo: { from: "repo" } }, evaluators: [{ CommandSucceeds: command }] },
      all: {
        inputs: "go",
        files: ["."],
        evaluators: [{ FileAbsent: "*.yaml" }, { FileAbsent: "tapes" }, { FileUnchanged: "shared.txt" }],
      },
    }, {
      "evals/repo/run.sh": "#!/bin/sh\n",
      "evals/repo/latest": { link: "run.sh" },
      "evals/repo/here": { link: "empty" },
      "evals/repo/outside": { link: "../shared.txt" },
      "evals/shared.txt": "shared",
      "evals/other.yaml": "cases: [{ inputs: Hi, evaluators: [NoSkillLoaded] }]",
      "evals/tapes/recording.json": "{}",
    });
    Deno.mkdirSync(space.path("evals/repo/empty"));
    space.makeExecutable("evals/repo/run.sh");
    await using provider = scriptedProvider(() => "Done.");
    const { report } = await evalJson(space, ["--dataset", "set", "--allow", "commands"], {
      env: provider.env,
    });
    assert.deepEqual(report.cases.map(({ reason }) => reason), [null, null]);
  },
);

Deno.test("the judge sees the whole conversation and each file whole, or the check is an error", async () => {
  const [report, notes] = [`${"Tides rise. ".repeat(500)}THE END`, `${"note ".repeat(2000)}LAST NOTE`];
  const evals = [{
    id: "long",
    prompt: "Write it",
    files: ["files/notes.txt"],
    expectations: ["It has an end"],
  }];
  using space = evalProject({}, {
    "skills/weather/evals/evals.json": JSON.stringify({ evals }),
    "skills/weather/evals/files/notes.txt": notes,
  });
  const script = [
    { text: "First, the notes.", ...call("read_file", { path: "files/notes.txt" }) },
    write("report.md", report),
    "Written.",
  ];
  await using provider = scriptedProvider(
    byPrompt({ "Write it\n\nFiles in the working folder: files/notes.txt": script }, () => YES),
  );
  const run = (...args) => evalJson(space, ["--skill", "weather", ...args], { env: provider.env });
  const whole = await run("--log", "run.jsonl");
  const [{ actions, files }] = shown(provider);
  assert.deepEqual(files, [{ path: "report.md", text: report }]);
  assert.match(actions, /First, the notes[^]*LAST NOTE[^]*write_file.*the text of report\.md/);
  assert.deepEqual([whole.cases.long.prompt, whole.report.self_judged], ["Write it", true]);
  assert.equal((await run("--judge-model", "wise")).report.self_judged, false);

  const asked = provider.requests.length;
  const narrow = await evalJson(space, ["--regrade", "run.jsonl"], {
    env: { ...provider.env, LLM_CONTEXT_WINDOW: "4096" },
  });
  assert.deepEqual([narrow.code, narrow.cases.long.stage, provider.requests.length], [3, "judge", asked]);
  assert.match(narrow.cases.long.reason, /does not fit the judge's window of 4096/);
});

Deno.test("documents are read as their text, and other files by name and size", async () => {
  using space = evalProject({
    docs: {
      inputs: "go",
      files: { ".": { from: "files" } },
      evaluators: [
        { LLMJudge: { rubric: "Good", include_files: ["tides.*", "*.png", "fake.docx", "missing.md"] } },
        { FileMatches: { path: "tides.docx", pattern: "water is at noon" } },
        { FileContains: { path: "fake.docx", text: "plain" } },
      ],
    },
  }, {
    "evals/files/chart.png": new Uint8Array([137, 80, 78, 71, 0]),
    "evals/files/fake.docx": "plain text",
  });
  cpSync(join(PROJECT, "tests/fixtures/documents"), space.path("evals/files"), { recursive: true });
  await using provider = scriptedProvider(byPrompt({ go: ["Done."] }, () => YES));
  const { cases } = await evalJson(space, [], { env: provider.env });
  assert.deepEqual(statuses(cases.docs), ["pass", "pass", "fail"]);
  const files = Object.fromEntries(
    shown(provider)[0].files.map(({ path, text, note }) => [path, text ?? note]),
  );
  assert.match(files["fake.docx"], /^10 bytes.*does not open/);
  assert.deepEqual({ ...files, "fake.docx": "" }, {
    "tides.docx": "Tide report\nHigh water is at noon\n| Oslo | 12 & rising |\n[footer1]\nHarbour office\n",
    "tides.pdf": "[page 1]\nFirst page\n[page 2]\nLast page\n",
    "tides.pptx":
      "[slide 1]\nSlide title 1\nEbb\nFlood\n[slide 2]\nSlide title 2\nEbb\nFlood\n[notes]\nSpeak slowly\n",
    "tides.xlsx":
      "[sheet Tides]\nA1: Port | B1: Height\nA2: Oslo | B2: 12\nA3: Bergen | C3: 7\nB4: =SUM(B2:B3)\n" +
      "A5: 2026-03-01\n[sheet Notes]\nA1: Spring tide\n",
    "chart.png": "5 bytes. chart.png is not text.",
    "fake.docx": "",
    "missing.md": "There is no such file.",
  });
});

Deno.test("--regrade runs today's checks on a saved run, and calls only the judge", async () => {
  const cases = {
    a: ["a", { ResponseContains: "rain" }],
    b: ["b", "ResponseNotEmpty"],
    c: ["c", "ResponseNotEmpty"],
  };
  using space = evalProject(cases);
  const script = [write("out.txt", "12 mm"), "Sunny all day."];
  await using provider = scriptedProvider(byPrompt({ a: script, b: script, c: script }, () => YES));
  assert.equal((await evalJson(space, ["--log", "run.jsonl"], { env: provider.env })).code, 1);
  const saved = space.read("run.jsonl");
  provider.requests.length = 0;
  space.write(datasetFile({
    a: ["a", { ResponseContains: "sun" }, { FileMatches: { path: "*.txt", pattern: "12" } }, {
      FileAbsent: "x",
    }, { LLMJudge: "Good" }],
    b: ["edited", "ResponseNotEmpty"],
    c: ["c", { CommandSucceeds: "touch ran" }],
    d: ["new", "ResponseNotEmpty"],
  }));
  const regraded = await evalJson(space, ["--regrade", "run.jsonl"], { env: provider.env });
  assert.deepEqual(regraded.report.cases.map(({ status }) => status), ["pass", "error", "error", "error"]);
  assert.deepEqual(shown(provider)[0].files, [{ path: "out.txt", text: "12 mm" }]);
  assert.match(regraded.cases.c.reason, /was not run in this trial/);
  assert.match(regraded.cases.d.reason, /has no run of this case/);
  assert.deepEqual(
    [provider.requests.map(isJudge), regraded.report.regraded, existsSync(space.path("ran"))],
    [[true], true, false],
  );
  const overwriting = await space.agent(["eval", "--regrade", "run.jsonl", "--log", "./run.jsonl"]);
  assert.deepEqual([overwriting.code, space.read("run.jsonl")], [2, saved]);
});

Deno.test(
  "a recorded verdict goes stale with a file's figures, but not with its timestamps",
  POSIX,
  async () => {
    const evaluators = [{ LLMJudge: { rubric: "The total is 42", include_files: true } }];
    const source = "try:\n  add()\nexcept ZeroDivisionError:\n  query: str = 'select the total'\n";
    using space = evalProject({ sum: { inputs: "sum", files: { "sum.py": source }, evaluators } }, {
      total: "42 at 10:15:00",
    });
    const command = `cat sum.py; cp ${space.path("total")} total.txt`;
    await using provider = scriptedProvider(
      byPrompt({ sum: [call("run_command", { command }), "Done."] }, () => YES),
    );
    const run = async (flag) =>
      (await evalJson(space, [flag, "tapes", "--allow", "commands"], { env: provider.env })).cases.sum;
    await run("--record");
    assert.equal(provider.requests[1].messages.at(-1).content, source.trimEnd());
    space.write({ total: "42 at 11:20:59" });
    assert.equal((await run("--replay")).status, "pass");
    space.write({ total: "999 at 10:15:00" });
    assert.equal((await run("--replay")).stage, "recording");
  },
);
