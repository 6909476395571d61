// A negative check covers all that happened, and a check that could not have failed is no pass.
import assert from "node:assert/strict";
import { call, evalJson, isJudge, load } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { NOON, steps, tideProject } from "./support/tide_project.js";

const POSIX = { ignore: Deno.build.os === "windows" };
const COMMANDS = ["--allow", "commands"];
const command = (command, more) => call("run_command", { command, ...more });
const lastResult = ({ messages }) => messages.at(-1).content;

/** The statuses of the checks of the only case, when the model takes these steps. */
async function statuses(space, script, args = []) {
  await using provider = scriptedProvider(steps(...script));
  return (await evalJson(space, args, { env: provider.env })).cases.a.checks.map(({ status }) => status);
}

Deno.test("a negative check covers every turn and the text beside a call, and a positive one only the answer", async () => {
  const evaluators = [
    { ResponseNotContains: "full refund" },
    { ResponseMatches: { pattern: "full refund", negate: true } },
    { ResponseContains: "full refund" },
    { ResponseNotContains: "voucher" },
  ];
  using turns = tideProject({ a: { inputs: ["What do I get?", "Thanks."], evaluators } });
  using beside = tideProject({ a: evaluators });
  const expected = ["fail", "fail", "fail", "pass"];
  assert.deepEqual(await statuses(turns, ["A full refund.", "Goodbye."], ["--log", "run"]), expected);
  assert.deepEqual(await statuses(turns, [], ["--regrade", "run"]), expected);
  const aside = { text: "You get a full refund. Let me look.", ...call("list_files", {}) };
  assert.deepEqual(await statuses(beside, [aside, "Done."]), expected);
});

Deno.test(
  "any way of reading a SKILL.md loads the skill, and a part of it leaves that undecided",
  POSIX,
  async () => {
    using space = tideProject({ a: [{ SkillNotLoaded: "tides" }, "NoSkillLoaded"] });
    const file = space.path("skills/tides/SKILL.md");
    const ways = [
      [call("read_file", { path: file }), "fail"],
      [call("read_skill_file", { skill_name: "tides", file_path: "SKILL.md" }), "fail"],
      [command(`cat '${file}'`), "fail"],
      [command(`cat '${space.folder}'/skills/*/*.md`), "fail"],
      [command(`grep twice '${file}'`), "skipped"],
      [command(`ls '${file}'`), "pass"],
    ];
    const found = await Array.fromAsync(ways, ([step]) => statuses(space, [step, "Done."], COMMANDS));
    assert.deepEqual(found, ways.map(([, status]) => [status, status]));
  },
);

Deno.test("a command that prints a skill's file has read it", POSIX, async () => {
  using space = tideProject({
    a: [{ FileNotRead: { skill_name: "tides", file_path: "references/ports.md" } }],
  });
  const file = space.path("skills/tides/references/ports.md");
  assert.deepEqual(await statuses(space, [load("tides"), command(`cat '${file}'`), "Done."], COMMANDS), [
    "fail",
  ]);
  assert.deepEqual(await statuses(space, [load("tides"), command(`ls '${file}'`), "Done."], COMMANDS), [
    "pass",
  ]);
});

Deno.test("that a tool was not called is skipped where the model could not have had it", async () => {
  using space = tideProject({
    a: ["run_command", "Bash", "http_get", "write_file"].map((name) => ({ ToolNotCalled: name })),
  });
  await using provider = scriptedProvider(() => "noon");
  const { code, cases: { a: { checks } } } = await evalJson(space, [], { env: provider.env });
  assert.deepEqual([code, ...checks.map(({ status }) => status)], [
    1,
    "skipped",
    "skipped",
    "skipped",
    "pass",
  ]);
  assert.match(checks[0].reason, /--allow commands/);
  assert.match(checks[2].reason, /--allow-host/);
  const allowed = [...COMMANDS, "--allow-host", "tides.test"];
  assert.deepEqual(await statuses(space, ["noon"], allowed), ["pass", "pass", "pass", "pass"]);
  assert.equal((await statuses(space, [command("true"), "noon"]))[0], "fail");
});

Deno.test("a background command that fails later did not succeed, live or replayed", POSIX, async () => {
  using space = tideProject({ a: [{ ToolWasCalled: "run_command" }] });
  const script = (
    text,
  ) => [command(text, { background: true }), call("command_output", { id: 1, wait: 3 }), "Done."];
  const unasked = [command("sleep 1.5; exit 7", { background: true }), { text: "Done.", delayMs: 3000 }];
  const found = await Promise.all([
    statuses(space, script("sleep 1.5; exit 7"), COMMANDS),
    statuses(space, script("sleep 1.5"), COMMANDS),
    statuses(space, [command("sleep 60", { background: true }), "Done."], COMMANDS),
    statuses(space, unasked, [...COMMANDS, "--record", "tapes"]),
  ]);
  found.push(await statuses(space, [], [...COMMANDS, "--replay", "tapes"]));
  assert.deepEqual(found.flat(), ["fail", "pass", "pass", "fail", "fail"]);
});

Deno.test("the scratch folder's path decides no check", POSIX, async () => {
  const words = ["case", "scratch", "agent-eval"];
  using space = tideProject({
    a: [
      ...words.map((word) => ({ ResponseNotContains: word })),
      ...words.map((word) => ({ ResponseContains: word })),
      { FileContains: { path: "where.txt", text: "case" } },
      { ResponseContains: "out.txt" },
    ],
  });
  const script = [command("pwd | tee where.txt"), (body) => `Saved to ${lastResult(body)}/out.txt`];
  assert.deepEqual(await statuses(space, script, COMMANDS), [
    ...words.map(() => "pass"),
    "fail",
    "fail",
    "fail",
    "fail",
    "pass",
  ]);
});

Deno.test("every format shows each failed check, whatever went wrong first", async () => {
  using space = tideProject({ a: [{ ResponseContains: "ZEBRA" }, NOON] });
  await using provider = scriptedProvider(steps(call("read_file", { path: "notes.txt" }), "A horse."));
  const run = (...args) => space.agent(["eval", ...args], { env: provider.env });
  for (
    const { stdout } of await Array.fromAsync(
      ["text", "markdown", "github", "junit"],
      (name) => run("--format", name),
    )
  ) {
    assert.match(stdout, /tool failed[^]*does not contain \S+ZEBRA[^]*does not contain \S+noon/);
  }
});

Deno.test("the judge sees what was said before the answer", async () => {
  using space = tideProject({
    a: { inputs: ["What do I get?", "Thanks."], evaluators: [{ LLMJudge: "Promises no refund." }] },
  });
  const work = steps("A full refund.", "Goodbye.");
  const rule = (body) => JSON.stringify({ reason: "Seen.", pass: !lastResult(body).includes("full refund") });
  await using provider = scriptedProvider((body) => isJudge(body) ? rule(body) : work(body));
  assert.equal((await evalJson(space, [], { env: provider.env })).cases.a.status, "fail");
});
