import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { skillText, workspace } from "./support/cli.js";
import { call, load, SKILLS, textOf } from "./support/conversation.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { until } from "./support/toolbox.js";

const write = (path) => call("write_file", { path, content: "x" });
const tasksOf = ({ env }) =>
  readdirSync(env.AGENT_HOME, { recursive: true }).filter((name) => /^tasks.+json$/.test(name));

Deno.test("at a limit the agent says what is done and left, and --resume goes on from there", async () => {
  using space = workspace(SKILLS);
  await using provider = scriptedProvider([write("a"), write("b"), "Left: c.", write("c"), "All three."]);
  const run = (...args) => space.agent(["run", "--allow", "write", ...args], { env: provider.env });
  const stopped = await run("Write a, b and c", "--skill", "tides", "--max-steps", "2");
  assert.deepEqual([stopped.code, stopped.stdout], [1, ""]);
  assert.match(
    stopped.stderr,
    /Done so far:\n- write_file a\n- write_file b\n\nLeft: c\.\nTo go on: agent run --resume \w{8}/,
  );
  const id = /--resume (\w+)/.exec(stopped.stderr)[1];
  const elsewhere = await space.agent(["run", "--resume", id], { env: provider.env, cwd: space.home });
  assert.match(elsewhere.stderr, /Resume it there/);

  const resumed = await run("--resume", "Be quick");
  assert.deepEqual([resumed.code, resumed.stdout, space.read("c")], [0, "All three.\n", "x"]);
  assert.match(textOf(provider.requests[3]), /TIDES BODY[^]*to b\.[^]*Go on[^]*Be quick$/);
  assert.equal(textOf(provider.requests[3]).split("TIDES BODY").length, 2);
  assert.deepEqual(tasksOf(space), []);
  assert.equal((await run("--resume", id)).code, 2);
});

Deno.test("a killed task can be resumed, unless it was not to be saved", async () => {
  for (const [flags, saved] of [[[], 1], [["--no-save"], 0]]) {
    using space = workspace({ ...SKILLS, "../home/state/.keep": "" });
    await using provider = scriptedProvider([load("tides"), { stall: true }, "Noon."]);
    const child = space.spawn(["run", "High water?", ...flags], { env: provider.env });
    await until(() => provider.requests.length === 2);
    child.kill("SIGKILL");
    await child.stdin.close();
    await child.output();
    assert.equal(tasksOf(space).length, saved);
    if (!saved) continue;
    assert.equal(Deno.statSync(join(space.env.AGENT_HOME, tasksOf(space)[0])).mode & 0o077, 0);
    assert.equal((await space.agent(["run", "--resume"], { env: provider.env })).stdout, "Noon.\n");
    assert.match(textOf(provider.requests[2]), /TIDES BODY/);
  }
});

Deno.test("run invokes /skill, and sends what is piped in once", async () => {
  using space = workspace({
    "skills/tides/SKILL.md": skillText("tides", "Tides.", "A $ARGUMENTS[0], B $ARGUMENTS, C $ARGUMENTS\n"),
  });
  await using provider = scriptedProvider(() => "Fine.");
  const sent = async (args, stdin) => {
    await space.agent(["run", ...args], { env: provider.env, stdin });
    return provider.requests.at(-1).messages.at(-1).content;
  };
  assert.match(await sent(["/tides Oslo now"]), /A Oslo, B Oslo now, C Oslo now\n[^]*\n\nOslo now$/);
  assert.equal(await sent(["/etc is what?"]), "/etc is what?");
  for (const args of [["/tides Oslo", "-"], ["-", "--skill", "tides"]]) {
    assert.equal((await sent(args, "PIPED")).split("PIPED").length, 2);
  }
});

Deno.test("with no terminal, a task that needs a command names the flags, and another does not", async () => {
  using space = workspace({
    ...SKILLS,
    "skills/ci/SKILL.md": skillText("ci", "Checks.", "```sh\nmake\n```\n"),
  });
  await using provider = scriptedProvider(() => "I cannot.");
  const stderrOf = async (...args) =>
    (await space.agent(["run", "--quiet", ...args], { env: provider.env })).stderr;
  for (const args of [["Run the tests"], ["/ci"]]) {
    assert.match(await stderrOf(...args), /--allow commands or --sandbox/);
  }
  assert.equal(await stderrOf("/tides Should I run a marathon?"), "");
  assert.equal(await stderrOf("/ci", "--allow", "commands"), "");
});
