import assert from "node:assert/strict";
import { AGENT, skillText, workspace } from "./support/cli.js";
import { call, SKILLS } from "./support/conversation.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { isRunning, until } from "./support/toolbox.js";

const posix = { ignore: Deno.build.os === "windows" };
const HALF = "The first half of the essay.";
const decode = (bytes) => new TextDecoder().decode(bytes);

/** A reply whose text is followed by more comments than a socket holds, so `onRead` comes once the text was read. */
function stallingAfter(text, onRead) {
  const chunk = { choices: [{ delta: { content: text } }] };
  const pieces = [`data: ${JSON.stringify(chunk)}\n\n`, ...Array(400).fill(`:${" ".repeat(2 ** 16)}\n`)];
  const pull = (controller) =>
    pieces.length > 0 ? controller.enqueue(new TextEncoder().encode(pieces.shift())) : onRead();
  return new Response(new ReadableStream({ pull }), { headers: { "content-type": "text/event-stream" } });
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  Deno.test(`after ${signal}, half an answer is on stderr and stdout stays clean`, posix, async () => {
    using space = workspace();
    await using provider = scriptedProvider(() => stallingAfter(HALF, () => child.kill(signal)));
    const child = space.spawn(["run", "Write an essay."], { env: provider.env });
    await child.stdin.close();
    const { code, stdout, stderr } = await child.output();
    assert.deepEqual([code, decode(stdout)], [130, ""]);
    assert.ok(decode(stderr).includes(HALF), decode(stderr));
  });
}

for (
  const [what, reply, args, code] of [
    ["a broken stream", { cut: true }, ["Go"], 3],
    ["an error in the stream", { streamError: { message: "Overloaded" } }, ["Go"], 3],
    ["the time limit", { stall: true }, ["Go", "--timeout", "3"], 1],
    ["a broken stream in a skill that forks", { cut: true }, ["/essay"], 3],
  ]
) {
  Deno.test(`after ${what}, half an answer is on stderr`, async () => {
    using space = workspace({
      "skills/essay/SKILL.md": skillText("essay", "Writes.", "Write.\n", "context: fork\n"),
    });
    await using provider = scriptedProvider([{ text: "Let me look.", ...call("list_files") }, {
      text: HALF,
      ...reply,
    }]);
    const result = await space.agent(["run", ...args], { env: provider.env });
    assert.deepEqual([result.code, result.stdout], [code, ""]);
    assert.ok(result.stderr.includes(`unfinished answer:\n${HALF}\n`), result.stderr);
  });
}

for (const args of [["run", "Go"], ["eval", "--dataset", "d.json"], ["doctor"]]) {
  Deno.test(`under nohup, ${args[0]} outlives a hang-up`, posix, async () => {
    const dataset = { cases: [{ inputs: "When?", evaluators: [{ ResponseContains: "noon" }] }] };
    using space = workspace({ ...SKILLS, "d.json": JSON.stringify(dataset) });
    await using provider = scriptedProvider(() => {
      child.kill("SIGHUP");
      return { text: "At noon.", delayMs: 200 };
    });
    // As nohup does in place of a terminal, this gives a stdin that cannot be read.
    const child = new Deno.Command("sh", {
      args: ["-c", 'exec nohup "$@" 0>/dev/null', "sh", ...AGENT, ...args],
      cwd: space.folder,
      clearEnv: true,
      env: { ...space.env, ...provider.env },
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    const { code, stderr } = await child.output();
    assert.equal(code, 0, decode(stderr));
    assert.ok(provider.requests.length > 0);
  });
}

Deno.test("a hang-up ends a command, and keeps the task", posix, async () => {
  using space = workspace({ pid: "" });
  await using provider = scriptedProvider([
    call("run_command", { command: "echo $$ > pid; exec sleep 100" }),
  ]);
  const child = space.spawn(["run", "Go", "--allow", "commands"], { env: provider.env });
  await child.stdin.close();
  await until(() => space.read("pid").endsWith("\n"));
  child.kill("SIGHUP");
  const { code, stderr } = await child.output();
  assert.deepEqual([code, isRunning(Number(space.read("pid")))], [130, false]);
  assert.match(decode(stderr), /agent run --resume/);
});
