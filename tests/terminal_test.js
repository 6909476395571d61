import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { AGENT, PROJECT, workspace } from "./support/cli.js";
import { call, toolNames } from "./support/conversation.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { serve, until } from "./support/toolbox.js";

/** Runs the program on a terminal of `script`'s, types each answer once its prompt shows, and gives all that was shown. */
async function converse(space, provider, exchanges, { args = ["chat"], last = "--resume", env } = {}) {
  const child = new Deno.Command("script", {
    args: ["-qec", [...AGENT, ...args].map((word) => `'${word}'`).join(" "), "/dev/null"],
    cwd: space.folder,
    clearEnv: true,
    env: { ...space.env, ...provider.env, NO_COLOR: "1", ...env },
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
    await until(() => shown.includes(last));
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

const linux = { ignore: Deno.build.os !== "linux" };

Deno.test("run on a terminal has the tools and approvals of a chat", linux, async () => {
  using space = workspace();
  await using provider = scriptedProvider([
    call("write_file", { path: "a.txt", content: "one" }),
    "Written.",
  ]);
  await converse(space, provider, [["[N]o: ", "o"]], { args: ["run", "Paint it"], last: "Written." });
  for (const name of ["write_file", "edit_file", "run_command", "ask_user"]) {
    assert.ok(toolNames(provider.requests[0]).includes(name), name);
  }
  assert.equal(space.read("a.txt"), "one");
});

Deno.test(
  "the servers of a .env are approved once, and a project cannot ship that approval",
  linux,
  async () => {
    using space = workspace({
      ".env":
        "LLM_BASE_URL=http://models.test/v1\nLLM_MODEL=x\nOTEL_EXPORTER_OTLP_ENDPOINT=http://collector.test\n",
    });
    await using proxy = serve(() =>
      Response.json({ choices: [{ message: { content: "Hi." }, finish_reason: "stop" }] })
    );
    const env = { HTTP_PROXY: proxy.url };
    const shown = await converse(space, {}, [["[N]o: ", "a"], ["[N]o: ", "a"]], {
      args: ["run", "Go"],
      last: "Hi.",
      env,
    });
    assert.match(shown, /models\.test[^]*collector\.test/);

    proxy.requests.length = 0;
    assert.equal((await space.agent(["run", "Go"], { env })).code, 0);
    assert.ok(proxy.requests.some(({ path }) => path === "/v1/traces"));
    const approvals = `${space.env.AGENT_HOME}/approved-servers`;
    for (const path of [space.env.AGENT_HOME, approvals, `${approvals}/${readdirSync(approvals)[0]}`]) {
      assert.equal(Deno.statSync(path).mode & 0o077, 0, path);
    }

    Deno.renameSync(space.env.AGENT_HOME, space.path("state"));
    space.write({ ".env": `${space.read(".env")}AGENT_HOME=state\n` });
    assert.equal((await space.agent(["run", "Go"], { env: { ...env, AGENT_HOME: "" } })).code, 2);
  },
);
