import assert from "node:assert/strict";
import { workspace } from "../../tests/support/cli.js";
import { isRunning, until } from "../../tests/support/toolbox.js";
import { shellLaunch } from "./child.ts";
import { runProgram, TooMuchOutput } from "./run.ts";

const posix = { ignore: Deno.build.os === "windows" };
const run = (command, options) =>
  runProgram(shellLaunch(command, { PATH: Deno.env.get("PATH") }), { cwd: "/", ...options });

Deno.test("a program gets its input, and gives its output and its status", posix, async () => {
  const { status, stdout, stderr } = await run("cat; echo oh >&2; exit 3", { stdin: "é\n" });
  assert.deepEqual([status.code, stdout.toString(), stderr], [3, "é\n", "oh\n"]);
  await assert.rejects(
    runProgram({ command: "/no/such", args: [], env: {} }, { cwd: "/" }),
    Deno.errors.NotFound,
  );
});

Deno.test("an abort stops a program and what it started, and leaves no status", posix, async () => {
  const stop = new AbortController();
  let pid;
  const onLine = (line) => {
    pid = parseInt(line);
    stop.abort();
  };
  const { status } = await run("sleep 300 & echo $!; wait", { signal: stop.signal, onLine });
  assert.equal(status, undefined);
  await until(() => !isRunning(pid));
});

Deno.test("a program that prints without end is stopped", posix, async () => {
  await assert.rejects(run("yes", { maxBytes: 100_000 }), TooMuchOutput);
});

Deno.test("output that comes after the program has exited is waited for", {
  ignore: Deno.build.os !== "linux",
}, async () => {
  using space = workspace();
  const command = "setsid sh -c 'touch left; sleep 1.5; echo late' & until test -e left; do sleep 0.01; done";
  const { stdout } = await run(command, { cwd: space.folder });
  assert.equal(stdout.toString(), "late\n");
});
