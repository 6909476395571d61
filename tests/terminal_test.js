import assert from "node:assert/strict";
import { AGENT, PROJECT, workspace } from "./support/cli.js";
import { call, toolNames } from "./support/conversation.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { until } from "./support/toolbox.js";

/** Runs a chat on a terminal of `script`'s, types each answer once its prompt shows, and gives all that was shown. */
async function converse(space, provider, exchanges) {
  const child = new Deno.Command("script", {
    args: ["-qec", [...AGENT, "chat"].map((word) => `'${word}'`).join(" "), "/dev/null"],
    cwd: space.folder,
    clearEnv: true,
    env: { ...space.env, ...provider.env, NO_COLOR: "1" },
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  let [shown, from] = ["", 0];
  const screen = new WritableStream({ write: (text) => void (shown += text) });
  const reading = child.stdout.pipeThrough(new TextDecoderStream()).pipeTo(screen);
  const keys = child.stdin.getWriter();
  try {
    for (const [prompt, typed] of exchanges) {
      await until(() => shown.includes(prompt, from));
      from = shown.length;
      await keys.write(new TextEncoder().encode(`${typed}\r`));
    }
    await until(() => shown.includes("--resume"));
  } finally {
    await Promise.allSettled([keys.close(), child[Symbol.asyncDispose](), reading]);
  }
  return shown;
}

Deno.test("a chat with no skill acts, with a diff, a prefix and a question", {
  ignore: Deno.build.os !== "linux",
}, async () => {
  const servers = { odd: { command: "node", args: [`${PROJECT}/tests/support/mcp_server.js`] } };
  using space = workspace({ "a.txt": "one\ntwo\n", ".mcp.json": JSON.stringify({ mcpServers: servers }) });
  await using provider = scriptedProvider([
    call("edit_file", { path: "a.txt", old_text: "two", new_text: "2" }),
    call("run_command", { command: "cat -n a.txt" }),
    call("run_command", { command: "cat -A a.txt" }),
    call("ask_user", { question: "Which \x1b[31mcolour?", options: ["red", "blue"] }),
    "Painted.",
    "Hello.",
  ]);
  const shown = await converse(space, provider, [
    ["[N]o: ", "a"],
    ["> ", "Paint it"],
    ["[N]o: ", "o"],
    ["[p]refix", "p"],
    ["Answer: ", "2"],
    ["> ", "quit"],
  ]);
  assert.match(shown, /\.mcp\.json[^]*-two\s+\+2[^]*Which colour\?\s+1\. red/);
  for (const name of ["edit_file", "run_command", "ask_user", "search_tools"]) {
    assert.ok(toolNames(provider.requests[0]).includes(name), name);
  }
  const results = provider.requests[4].messages.filter(({ role }) => role === "tool");
  assert.deepEqual(results.slice(2).map(({ content }) => content), ["one$\n2$", "blue"]);
  assert.doesNotMatch(
    await converse(space, provider, [["> ", "Hi"], ["Hello.", ""], ["> ", "quit"]]),
    /Allow\?/,
  );
});
