import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { skillText, workspace } from "./support/cli.js";
import { call, scriptedConversation, textOf } from "./support/conversation.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const said = ({ messages }) => messages.slice(1).map(({ content }) => content);

Deno.test("run -c goes on with the last run or chat of this folder", async () => {
  using space = workspace({
    "sub/a.txt": "",
    "more/tides/SKILL.md": skillText("tides", "Gives tide times."),
  });
  await using provider = scriptedProvider((_, index) => `A${index}`);
  const agent = (args, options) => space.agent(args, { env: provider.env, ...options });
  assert.match((await agent(["run", "-c", "Q"])).stderr, /No saved conversation was started in this folder/);
  await agent(["run", "Q0"]);
  await agent(["run", "Q1"], { cwd: space.path("sub") });
  await agent(["run", "--no-save", "Q2"]);
  assert.deepEqual(await agent(["run", "-c", "Q3"]).then(({ stdout, stderr }) => [stdout, stderr]), [
    "A3\n",
    "",
  ]);
  await agent(["-c"], { stdin: "/load more\nQ4\n" });
  await agent(["run", "--continue", "Q5"]);
  assert.deepEqual(said(provider.requests[5]), ["Q0", "A0", "Q3", "A3", "Q4", "A4", "Q5"]);
  assert.match(textOf(provider.requests[5]), /Gives tide times/);
  assert.equal(readdirSync(join(space.env.AGENT_HOME, "conversations")).length, 2);
  assert.equal((await agent(["run", "-c", "--resume", "ab", "Q"])).code, 2);
});

Deno.test("run -c goes on with an unfinished task if that is the latest", async () => {
  using space = workspace({ "a.txt": "Text" });
  await using provider = scriptedProvider(["A0", call("read_file", { path: "a.txt" }), "A2"]);
  const run = (...args) => space.agent(["run", ...args], { env: provider.env });
  await run("Q0");
  assert.equal((await run("--max-steps", "1", "Q1")).code, 1);
  assert.equal((await run("-c", "Q2")).code, 0);
  assert.deepEqual(said(provider.requests[2]).filter(Boolean), ["Q1", "Text", "Q2"]);
  assert.deepEqual(readdirSync(join(space.env.AGENT_HOME, "tasks")), []);
});

Deno.test("run -c goes on with a run that failed or ran out of time", async () => {
  using space = workspace();
  await using provider = scriptedProvider(["A0", { status: 400, error: "No." }, {
    text: "Half.",
    stall: true,
  }, "A"]);
  for (const args of [["Q0"], ["Q1"], ["-c", "--timeout", "2", "Q2"], ["-c", "Q3"]]) {
    await space.agent(["run", ...args], { env: provider.env });
  }
  assert.match(
    said(provider.requests[3]).join(" "),
    /^Q1\s+Q2 Half\.\s+\[This reply was interrupted\.\] Q3$/,
  );
});

Deno.test('"always" for writes in the working folder does not cover an added one', async () => {
  const scopes = [];
  const ask = ({ scope }) => Promise.resolve(scopes.push(scope) && "always");
  using added = workspace();
  const writes = ["a", added.path("a"), "b", added.path("b")].map((path) =>
    call("write_file", { path, content: "" })
  );
  await using chat = scriptedConversation([...writes, "Done."], { ask, addedFolders: [added.folder] });
  await chat.conversation.send("Go");
  assert.deepEqual(scopes, ["writing in the working folder", `writing in ${added.folder}`]);
});

Deno.test("code that starts with a comment is not taken for a command", async () => {
  using space = workspace();
  await using provider = scriptedProvider(["Seen."]);
  await space.agent(["chat"], { env: provider.env, stdin: "/** Adds. */ add();\n" });
  assert.deepEqual(said(provider.requests[0]), ["/** Adds. */ add();"]);
});

Deno.test("/model switches within a conversation, and /cost adds up its calls", async () => {
  using space = workspace();
  await using provider = scriptedProvider(() => ({
    text: "Hi.",
    usage: { input: 1200, output: 5, cost: 0.01 },
  }));
  const stdin = "/model\nOne\n/model other\nTwo\n/cost\n/clear\nThree\n";
  const { stdout } = await space.agent(["chat"], { env: provider.env, stdin });
  assert.match(stdout, /^The model is scripted on openai\.\nHi\.\nSwitched to other on openai\.\n/);
  assert.match(stdout, /\n2 model calls: 2,400 tokens in, 10 out\. \$0\.0200\.\n/);
  assert.deepEqual(provider.requests.map(({ model }) => model), ["scripted", "other", "other"]);
  assert.deepEqual(said(provider.requests[1]), ["One", "Hi.", "Two"]);
});

Deno.test("/compact keeps the loaded skills, and loses nothing if no summary comes", async () => {
  using space = workspace({ "skills/tides/SKILL.md": skillText("tides", "Gives tide times.", "TIDES BODY") });
  const long = "The tide turns. ".repeat(100);
  await using provider = scriptedProvider([long, { status: 400, error: "No." }, " ", "Noon.", "Yes."]);
  const stdin = "/tides When?\n/compact\n/compact\n/compact\n";
  const { stdout, stderr } = await space.agent(["chat"], { env: provider.env, stdin });
  assert.match(stderr, /error: .*400: No/);
  assert.match(stdout, /stays as it is\.\nShortened the history from about \d+ tokens to \d+\.\n$/);
  assert.match(textOf(provider.requests[3]), /The tide turns/);
  await space.agent(["run", "-c", "Sure?"], { env: provider.env });
  assert.match(said(provider.requests[4]).join("|"), /^[^|]*TIDES BODY[^|]*so far:\nNoon\.(\||\s+)Sure\?$/);
});

Deno.test("--add-dir opens a folder as the working folder is opened, and no more", async () => {
  using space = workspace({ "../lib/a.txt": "Text", "../lib/.env": "A=1", "../other/a.txt": "Other" });
  const calls = [
    { name: "read_file", args: { path: "../lib/a.txt" } },
    { name: "write_file", args: { path: "../lib/b.txt", content: "New" } },
    { name: "read_file", args: { path: "../lib/.env" } },
    { name: "read_file", args: { path: "../other/a.txt" } },
  ];
  await using provider = scriptedProvider([{ calls }, "Done."]);
  const run = (folder) =>
    space.agent(["run", "--add-dir", folder, "--allow", "write", "Go"], { env: provider.env });
  await run("../lib");
  const [read, written, secret, outside] = said(provider.requests[1]).slice(-4);
  assert.deepEqual([read, written], ["Text", "Wrote 3 bytes to ../lib/b.txt."]);
  assert.match(secret, /Not allowed to read a file that may hold secrets/);
  assert.match(outside, /Not allowed to read outside/);
  assert.ok(textOf(provider.requests[0]).includes(`You may also work in: ${space.path("../lib")}`));
  assert.match((await run("../none")).stderr, /\.\.\/none is not a folder\. Check --add-dir\./);
});

Deno.test("--no-bundled leaves only the user's skills", async () => {
  using space = workspace({ "skills/tides/SKILL.md": skillText("tides", "Gives tide times.") });
  await using provider = scriptedProvider(() => "Hi.");
  const { jsonLines } = await space.agent(["run", "--no-bundled", "--json", "Go"], { env: provider.env });
  assert.deepEqual(jsonLines().find(({ type }) => type === "skills_offered").skills, ["tides"]);
  assert.match((await space.agent(["--no-bundled"], { env: provider.env })).stderr, /, 1 skill\./);
});

Deno.test("the agent cannot write an approval for itself", async () => {
  using space = workspace();
  const path = "state/approved-actions/a.v1.json";
  await using provider = scriptedProvider([call("write_file", { path, content: "{}" }), "Done."]);
  const env = { ...provider.env, AGENT_HOME: space.path("state") };
  await space.agent(["run", "--allow", "write", "Go"], { env });
  assert.match(said(provider.requests[1]).at(-1), /Not allowed to write a protected file/);
  assert.ok(!existsSync(space.path(path)));
});

Deno.test("the wait for an approval is not counted as the tool's time", async () => {
  let waited;
  async function ask() {
    const started = performance.now();
    await new Promise((done) => setTimeout(done, 300));
    waited = performance.now() - started;
    return "no";
  }
  await using chat = scriptedConversation([call("run_command", { command: "true" }), "Done."], { ask });
  const at = {};
  await chat.conversation.send("Go", {
    onEvent: (event) => at[event.type] = { ...event, at: performance.now() },
  });
  assert.ok(at.tool_result.duration_ms <= at.tool_result.at - at.tool_call.at - waited + 1);
});
