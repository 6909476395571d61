import assert from "node:assert/strict";
import { isRunning, skillFiles, toolboxIn, until } from "../../../tests/support/toolbox.js";

const test = (name, fn) => Deno.test({ name, fn, ignore: Deno.build.os === "windows" });

function withScripts(scripts, { keys, grants = { scripts: true, commands: true }, ...options } = {}) {
  const files = Object.entries(scripts).map(([name, text]) => [`skills/kit/scripts/${name}`, text]);
  return toolboxIn({ ...skillFiles("kit", { keys }), ...Object.fromEntries(files) }, { grants, ...options });
}
const script = (name, more) => ({ skill_name: "kit", script: `scripts/${name}`, ...more });

test("a script runs by shebang or extension in the working folder, with no shell around it", async () => {
  const shell = 'echo "$PWD|$1|$(cat)"\n';
  const scripts = {
    "a.py": "import os, sys\nfrom scripts.lib import BAR\nprint(os.getcwd(), sys.argv[1], input(), sep=BAR)",
    "a.sh": shell,
    "windows.sh": `\uFEFF#!/bin/sh\r\n\r\n${shell.trim()}\r\n`,
    "mac.sh": `#!/bin/sh\r${shell.trim()}\r`,
    "bare": `#!/usr/bin/env -S sh -e\n${shell}`,
    "moved": `#!/no/such/folder/sh\n${shell}`,
  };
  await using kit = withScripts({ ...scripts, "lib.py": "BAR = '|'" });
  for (const name of Object.keys(scripts)) {
    const printed = await kit.result(
      "run_skill_script",
      script(name, { args: ["$(echo a); *"], stdin: "é" }),
    );
    assert.equal(printed, `${kit.space.folder}|$(echo a); *|é`, name);
  }
});

test("a script that fails, or cannot run, says why", async () => {
  await using kit = withScripts({
    "fail.sh": "echo half; echo broken >&2; exit 3",
    "odd": "#!/usr/bin/env no-such-language",
    "notes.md": "text",
    "out.sh": { link: "../../../out.sh" },
    "../../../out.sh": "echo outside",
  });
  const failure = (name) => kit.failure("run_skill_script", script(name));
  assert.equal(await failure("fail.sh"), "The script failed with exit code 3.\nhalf\n[stderr]\nbroken");
  assert.match(await failure("odd"), /needs no-such-language/);
  assert.match(await failure("notes.md"), /not a script/);
  for (const name of ["out.sh", "../../../out.sh"]) assert.match(await failure(name), /outside the skill/);
});

test("scripts and commands each need their own grant", async () => {
  await using kit = withScripts({ "a.sh": "echo ran" }, { grants: { write: true, trust: true } });
  assert.match(await kit.failure("run_skill_script", script("a.sh")), /--allow scripts/);
  assert.match(await kit.failure("run_command", { command: "echo ran" }), /--allow commands/);
});

test("always covers one command, not the next", async () => {
  await using kit = withScripts({}, { grants: {}, answers: ["always", "no"] });
  for (const command of ["echo a", "echo a"]) assert.equal(await kit.result("run_command", { command }), "a");
  assert.match(await kit.failure("run_command", { command: "echo a; echo b" }), /declined/);
});

test("a program gets an allow-listed environment, and never the provider's key", async () => {
  const env = { LLM_API_KEY: "sk-provider-key", CLOUD_SECRET: "other", MINE: "mine" };
  const options = { env, keys: "env: MINE, LLM_API_KEY\n" };
  await using kit = withScripts({ "env.sh": "env" }, {
    ...options,
    grants: { scripts: true, commands: true, trust: true },
  });
  const names = (printed) => Object.keys(env).filter((name) => printed.includes(`${name}=`));
  assert.deepEqual(names(await kit.result("run_skill_script", script("env.sh"))), ["MINE"]);
  assert.deepEqual(names(await kit.result("run_command", { command: "env" })), []);
  kit.space.write({ ".env": "LLM_API_KEY=sk-provider-key" });
  assert.doesNotMatch(await kit.failure("run_command", { command: "cat .env; false" }), /sk-provider-key/);

  await using untrusted = withScripts({ "env.sh": "env" }, options);
  const printed = await untrusted.result("run_skill_script", script("env.sh"));
  assert.deepEqual(names(printed), []);
  assert.match(printed, /without MINE.*--trust/);
});

test("what a program started ends with it, on timeout or not", async () => {
  await using kit = withScripts({}, { toolTimeoutMs: 1000 });
  const stopped = await kit.failure("run_command", { command: "sleep 60 & echo $!; wait" });
  assert.match(stopped, /timed out after 1 s.*\n\d+$/);
  const left = await kit.result("run_command", { command: "sleep 60 & echo $!" });
  for (const pid of [stopped.split("\n")[1], left]) await until(() => !isRunning(pid));
});

test("long output keeps its start and its end", async () => {
  await using kit = withScripts({});
  const printed = await kit.result("run_command", { command: "seq 1000000" });
  assert.match(printed, /^1\n2\n[^]*\[Cut: 6.5 MB[^]*\n1000000$/);
  assert.ok(printed.length < 34_000);
});

test("always for a script lapses when its skill changes", async () => {
  await using kit = withScripts({ "a.sh": "echo first" }, { grants: {}, answers: ["always", "no"] });
  for (const args of [["a"], ["b"]]) await kit.result("run_skill_script", script("a.sh", { args }));
  kit.space.write({ "skills/kit/scripts/a.sh": "echo other" });
  assert.match(await kit.failure("run_skill_script", script("a.sh")), /declined/);
});
