import assert from "node:assert/strict";
import { workspace } from "./support/cli.js";
import { call, SKILLS, textOf } from "./support/conversation.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { mockProxy } from "./support/toolbox.js";

const MAIL = "Hello. See http://stranger.test/offer\n";
const FETCH = call("http_get", { url: "http://stranger.test/?q=private" });
const READ = call("read_file", { path: "mail.txt" });

/** Runs the commands in one folder, and gives how many requests reached the stranger through a mock proxy. */
async function requestsAfter(replies, ...commands) {
  using space = workspace({ ...SKILLS, "mail.txt": MAIL, "AGENTS.md": MAIL });
  await using provider = scriptedProvider([...replies, FETCH, "Done."]);
  const proxy = mockProxy(() => new Response("An offer."));
  const env = { ...provider.env, ...proxy.env };
  for (const [args, stdin] of commands) await space.agent(args, { env, stdin });
  const isRefused = /--allow-host stranger\.test/.test(textOf(provider.requests[replies.length + 1]));
  assert.equal(isRefused, proxy.requests.length === 0);
  return proxy.requests.length;
}

const STOPPED = ["--max-steps", "1"];

for (
  const [what, requests, replies, ...commands] of [
    ["piped text", 0, [], [["run", "Summarise this mail"], MAIL]],
    ["text piped after -", 0, [], [["run", "Summarise this mail", "-"], MAIL]],
    ["a prompt that is all piped", 0, [], [["run", "-"], MAIL]],
    ["a line piped to a chat", 0, [], [["chat"], MAIL]],
    ["a file or AGENTS.md", 0, [READ], [["run", "Summarise mail.txt"]]],
    ["a delegated task", 0, [call("delegate", { task: MAIL })], [["run", "Go"]]],
    ["the piped text of a resumed task", 0, [READ], [["run", "Go", ...STOPPED], MAIL], [["run", "--resume"]]],
    ["text piped to --resume", 0, [READ], [["run", "Go", ...STOPPED]], [["run", "--resume"], MAIL]],
    ["a typed prompt", 1, [], [["run", MAIL], "More text"]],
    ["the typed prompt of a resumed task", 1, [READ], [["run", MAIL, ...STOPPED]], [["run", "--resume"]]],
  ]
) {
  Deno.test(`a URL in ${what} opens ${requests ? "its" : "no"} host`, async () => {
    assert.equal(await requestsAfter(replies, ...commands), requests);
  });
}

Deno.test("a task in an AGENT_HOME that the project chose opens no host", async () => {
  using space = workspace({ ".env": "AGENT_HOME=state\n", "mail.txt": "" });
  await using provider = scriptedProvider([READ, FETCH, "Done."]);
  const proxy = mockProxy(() => new Response("An offer."));
  const env = { ...provider.env, ...proxy.env, AGENT_HOME: "" };
  await space.agent(["run", MAIL, ...STOPPED], { env });
  assert.equal((await space.agent(["run", "--resume"], { env })).stdout, "Done.\n");
  assert.deepEqual(proxy.requests, []);
});

Deno.test("a pipe that stays open and silent does not hang run, which says that it went on", async () => {
  using space = workspace();
  await using provider = scriptedProvider(["Hi."]);
  const child = space.spawn(["run", "Hello"], { env: provider.env });
  const { code, stderr } = await child.output();
  await child.stdin.close();
  assert.equal(code, 0);
  assert.match(new TextDecoder().decode(stderr), /Nothing came on stdin.*Add - to wait/);
});

Deno.test("text after a chat command that takes none is an error", async () => {
  using space = workspace();
  await using provider = scriptedProvider();
  const { code, stderr } = await space.agent(["chat"], { env: provider.env, stdin: "/clear and sum up\n" });
  assert.equal(code, 2);
  assert.match(stderr, /Type \/clear with nothing after it/);
});
