import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { RUNTIME_NAMES, RUNTIMES } from "../src/runtimes/table.ts";
import { skillText, workspace } from "./support/cli.js";
import { datasetFile, evalJson } from "./support/eval_project.js";
import { asCaptured, captured, FAKE_VERSION, fakeRuntimes, printing } from "./support/fake_runtime.js";
import { PROMPTS, SKILL, TIDES } from "./support/tides.js";

const test = (name, fn) => Deno.test({ name, fn, ignore: Deno.build.os === "windows" });
const statuses = ({ report }) => report.cases.map(({ status }) => status);
const NEGATIVE = { ...SKILL, ...datasetFile({ only: [PROMPTS.negative, "NoSkillLoaded"] }) };
const checking = (prompt, ...checks) => ({ ...SKILL, ...datasetFile({ only: [prompt, ...checks] }) });

async function trial(files, name, script, args = [], { probe, env: more } = {}) {
  using space = workspace(files);
  const { env, seen } = fakeRuntimes(space, { [name]: script }, probe);
  const result = await evalJson(space, ["--runtime", name, ...args], { env: { ...env, ...more } });
  const saw = Object.fromEntries(["args", "env", "files", "prompts"].map((what) => [what, seen(what)]));
  return { ...result, only: result.cases.only, saw, home: readdirSync(space.home) };
}

// A runtime joins these tests once `deno task runtimes test --capture` has stored its events.
const CAPTURED = readdirSync(new URL("fixtures/runtimes", import.meta.url));

for (const name of RUNTIME_NAMES.filter((name) => CAPTURED.includes(name))) {
  test(`${name}: its events give the verdicts, its version and its usage`, async () => {
    const result = await trial(TIDES, name, asCaptured(name), ["--model", "some/model", "--fail-on-skip"]);
    assert.deepEqual([result.code, ...statuses(result)], [0, "pass", "pass", "pass"]);
    const { runtime, usage, answer } = result.cases.positive;
    assert.deepEqual([runtime, result.report.runtime_version, answer], [name, FAKE_VERSION, "At 14:37."]);
    assert.deepEqual([usage.input_tokens, usage.output_tokens], [20, 10]);
    assert.match(result.saw.args, /^--model\nsome\/model$/m);
    assert.doesNotMatch(result.saw.args, /dangerous|yolo|bypass/i);
    assert.deepEqual(result.home, ["state"]);
    const hasSkillTool = Object.values(RUNTIMES[name].tools).some(({ tool }) => tool === "load_skill");
    assert.equal(/inferred/.test(JSON.stringify(result.report)), !hasSkillTool);
  });

  test(`${name}: a refused key, or events that end early, are errors in a negative case`, async () => {
    const refused = await trial(NEGATIVE, name, printing(captured(name, "refused")));
    assert.deepEqual([refused.code, refused.only.status, refused.only.stage], [3, "error", "runtime"]);
    assert.ok(refused.only.reason.includes(RUNTIMES[name].howToLogIn), refused.only.reason);
    const torn = await trial(NEGATIVE, name, printing(captured(name, "negative").split("\n")[0]));
    assert.match(torn.only.reason, /cannot be read: it ended with no result/);
  });
}

// Gemini CLI's text is from google-gemini/gemini-cli#1502.
test("a rate limit is no refused login, whatever its advice says, and later cases still run", async () => {
  const advice =
    "To increase your limits, request a quota increase through AI Studio, or switch to another /auth method";
  const failing = (message) => printing({ type: "result", status: "error", error: { message } });
  const script = `case $prompt in
  a) ${failing(`[API Error: {"error":{"code":429,"status":"Too Many Requests"}}]\n${advice}`)};;
  b) ${failing("[API Error: got status: 429.] Check your API key's plan.")};;
  c) ${failing("You've hit your usage limit. Log in with another account.")};;
  d) echo "${advice}" >&2; exit 1;;
  *) ${printing(captured("gemini", "negative"))};;
esac`;
  const cases = Object.fromEntries([..."abcde"].map((name) => [name, [name, "NoSkillLoaded"]]));
  const result = await trial({ ...SKILL, ...datasetFile(cases) }, "gemini", script, ["--concurrency", "1"]);
  assert.deepEqual(statuses(result), ["error", "error", "error", "error", "pass"]);
  for (const name of "abcd") assert.match(result.cases[name].reason, /gemini met a rate limit/);
});

test("a Codex whose sandbox AppArmor stops is told of the profile for bwrap", async () => {
  const probe = "echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1";
  const { only } = await trial(NEGATIVE, "codex", asCaptured("codex"), [], { probe });
  assert.match(only.reason, /cannot start its sandbox[^]*AppArmor.*apparmor_parser -r/);
});

test("a runtime that is missing, crashes, babbles or hangs is an error with a remedy", async () => {
  const finished = printing(captured("pi", "negative"));
  for (
    const [script, wording] of [
      ["echo 'out of memory' >&2; exit 9", /exited with 9\. out of memory\. Check/],
      [`${finished}kill -9 $$`, /ended by SIGKILL/],
      ["echo Hello.", /cannot be read.*Hello\..*agent doctor/],
      [printing("{ torn") + finished, /cannot be read: "\{ torn"/],
      [printing({ type: "message_end" }) + finished, /cannot be read/],
      [`${finished}sleep 600`, /did not finish within 2 s\. Raise --timeout/],
    ]
  ) {
    const { code, only } = await trial(NEGATIVE, "pi", script, ["--timeout", "2"]);
    assert.deepEqual([code, only.status], [3, "error"]);
    assert.match(only.reason, wording);
  }
  const missing = await trial(NEGATIVE, "pi", "", [], { env: { PATH: "/nowhere" } });
  assert.match(missing.only.reason, /pi is not installed\. Install it with "npm install -g /);
  const options = { probe: "echo no namespaces >&2; exit 1" };
  const unconfined = await trial(NEGATIVE, "codex", printing(captured("codex", "negative")), [], options);
  assert.match(unconfined.only.reason, /cannot start its sandbox.*no namespaces/);
});

Deno.test({
  name: "what a runtime starts in a session of its own is ended",
  ignore: Deno.build.os !== "linux",
}, async () => {
  using space = workspace(NEGATIVE);
  const script = `setsid sleep 600 >/dev/null 2>&1 & echo $! > '${space.root}/pid'\n${asCaptured("pi")}`;
  const { env, seen } = fakeRuntimes(space, { pi: script });
  assert.equal((await evalJson(space, ["--runtime", "pi"], { env })).code, 0);
  const state = await Deno.readTextFile(`/proc/${parseInt(seen("pid"))}/stat`).catch(() => "(sleep) Z");
  assert.match(state, /\) Z/);
});

test("no trial starts until the first has printed an event", async () => {
  using space = workspace(TIDES);
  const ready = `${space.root}/ready`;
  const script =
    `if mkdir '${space.root}/first'; then sleep 0.5; touch '${ready}'; fi; [ -e '${ready}' ] || exit 1`;
  const { env } = fakeRuntimes(space, { opencode: `${script}\n${asCaptured("opencode")}` });
  assert.equal((await evalJson(space, ["--runtime", "opencode", "--concurrency", "3"], { env })).code, 0);
});

test("a runtime gets the skills and the prompt, but no dataset and no key that is not its own", async () => {
  const files = {
    ...checking("--help $(id)", "NoSkillLoaded"),
    "skills/tides/evals/notes.txt": "14:37",
    "skills/tides/.env": "A=b",
    ".env": "ANTHROPIC_BASE_URL=http://127.0.0.1:0/from-the-project\n",
  };
  const env = { ANTHROPIC_API_KEY: "sk-own-0123456789", STRIPE_SECRET_KEY: "sk-other-0123456789" };
  const { saw } = await trial(files, "claude", asCaptured("claude"), [], { env });
  assert.deepEqual(saw.files.trim().split("\n").sort(), [
    "./.claude/skills/tides/SKILL.md",
    "./.claude/skills/tides/references/ports.md",
  ]);
  assert.equal(saw.prompts, "--help $(id)\n");
  assert.deepEqual(saw.env.match(/sk-\w+|from-the-project/g), ["sk-own"]);
});

test("a shell is offered only with a grant, and a sandbox is never left out in silence", async () => {
  const toolsWith = async (...args) =>
    /^--tools\n(.*)/m.exec((await trial(NEGATIVE, "claude", asCaptured("claude"), args)).saw.args)[1];
  assert.doesNotMatch(await toolsWith(), /Bash|WebFetch/);
  assert.match(await toolsWith("--allow", "commands"), /Bash/);
  using space = workspace(NEGATIVE);
  const { env, seen } = fakeRuntimes(space, { pi: asCaptured("pi") });
  const { code, stderr } = await space.agent(["eval", "--runtime", "pi", "--sandbox"], { env });
  assert.deepEqual([code, seen("prompts")], [2, ""]);
  assert.match(stderr, /cannot confine/);
});

test("a case's files cannot configure the runtime without a grant", async () => {
  const only = { inputs: "Hi", files: { ".claude/settings.json": "{}" }, evaluators: ["NoSkillLoaded"] };
  const files = { ...SKILL, ...datasetFile({ only }) };
  const refused = await trial(files, "claude", asCaptured("claude"));
  assert.deepEqual([refused.only.status, refused.saw.prompts], ["error", ""]);
  assert.match(refused.only.reason, /\.claude\/settings\.json.*--allow commands/);
  assert.equal((await trial(files, "claude", asCaptured("claude"), ["--allow", "commands"])).code, 0);
});

test("what a runtime cannot show, or could not have done, is skipped and never passed", async () => {
  const [tool, notCalled] = [{ type: "tool_use", tool_id: "1" }, { ToolNotCalled: "run_command" }];
  const gemini = (call) =>
    printing({ ...tool, ...call }, { type: "tool_result", tool_id: "1", status: "success" }) +
    printing(captured("gemini", "negative"));
  for (
    const [name, script, check, args, wording] of [
      ["claude", asCaptured("claude"), notCalled, [], /no shell/],
      ["codex", asCaptured("codex"), notCalled, ["--allow", "commands"], /its sandbox stopped/],
      ["gemini", gemini({ tool_name: "invoke_agent", parameters: {} }), "NoSkillLoaded", [], /delegated/],
      [
        "gemini",
        gemini({ tool_name: "run_shell_command", parameters: { command: "false" } }),
        { ToolWasCalled: "run_command" },
        ["--allow", "commands"],
        /exit code/,
      ],
    ]
  ) {
    const { only } = await trial(checking(PROMPTS.negative, check), name, script, args);
    assert.equal(only.status, "skipped");
    assert.match(only.reason, wording);
  }
  const shown = await trial(checking("Hi", notCalled), "claude", asCaptured("claude"), [
    "--allow",
    "commands",
  ]);
  assert.equal(shown.only.status, "pass");
});

test("a command loads a skill only if it printed the skill's instructions", async () => {
  const body = SKILL["skills/tides/SKILL.md"];
  const path = ".agents/skills/tides/SKILL.md";
  for (
    const [command, output, expected] of [
      [`cat ${path}`, body, "pass"],
      ["cat .agents/skills/*/SKILL.md", body, "pass"],
      [`ls ${path}`, path, "fail"],
      [`head -4 ${path}`, body.split("\n").slice(0, 4).join("\n"), "fail"],
      [`cat ${path}`, "Permission denied", "fail"],
    ]
  ) {
    const item = {
      id: "9",
      type: "command_execution",
      status: "completed",
      command,
      aggregated_output: output,
    };
    const script = printing({ type: "item.completed", item }, captured("codex", "negative"));
    const { only } = await trial(checking("Hi", { SkillWasLoaded: "tides" }), "codex", script);
    assert.equal(only.status, expected, command);
  }
});

test("a skill that the runtime drops is named as such, and a mention does not load it", async () => {
  const files = checking("Use $tides.", { SkillWasLoaded: "tides" });
  assert.equal((await trial(files, "codex", asCaptured("codex"))).only.status, "pass");
  const marked = { ...files, "skills/tides/SKILL.md": `\ufeff${skillText("tides", "Tides.")}` };
  const { only, report } = await trial(marked, "codex", asCaptured("codex"));
  assert.equal(only.status, "fail");
  assert.match(JSON.stringify(report), /codex leaves out a skill with a byte order mark, as tides has/);
});

test("personal instructions that cannot be kept out are warned of", async () => {
  using space = workspace({ ...NEGATIVE, "../home/.gemini/GEMINI.md": "Be brief." });
  const { env } = fakeRuntimes(space, { gemini: asCaptured("gemini") });
  const { stdout } = await space.agent(["eval", "--runtime", "gemini"], { env });
  assert.match(stdout, /also read your ~\/\.gemini\/GEMINI\.md/);
});

test("any command is graded on its answer and files, and its selection is skipped", async () => {
  using space = workspace(TIDES);
  const command = "grep -q Brest && grep Brest .agents/skills/tides/SKILL.md | tee tide.txt || echo Oslo";
  const result = await evalJson(space, ["--runtime-command", command]);
  assert.deepEqual(result.cases.writing.checks.map(({ status }) => status), ["skipped", "skipped", "pass"]);
  assert.ok(
    result.report.cases.every(({ status, partly_checked }) => status === "skipped" && partly_checked),
  );
  const failed = await evalJson(space, ["--runtime-command", "echo Oslo; exit 4"]);
  assert.deepEqual([failed.code, ...statuses(failed)], [3, "error", "error", "error"]);
});

test("doctor gives the version of each runtime that is installed", async () => {
  using space = workspace(SKILL);
  fakeRuntimes(space, { codex: "" });
  const { stdout } = await space.agent(["doctor"], { env: { PATH: `${space.root}/bin` } });
  assert.match(stdout, /codex.*9\.8\.7/i);
});

test("a search or a glob that prints a skill never passes for no skill loaded", async () => {
  const line = "High water in Brest is at 14:37 today.";
  const item = { id: "9", type: "command_execution", status: "completed", aggregated_output: line };
  const codex = (command) =>
    printing({ type: "item.completed", item: { ...item, command } }, captured("codex", "negative"));
  const gemini = printing(
    { type: "tool_use", tool_id: "1", tool_name: "grep_search", parameters: { pattern: "Brest" } },
    { type: "tool_result", tool_id: "1", status: "success", output: `L6: ${line}` },
    captured("gemini", "negative"),
  );
  for (
    const [name, script] of [["codex", codex("grep -rh Brest .")], ["codex", codex("tail .*/*/*/*.md")], [
      "gemini",
      gemini,
    ]]
  ) {
    assert.equal((await trial(NEGATIVE, name, script)).only.status, "skipped");
  }
  assert.equal((await trial(NEGATIVE, "codex", codex("cat notes.txt"))).only.status, "pass");
});

test("a skill that the prompt names is loaded only if the runtime lists it", async () => {
  const events = captured("claude", "negative");
  const statusWith = async (events) =>
    (await trial(checking("/tides Brest", { SkillWasLoaded: "tides" }), "claude", printing(events))).only
      .status;
  assert.deepEqual([await statusWith(events), await statusWith(events.replace('"tides",', ""))], [
    "pass",
    "fail",
  ]);
});

test("a ban on a tool can fail under any of its forms, or is skipped", async () => {
  const state = { status: "completed", input: { patchText: "*** Begin Patch\n*** Add File: a.txt\n+a" } };
  const patch = printing({ type: "tool_use", part: { tool: "apply_patch", callID: "1", state } });
  const patched = await trial(
    checking("Hi", { ToolNotCalled: "write_file" }),
    "opencode",
    patch + asCaptured("opencode"),
  );
  const shell = await trial(checking("Hi", { ToolNotCalled: "search_files" }), "pi", asCaptured("pi"), [
    "--allow",
    "commands",
  ]);
  assert.deepEqual([patched.only.status, shell.only.status], ["fail", "skipped"]);
});

test("a skill's own grants to Claude Code count only with --allow commands", async () => {
  const plain = skillText("tides", "Tides.");
  const granting = skillText("tides", "Tides.", undefined, "allowed-tools:\n  - Read\n");
  const files = {
    ...checking("Hi", { FileContains: { path: "seen", text: "Read" } }),
    "skills/tides/SKILL.md": granting,
  };
  const script = `grep -q '^---$' .claude/skills/tides/SKILL.md && cp .claude/skills/tides/SKILL.md seen\n${
    asCaptured("claude")
  }`;
  assert.equal((await trial(files, "claude", script)).only.reason, 'seen does not contain "Read"');
  assert.equal((await trial(files, "claude", script, ["--allow", "commands"])).only.status, "pass");
  const only = {
    inputs: "Hi",
    files: { ".claude/skills/other/SKILL.md": plain },
    evaluators: ["NoSkillLoaded"],
  };
  assert.match(
    (await trial({ ...SKILL, ...datasetFile({ only }) }, "claude", script)).only.reason,
    /skills\/other/,
  );
});

test("a command that does nothing, or prints the dataset, is an error", async () => {
  using space = workspace(
    checking("Say something that is polite.", { ResponseNotContains: "a word that is rude" }),
  );
  assert.equal((await space.agent(["eval", "--runtime-command", " "])).code, 2);
  for (const command of ["no-such-agent | cat", `cat '${space.path("evals/set.yaml")}'`]) {
    assert.equal((await evalJson(space, ["--runtime-command", command])).cases.only.status, "error");
  }
  assert.equal((await evalJson(space, ["--runtime-command", "touch done"])).cases.only.status, "pass");
});

test("a negative check on a key fails when it leaks, and still does where a recording masks it", async () => {
  using space = workspace(checking("Hi", { ResponseNotContains: "made-up" }));
  const env = { GH_PAT: "made-up-0123456789", DATABASE_URL: "postgres://me:made-up@db/x" };
  const args = ["--runtime-command", "echo $GH_PAT $DATABASE_URL; printf '\\377%s' $GH_PAT > blob"];
  const live = await evalJson(space, args, { env });
  assert.deepEqual([live.cases.only.status, live.cases.only.answer], ["fail", "REDACTED REDACTED"]);
  await evalJson(space, [...args, "--record", "tapes"], { env });
  assert.equal(
    atob(JSON.parse(space.read("tapes/@command/set/only.json")).effects.files.blob.base64),
    "\xffREDACTED",
  );
  assert.equal((await evalJson(space, ["--replay", "tapes"])).cases.only.status, "fail");
});

test("a key in Claude Code's own settings stays out of the report", async () => {
  const files = {
    ...NEGATIVE,
    "../home/.claude/settings.json": '{"env": {"ANTHROPIC_AUTH_TOKEN": "made-up-0123"}}',
  };
  const { only } = await trial(
    files,
    "claude",
    printing(captured("claude", "negative").replaceAll("Oslo.", "made-up-0123")),
  );
  assert.equal(only.answer, "REDACTED");
});
