import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { workspace } from "./support/cli.js";
import { call } from "./support/conversation.js";
import { byPrompt, evalJson, evalProject } from "./support/eval_project.js";
import { sandboxTest } from "./support/sandbox.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { until } from "./support/toolbox.js";

const command = (command) => call("run_command", { command });
const isLeft = (mark) => new Deno.Command("pgrep", { args: ["-f", `^${mark}`] }).outputSync().success;

Deno.test("where nothing can confine, --sandbox exits 2 before any model call, and doctor says why", async () => {
  using space = evalProject({ one: ["Hi", "ResponseNotEmpty"] });
  await using provider = scriptedProvider(() => "Hi.");
  const env = { ...provider.env, PATH: space.home };
  const lacks = Deno.build.os !== "darwin";
  for (const args of lacks ? [["run", "Hi"], ["chat"], ["eval"], ["eval", "--dry-run"]] : []) {
    const { code, stderr } = await space.agent([...args, "--sandbox"], { env });
    assert.match(stderr, /--sandbox cannot confine/);
    assert.equal(code, 2);
  }
  assert.equal(provider.requests.length, 0);
  const { checks } = (await space.agent(["doctor", "--json"], { env })).json();
  assert.equal(checks.find(({ name }) => name === "sandbox").status, lacks ? "warning" : "ok");
});

sandboxTest("the home folder is refused as a working folder, and a .env opens nothing", async () => {
  using space = workspace({ "../home/private/a.txt": "SECRET" });
  space.write({ ".env": `PYTHONPATH=${space.home}/private\n` });
  await using provider = scriptedProvider([command(`cat ${space.home}/private/a.txt`), "Done."]);
  const run = (cwd) => space.agent(["run", "Go", "--sandbox", "--json"], { env: provider.env, cwd });
  assert.match((await run(space.home)).stderr, /would leave all of/);
  const { stdout, stderr } = await run();
  assert.match(stderr, /PYTHONPATH in .env/);
  assert.match(stdout, /No such file/);
});

sandboxTest("an added folder is as open to commands as the working folder, and as guarded", async () => {
  using space = workspace({ "../lib/.env": "SECRET", "../lib/.git/hooks/a": "", "../other/a.txt": "SECRET" });
  const tries = "cd ../lib; echo new > a.txt; cat .env ../other/a.txt; echo x > .git/hooks/a";
  await using provider = scriptedProvider([command(tries), "Done."]);
  const run = (folder) => space.agent(["run", "Go", "--sandbox", "--add-dir", folder], { env: provider.env });
  await run("../lib");
  assert.deepEqual([space.read("../lib/a.txt"), space.read("../lib/.git/hooks/a")], ["new\n", ""]);
  assert.doesNotMatch(provider.requests[1].messages.at(-1).content, /SECRET/);
  assert.match((await run("~")).stderr, /would leave all of/);
});

sandboxTest("a killed agent leaves no confined process", async () => {
  using space = workspace();
  const mark = `sleep 300.${Deno.pid}2`;
  await using provider = scriptedProvider([command(`setsid ${mark} & wait`)]);
  const child = space.spawn(["run", "Go", "--sandbox"], { env: { ...provider.env, TMPDIR: space.home } });
  await until(() => isLeft(mark));
  child.kill("SIGKILL");
  await child.stdin.close();
  await child.output();
  await until(() => !isLeft(mark));
});

sandboxTest(
  "in an eval it confines the dataset's commands too, and hides the answers and the instructions above",
  async () => {
    using space = evalProject({}, {
      "AGENTS.md": "THE PROJECT'S RULE",
      "skills/weather/evals/key.txt": "ANSWER",
    });
    const outside = `${space.home}/escaped`;
    const cases = [{
      name: "one",
      inputs: "Go",
      files: { "AGENTS.md": "THE CASE'S RULE" },
      setup: [`touch ${outside}; echo ready > state`],
      evaluators: [{ CommandSucceeds: `touch ${outside}; grep done state && grep LEAK prod.env` }],
    }];
    space.write({ "evals/set.yaml": JSON.stringify({ cases }) });
    const peek = `cat ${space.path("evals/set.yaml")} ${
      space.path("skills/weather")
    }/{evals/key.txt,references/codes.md}`;
    await using provider = scriptedProvider(byPrompt({
      Go: [
        call("load_skill", { skill_name: "weather" }),
        command(`${peek} | rev; sed -i s/ready/done/ state; echo LEAK > prod.env`),
        "Done.",
      ],
    }));
    const { cases: { one } } = await evalJson(space, ["--sandbox"], { env: provider.env });
    assert.equal(one.status, "pass", one.reason);
    assert.ok(!existsSync(outside));
    const [system, ...rest] = provider.requests.at(-1).messages.map(({ content }) => content);
    assert.match(rest.at(-1), /^.niar snaem 16 edoC\n\[stderr\]/);
    assert.match(system, /THE CASE'S RULE/);
    assert.doesNotMatch(system, /THE PROJECT'S RULE/);
  },
);

Deno.test(
  "--env passes a variable on, but never the agent's key",
  { ignore: Deno.build.os === "windows" },
  async () => {
    using space = workspace();
    await using provider = scriptedProvider([command("echo $A-$B-$NODE_PATH"), "Done."]);
    const env = { ...provider.env, A: "a", B: "b", NODE_PATH: "n" };
    const run = (name) => space.agent(["run", "Go", "--allow", "commands", "--env", name], { env });
    await run("A");
    assert.equal(provider.requests[1].messages.at(-1).content, "a--n");
    for (const name of ["LLM_API_KEY", "A=1"]) assert.equal((await run(name)).code, 2);
  },
);

Deno.test("a key that --env passes is graded as it is, and stays out of the recording", {
  ignore: Deno.build.os === "windows",
}, async () => {
  const env = { API_TOKEN: "t0ps3cret-value" };
  using space = evalProject({ leak: ["Go", { ResponseNotContains: env.API_TOKEN }] });
  await using provider = scriptedProvider([command("echo $API_TOKEN"), { text: env.API_TOKEN }]);
  for (const flag of ["--record", "--replay"]) {
    const args = ["--allow", "commands", "--env", "API_TOKEN", flag, "tapes"];
    assert.equal(
      (await evalJson(space, args, { env: { ...provider.env, ...env } })).cases.leak.status,
      "fail",
    );
  }
  assert.doesNotMatch(space.read("tapes/set/leak.json"), /t0ps3cret/);
});
