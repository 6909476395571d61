import assert from "node:assert/strict";
import { isRunning, toolboxIn, until } from "../../tests/support/toolbox.js";

const posix = { ignore: Deno.build.os === "windows" };
const grants = { commands: true };

Deno.test("what a command leaves running lives until the task ends", posix, async () => {
  await using kit = toolboxIn({}, { grants });
  const pids = [];
  for (const command of ["sleep 300 & echo $!", "sleep 300 >/dev/null 2>&1 & echo $!"]) {
    pids.push(parseInt(await kit.result("run_command", { command })));
  }
  await kit.result("run_command", { command: "true" });
  assert.deepEqual(pids.map(isRunning), [true, true]);
  await kit.toolbox.close();
  await until(() => !pids.some(isRunning));
});

Deno.test("a background command can be read, awaited and stopped", posix, async () => {
  await using kit = toolboxIn({}, { grants });
  const start = (command) => kit.result("run_command", { command, background: true });
  assert.ok(!kit.offered().includes("command_output"));
  assert.match(
    await start("until test -e go; do sleep 0.1; done; echo late; exit 3"),
    /command_output with the id 1/,
  );
  assert.ok(kit.offered().includes("command_output"));
  assert.match(await kit.result("command_output", { id: 1, wait: 0.1 }), /still running/);
  kit.space.write({ go: "" });
  assert.match(
    await kit.failure("command_output", { id: 1, wait: 60 }),
    /exit code 3\.\nlate\n\[It has ended/,
  );
  await start("echo $$ > pid; sleep 300");
  assert.match(await kit.result("command_output", { id: 2, stop: true }), /stopped/);
  assert.ok(!isRunning(parseInt(kit.space.read("pid"))));
  assert.match(await kit.failure("command_output", { id: 3 }), /No background command/);
});

Deno.test(
  "a command may ask for a shorter time than the user allows, but not a longer one",
  posix,
  async () => {
    await using kit = toolboxIn({}, { grants, toolTimeoutMs: 400 });
    assert.match(await kit.failure("run_command", { command: "sleep 60", timeout: 0.1 }), /after 0.1 s/);
    assert.match(await kit.failure("run_command", { command: "sleep 60", timeout: 99 }), /after 0.4 s/);
  },
);
