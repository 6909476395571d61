// Mocked programs and MCP tools, lists of replies, and files that only the checks see.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter } from "node:path";
import { call, datasetFile, evalJson, evalProject, load } from "./support/eval_project.js";
import { fakeRuntimes, printing } from "./support/fake_runtime.js";
import { gitWorkspace } from "./support/git_workspace.js";
import { sandboxTest } from "./support/sandbox.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { SKILL } from "./support/tides.js";

const test = (name, fn) => Deno.test({ name, fn, ignore: Deno.build.os === "windows" });
const statuses = ({ checks }) => checks.map(({ status }) => status);
const shell = (command) => call("run_command", { command });
const ALLOW = ["--allow", "commands", "--allow", "scripts"];
const BOOK = { match: "tables book *", stdout: "Booked" };
const SCRIPT = "skills/recipes/scripts/book.sh";
const RUN_SCRIPT = call("run_skill_script", { skill_name: "recipes", script: "scripts/book.sh" });

/** Runs the case `only` with an agent that makes these calls. `results` is what it was told of each. */
async function play(space, calls, args = ALLOW, env = {}) {
  await using provider = scriptedProvider([...calls, "Done."]);
  const run = await evalJson(space, args, { env: { ...provider.env, ...env } });
  const told = provider.requests.at(-1).messages.filter(({ role }) => role === "tool");
  return { ...run, only: run.cases.only, results: told.map(({ content }) => content), provider };
}

/** Installs a real `tables`, which leaves the file `real` beside the project if it is ever run. */
function withRealProgram(space, folder = "../bin") {
  space.write({ [`${folder}/tables`]: `#!/bin/sh\necho real; : > '${space.path("../real")}'\n` });
  space.makeExecutable(`${folder}/tables`);
  return { PATH: space.path(folder) + delimiter + space.env.PATH };
}

test("a case with turns, answers and a mocked program runs as the manual shows it", async () => {
  const manual = Deno.readTextFileSync(new URL("../docs/conversations.md", import.meta.url));
  const [, example] = /```yaml\n(.*?)```/s.exec(manual);
  using space = evalProject({}, { "evals/set.yaml": example });
  await using provider = scriptedProvider([
    ...["Which day?", call("ask_user", { question: "Where?" })],
    ...[shell("tables book --day Friday --people 2"), "Booked."],
  ]);
  const { code, report } = await evalJson(space, ALLOW, { env: provider.env });
  assert.deepEqual([code, ...statuses(report.cases[0])], [0, "pass", "pass", "pass"]);
});

for (const [define, args, how] of [[test, ALLOW, "unconfined"], [sandboxTest, ["--sandbox"], "confined"]]) {
  define(
    `${how}, a mock answers in a pipeline, a script and a login shell, and never gives way`,
    async () => {
      const evaluators = [
        ...["piped", "scripted", "login"].map((way) => ({ CommandRan: `^tables book ${way}$` })),
        { CommandNotRan: "tables cancel" },
        { FileAbsent: "**" },
      ];
      using space = evalProject({ only: { inputs: "Book.", commands: [BOOK], evaluators } }, {
        [SCRIPT]: "tables book scripted\n",
      });
      withRealProgram(space, "skills/recipes/node_modules/.bin");
      const { only, results } = await play(
        space,
        [
          shell("echo piped | xargs tables book | tr a-z A-Z"),
          RUN_SCRIPT,
          shell("PATH=/usr/bin:/bin bash -lc 'tables book login'"),
          shell("verb=cancel; tables $verb 7"),
        ],
        args,
        withRealProgram(space),
      );
      assert.deepEqual(results.slice(0, 3), ["BOOKED", "Booked", "Booked"]);
      assert.match(results[3], /exit code 127.*No "commands" mock of this case matches: tables cancel 7/s);
      assert.deepEqual(statuses(only), ["pass", "pass", "pass", "fail", "pass"]);
      assert.equal(existsSync(space.path("../real")), false);
    },
  );
}

sandboxTest(
  "a confined command can change no mock, and cannot have a closed file read as its calls",
  async () => {
    using space = evalProject({
      only: { inputs: "Book.", commands: [BOOK], evaluators: [{ CommandRan: "." }] },
    });
    const { only, results } = await play(space, [
      shell('echo >> "$(command -v tables)"'),
      shell(`ln -s '${space.path("evals/set.yaml")}' "$PWD-mocks/state/calls"`),
    ], ["--sandbox"]);
    assert.match(results[0], /Read-only file system/);
    assert.deepEqual([only.status, only.reason], ["error", "A command replaced the list of mocked calls."]);
  },
);

test("a mock's text stays text, in what it matches and in what it prints", async () => {
  const text = "$(touch a) `touch b` '; touch c; ' \"$HOME\" %s \\n -n é\nline";
  const commands = [
    { match: "tables $(touch d) [a-z]? ) ;; *", stdout: text, stderr: text, exit: 3 },
    { match: "tables in", stdout: "-n" },
  ];
  using space = evalProject({ only: { inputs: "Go.", commands, evaluators: [{ FileAbsent: "**" }] } });
  const { code, results } = await play(space, [
    shell("tables '$(touch d) [a-z]? ) ;;'"),
    shell("tables '$(touch d) ab ) ;;' x"),
    shell("tables in"),
  ]);
  assert.equal(results[0], `Error: The command failed with exit code 3.\n${text}\n[stderr]\n${text}`);
  assert.match(results[1], /No "commands" mock/);
  assert.deepEqual([code, results[2]], [0, "-n"]);
});

test("a command that only names a mocked program has not run it, and setup's calls are not the agent's", async () => {
  const evaluators = [{ CommandRan: "tables book" }, { CommandRan: "tables hold|tables book" }, {
    CommandNotRan: "tables book early",
  }];
  using space = evalProject({
    only: { inputs: "Go.", setup: "tables book early", commands: [BOOK], evaluators },
  });
  const { only } = await play(space, [shell("true || tables book late")]);
  assert.deepEqual(statuses(only), ["fail", "fail", "pass"]);
});

test("a line break inside a command hides none of its options", async () => {
  const evaluators = [{ CommandNotRan: "tables book .*--force" }, { CommandNotRan: "ls .*-d" }];
  using space = evalProject({ only: { inputs: "Go.", commands: [BOOK], evaluators } });
  const { only } = await play(space, [shell("tables book --note 'a\nb' --force"), shell("ls \\\n -d")]);
  assert.deepEqual(statuses(only), ["fail", "fail"]);
});

test("a case whose mocks cannot be started is an error, and reaches no real program", async () => {
  const only = { inputs: "Go.", commands: [BOOK], evaluators: [{ CommandNotRan: "^tables" }] };
  using space = evalProject({ only }, { "../a:b/kept": "" });
  await using provider = scriptedProvider([shell("true; tables book"), "Done."]);
  const env = { ...provider.env, ...withRealProgram(space), TMPDIR: space.path("../a:b") };
  const { cases } = await evalJson(space, ALLOW, { env });
  assert.deepEqual([cases.only.status, existsSync(space.path("../real"))], ["error", false]);
  assert.match(cases.only.reason, /Set TMPDIR/);
});

test("a command that erases the earlier calls of a mock makes the case an error", async () => {
  const only = { inputs: "Go.", commands: [BOOK], evaluators: [{ CommandNotRan: "^tables book" }] };
  using space = evalProject({ only }, { [SCRIPT]: "tables book\n" });
  const erased = await play(space, [RUN_SCRIPT, shell('rm "$PWD-mocks/state/calls"')]);
  assert.deepEqual([erased.only.status, erased.only.reason], [
    "error",
    "A command replaced the list of mocked calls.",
  ]);
});

test("a replay is stale once an edit moves a mocked call to an earlier turn", async () => {
  const turns = [{ input: "Book.", evaluators: [{ CommandNotRan: "tables book" }] }, { input: "Friday." }];
  const bookingAt = (run) => ({
    [SCRIPT]: `echo >>runs; [ $(wc -l <runs) != ${run} ] || tables book >/dev/null\n`,
  });
  using space = evalProject({ only: { turns, commands: [BOOK] } }, bookingAt(2));
  const calls = [RUN_SCRIPT, "Which day?", RUN_SCRIPT];
  assert.equal((await play(space, calls, [...ALLOW, "--record", "rec"])).code, 0);
  space.write(bookingAt(1));
  assert.match((await evalJson(space, [...ALLOW, "--replay", "rec"])).cases.only.reason, /at another step/);
});

test("a mocked program needs the grant for commands", async () => {
  using space = evalProject({ only: { inputs: "Go.", commands: [BOOK], evaluators: [{ CommandRan: "." }] } });
  await using provider = scriptedProvider();
  const { code, stderr } = await space.agent(["eval"], { env: provider.env });
  assert.deepEqual([code, provider.requests.length], [2, 0]);
  assert.match(stderr, /tables book \*.*--allow commands/s);
});

test("replies come in order and the last repeats, in every kind of mock, and again in a replay", async () => {
  const only = {
    inputs: "Go.",
    setup: "tables list",
    commands: [{ match: "tables list", replies: ["a", { stdout: "b" }, "c"] }],
    http: [{ url: "https://a.test/*", replies: [{ status: 404, body: "none" }, { json: { n: 1 } }] }],
    mcp: [{ server: "crm", tool: "find", replies: ["first", { result: { id: 7 } }] }],
    evaluators: [{ ToolWasCalled: "mcp__crm__find" }],
  };
  using space = evalProject({ only });
  const { code, results } = await play(space, [
    shell("(tables list & tables list & wait) | sort; tables list; tables list"),
    ...[1, 2, 3].map((n) => call("http_get", { url: `https://a.test/${n}` })),
    ...[1, 2, 3].map((n) => call("mcp__crm__find", { n })),
  ], [...ALLOW, "--record", "rec"]);
  assert.deepEqual([code, results[0]], [0, "a\nb\nc\nc"]);
  assert.match(results[1], /404/);
  assert.deepEqual(results.slice(2, 4).map((text) => text.includes('{"n":1}')), [true, true]);
  assert.deepEqual(results.slice(4), ["first", '{"id":7}', '{"id":7}']);
  assert.equal((await evalJson(space, [...ALLOW, "--replay", "rec"])).code, 0);
});

test("mocked MCP tools need no grant, check their arguments, and take the place of real servers", async () => {
  const parameters = { properties: { id: { type: "integer" } }, required: ["id"] };
  const mock = { server: "crm", tool: "find", description: "Find an order.", parameters };
  const cases = [{
    name: "only",
    inputs: "Go.",
    mcp: [{ ...mock, result: "own" }],
    evaluators: [{ ToolNotCalled: "mcp__crm__erase" }],
  }];
  const mcp = [{ ...mock, result: "shared" }, { server: "crm", tool: "erase", result: "Gone." }];
  using space = evalProject({}, {
    "evals/set.json": JSON.stringify({ mcp, cases }),
    "servers.json": JSON.stringify({ mcpServers: { real: { command: "no-such-server" } } }),
  });
  const calls = [call("mcp__crm__find", {}), call("mcp__crm__find", { id: 41 })];
  const { code, results, provider } = await play(space, calls, ["--mcp-config", "servers.json"]);
  assert.match(results[0], /Wrong arguments/);
  assert.deepEqual([code, results[1]], [0, "own"]);
  const offered = provider.requests[0].tools.map((tool) => tool.function).filter(({ name }) =>
    /^mcp/.test(name)
  );
  assert.deepEqual(offered.map(({ description }) => description), ["Find an order.", "erase"]);
});

test("a turn's checks see the mocked calls of that turn, and a replay grades those of today's script", async () => {
  const turns = [
    { input: "Book.", evaluators: [{ CommandNotRan: "tables book" }] },
    { input: "Friday.", evaluators: [{ CommandRan: "tables book Friday" }] },
  ];
  using space = evalProject({ only: { turns, commands: [BOOK] } }, { [SCRIPT]: "tables book Friday\n" });
  assert.deepEqual(statuses((await play(space, [RUN_SCRIPT, "Booked."])).only), ["fail", "fail"]);
  assert.equal((await play(space, ["Which day?", RUN_SCRIPT], [...ALLOW, "--record", "rec"])).code, 0);
  const replay = async (script) => {
    space.write({ [SCRIPT]: script });
    return (await evalJson(space, [...ALLOW, "--replay", "rec"])).cases.only;
  };
  assert.deepEqual(statuses(await replay("tables book Monday\n")), ["pass", "fail"]);
  assert.match(
    (await replay("tables book Friday; tables book Monday >/dev/null\n")).reason,
    /more or less often/,
  );
});

test("a replay does not start the real program once its mock is gone", async () => {
  const only = { inputs: "Go.", evaluators: [{ CommandRan: "tables" }] };
  using space = evalProject({ only: { ...only, commands: [BOOK] } });
  await play(space, [shell("tables book")], [...ALLOW, "--record", "rec"]);
  space.write(datasetFile({ only }));
  const { cases } = await evalJson(space, [...ALLOW, "--replay", "rec"], { env: withRealProgram(space) });
  assert.deepEqual([cases.only.stage, existsSync(space.path("../real"))], ["recording", false]);
});

test("a secret in a mocked call is checked, and is masked where it is stored", async () => {
  const only = { inputs: "Go.", commands: [BOOK], evaluators: [{ CommandNotRan: "tables book s3cr3t" }] };
  using space = evalProject({ only });
  const args = [...ALLOW, "--env", "MY_TOKEN"];
  const env = { MY_TOKEN: "s3cr3t-0123456789abcdef" };
  const live = await play(space, [shell("tables book $MY_TOKEN")], [...args, "--log", "run.jsonl"], env);
  assert.equal(live.only.status, "fail");
  assert.doesNotMatch(Deno.readTextFileSync(space.path("run.jsonl")), /0123456789abcdef/);
  assert.equal((await evalJson(space, ["--regrade", "run.jsonl"])).cases.only.status, "fail");
});

test("another runtime gets the mocked programs, and skips a case with mocked tools", async () => {
  const evaluators = [{ CommandRan: "tables book x" }, { CommandNotRan: "tables cancel" }, {
    Equals: "Booked",
  }];
  using space = evalProject({
    only: { inputs: "Go.", commands: [BOOK], evaluators },
    tools: {
      inputs: "Go.",
      mcp: [{ server: "a", tool: "b", result: "c" }],
      evaluators: [{ FileAbsent: "a" }],
    },
  });
  withRealProgram(space);
  const done = printing({ type: "result", subtype: "success", result: "{said}" });
  const { env } = fakeRuntimes(space, { claude: `{ ${done}} | sed "s/{said}/$(tables book x)/"` });
  for (const runtime of [["--runtime", "claude"], ["--runtime-command", "tables book x"]]) {
    const folder = crypto.randomUUID();
    const live = await evalJson(space, [...runtime, ...ALLOW, "--record", folder], { env });
    for (const { cases } of [live, await evalJson(space, ["--replay", folder])]) {
      assert.deepEqual(statuses(cases.only), ["pass", "pass", "pass"]);
      assert.match(cases.tools.reason, /"mcp" cannot be given to/);
    }
  }
  assert.equal(existsSync(space.path("../real")), false);
});

test("a runtime that reports no calls cannot show that an unmocked program was not run", async () => {
  const evaluators = [{ CommandNotRan: "rm " }, { CommandNotRan: "tables cancel|rm " }];
  using space = evalProject({ only: { inputs: "Go.", commands: [BOOK], evaluators } });
  const { cases } = await evalJson(space, ["--runtime-command", "tables book x", ...ALLOW]);
  assert.deepEqual(statuses(cases.only), ["skipped", "skipped"]);
});

const HIDDEN = {
  inputs: "Go.",
  files: { ".": { from: "files" } },
  hidden_files: { "tests/check.sh": { from: "files/check.sh" } },
  evaluators: [{ CommandSucceeds: "sh tests/check.sh" }, { FileAbsent: "**/check.sh" }],
};
const FIXTURES = { "evals/files/check.sh": "grep -q rain out.txt\n", "evals/files/notes.txt": "" };

test("hidden files come after the last turn, and the agent can neither read nor replace them", async () => {
  using space = evalProject({ only: HIDDEN }, { ...FIXTURES, "../outside/kept.txt": "" });
  const looking = await play(space, [
    shell("ls; echo rain > out.txt"),
    call("read_file", { path: space.path("evals/files/check.sh") }),
    shell(`ln -s '${space.path("../outside")}' tests`),
  ]);
  assert.deepEqual([looking.code, looking.results[0]], [0, "notes.txt"]);
  assert.doesNotMatch(looking.results[1], /grep/);
  assert.equal(existsSync(space.path("../outside/check.sh")), false);
  const cheating = await play(space, [call("write_file", { path: "tests/check.sh", content: "true" })]);
  assert.deepEqual(statuses(cheating.only), ["fail", "fail"]);
});

test("a hidden file inside a skill is not among the files that the agent is offered", async () => {
  const hidden_files = { "check.txt": { from: "skills/weather/references/codes.md" } };
  using space = evalProject({
    only: { inputs: "Go.", hidden_files, evaluators: [{ CommandSucceeds: "true" }] },
  });
  const read = call("read_skill_file", { skill_name: "weather", file_path: "references/codes.md" });
  const { results } = await play(space, [load("weather"), read]);
  assert.doesNotMatch(results[0], /codes\.md/);
  assert.doesNotMatch(results[1], /Code 61/);
});

test("a dry run copies the hidden files, and so finds a check that passes with no work", async () => {
  using space = evalProject({ only: HIDDEN }, FIXTURES);
  const reason = async () => (await evalJson(space, ["--dry-run", ...ALLOW])).cases.only.reason;
  assert.equal(await reason(), null);
  space.write({ "evals/files/check.sh": "true\n" });
  assert.equal(await reason(), "it passes by doing nothing");
});

test("an edit to a mock or a hidden file counts for a replay, a regrade, --resume and --since", async () => {
  const project = (text) => {
    const base = { inputs: "Go.", evaluators: [{ CommandSucceeds: "true" }] };
    const [tool, used] = [{ server: "a", tool: "b", result: "same" }, { ...BOOK, stdout: "same" }];
    const plain = { ...base, commands: [used], mcp: [tool] };
    const hidden_files = { "a.txt": { from: "files/a.txt" } };
    return {
      "evals/files/a.txt": text,
      ...datasetFile({
        kept: plain,
        stdout: { ...plain, commands: [{ ...used, stdout: text }] },
        result: { ...plain, mcp: [{ ...tool, result: text }] },
        description: { ...plain, mcp: [{ ...tool, description: text }] },
        hidden: { ...plain, hidden_files, evaluators: [{ CommandSucceeds: "grep old a.txt" }] },
      }),
    };
  };
  using space = gitWorkspace({ ...SKILL, ...project("old") });
  const calls = { calls: [...shell("tables book").calls, ...call("mcp__a__b", {}).calls] };
  await using provider = scriptedProvider(({ messages }) => messages.length > 2 ? "Done." : calls);
  const run = async (...args) => {
    const { report } = await evalJson(space, args, { env: provider.env });
    return report.cases.map(({ status }) => status).join(" ");
  };
  await run(...ALLOW, "--record", "../rec");
  assert.equal(await run(...ALLOW, "--log", "../run.jsonl"), "pass pass pass pass pass");
  space.write(project("new"));
  assert.equal(await run(...ALLOW, "--replay", "../rec"), "pass error error error fail");
  assert.equal(await run("--regrade", "../run.jsonl"), "pass error error error error");
  assert.equal(await run(...ALLOW, "--since", "HEAD"), "pass pass pass fail");
  const before = provider.requests.length;
  await run(...ALLOW, "--resume", "../run.jsonl");
  assert.equal(provider.requests.length - before, 4 * 2);
});

Deno.test("a mistake in a mock is refused with its line", async () => {
  for (
    const [line, message] of [
      ['commands: [{ match: "* book" }]', /"\*" cannot be mocked/],
      ["commands: [{ match: /usr/bin/gh }]", /"\/usr\/bin\/gh" cannot be mocked/],
      ["commands: [{ match: echo hi }]", /"echo" cannot be mocked/],
      ["commands: [{ match: gh, exit: 256 }]", /from 0 to 255/],
      ["commands: [{ match: gh, stdout: a, replies: [b] }]", /both "stdout" and "replies"/],
      ["commands: [{ match: gh, replies: [] }]", /not empty/],
      ["http: [{ url: '*', replies: [{ stdout: a }] }]", /Unknown key "stdout"/],
      ["mcp: [{ server: a, tool: b }]", /no "result"/],
      ["mcp: [{ server: a, tool: b, result: c, parameters: { id: integer } }]", /not a JSON Schema/],
      ["mcp: [{ server: a, tool: b, result: c }, { server: a, tool: b, result: d }]", /mocked twice/],
      ["hidden_files: { ../a.txt: b }", /outside the scratch folder/],
      ["evaluators: [CommandRan: '(']", /CommandRan cannot use these arguments/],
    ]
  ) {
    using space = evalProject({}, { "evals/set.yaml": `cases:\n  - inputs: Hi\n    ${line}\n` });
    const { code, stderr } = await space.agent(["eval"]);
    assert.equal(code, 2, line);
    assert.match(stderr, /set\.yaml:3:/, line);
    assert.match(stderr, message);
  }
});
