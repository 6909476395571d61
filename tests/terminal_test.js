import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { PROJECT, workspace } from "./support/cli.js";
import { call, toolNames } from "./support/conversation.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { APPROVAL, CHAT, onTerminal, SHELL, terminal } from "./support/terminal.js";
import { serve } from "./support/toolbox.js";

/** Types each answer once its prompt shows, and gives the screen once the program has ended. */
async function converse(space, provider, exchanges, { args = ["chat"], env, cwd } = {}) {
  using screen = terminal(space, args, { env: { ...provider.env, ...env }, cwd });
  for (const [prompt, typed] of exchanges) await screen.answer(prompt, typed);
  return await screen.waitFor(SHELL);
}

const resultsIn = ({ messages }) =>
  messages.filter(({ role }) => role === "tool").map(({ content }) => content);

Deno.test("a chat with no skill acts, with a diff, a prefix and a question", onTerminal, async () => {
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
    [APPROVAL, "a"],
    [CHAT, "Paint it"],
    [APPROVAL, "o"],
    [/\[p\]refix, \[N\]o:$/, "p"],
    [/Answer:$/, "2"],
    [CHAT, "quit"],
  ]);
  assert.match(shown, /\.mcp\.json[^]*-two\s+\+2[^]*Which colour\?\s+1\. red/);
  for (const name of ["edit_file", "run_command", "ask_user", "search_tools"]) {
    assert.ok(toolNames(provider.requests[0]).includes(name), name);
  }
  const results = provider.requests[4].messages.filter(({ role }) => role === "tool");
  assert.deepEqual(results.slice(2).map(({ content }) => content), ["one$\n2$", "blue"]);
  assert.doesNotMatch(
    await converse(space, provider, [[CHAT, "Hi"], [/Hello\.\s+>$/, "quit"]]),
    /Allow\?/,
  );
});

Deno.test("run on a terminal has the tools and approvals of a chat", onTerminal, async () => {
  using space = workspace();
  await using provider = scriptedProvider([
    call("write_file", { path: "a.txt", content: "one" }),
    "Written.",
  ]);
  await converse(space, provider, [[APPROVAL, "o"]], { args: ["run", "Paint it"] });
  for (const name of ["write_file", "edit_file", "run_command", "ask_user"]) {
    assert.ok(toolNames(provider.requests[0]).includes(name), name);
  }
  assert.equal(space.read("a.txt"), "one");
});

Deno.test(
  "the servers of a .env are approved once, and a project cannot ship that approval",
  onTerminal,
  async () => {
    using space = workspace({
      ".env":
        "LLM_BASE_URL=http://models.test/v1\nLLM_MODEL=x\nOTEL_EXPORTER_OTLP_ENDPOINT=http://collector.test\n",
    });
    await using proxy = serve(() =>
      Response.json({ choices: [{ message: { content: "Hi." }, finish_reason: "stop" }] })
    );
    const env = { HTTP_PROXY: proxy.url };
    const shown = await converse(space, {}, [[APPROVAL, "a"], [APPROVAL, "a"]], {
      args: ["run", "Go"],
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

Deno.test(
  "a refusal's reason reaches the model, and a yes with more words is asked again",
  onTerminal,
  async () => {
    using space = workspace();
    await using provider = scriptedProvider([call("run_command", { command: "touch made" }), "I will."]);
    const exchanges = [[APPROVAL, "yes but later"], [/later\n.*\[N\]o:$/, "no, use pnpm"]];
    await converse(space, provider, exchanges, { args: ["run", "Go"] });
    assert.match(resultsIn(provider.requests[1])[0], /declined to let you run .* They say: use pnpm$/);
    assert.deepEqual(readdirSync(space.folder), []);
  },
);

Deno.test(
  "an approval is kept for its project only, until the file that doctor names is deleted",
  onTerminal,
  async () => {
    using space = workspace({ ".git/HEAD": "", "sub/a.txt": "", "other/.git/HEAD": "" });
    let command = "echo one 1";
    await using provider = scriptedProvider(({ messages }) =>
      messages.at(-1).role === "tool" ? "Done." : call("run_command", { command })
    );
    const run = async (exchanges, cwd) => {
      await converse(space, provider, exchanges, { args: ["run", "Go"], cwd });
      return resultsIn(provider.requests.at(-1))[0];
    };
    assert.equal(await run([[APPROVAL, "p"]]), "one 1");
    assert.equal(await run([[APPROVAL, "p keep"]]), "one 1");
    command = "echo one 2";
    assert.equal(await run([], space.path("sub")), "one 2");
    assert.match(await run([[APPROVAL, "n"]], space.path("other")), /declined/);
    assert.deepEqual(readdirSync(space.folder).sort(), [".git", "other", "sub"]);

    await space.agent(["run", "Go"], { env: provider.env });
    assert.match(resultsIn(provider.requests.at(-1))[0], /Not allowed/, "a script has no kept approvals");

    const { checks } = (await space.agent(["doctor", "--json"])).json();
    const { detail } = checks.find(({ name }) => name === "approvals");
    const [, file] = /^any command that starts with echo one\n +to withdraw it, delete (.*)$/.exec(detail);
    assert.equal(Deno.statSync(file).mode & 0o077, 0);
    Deno.removeSync(file);
    assert.match(await run([[APPROVAL, "n"]]), /declined/);
  },
);

Deno.test(
  "a command's output shows as it runs and then folds, and an edit shows its diff",
  onTerminal,
  async () => {
    using space = workspace({ "a.txt": "one\ntwo\n" });
    const command =
      "printf '\\033]2;x\\007fir''st\\n'; until [ -e go ]; do sleep 0.05; done; seq 101 128; printf 'sk-scripted-'; sleep 0.2; printf '0123456789\\n130\\r\\r\\n'";
    await using provider = scriptedProvider([
      call("run_command", { command }),
      call("edit_file", { path: "a.txt", old_text: "two", new_text: "2" }),
      "Done.",
    ]);
    using screen = terminal(space, ["run", "--allow", "commands,write", "Go"], { env: provider.env });
    await screen.waitFor(/\n +first$/);
    space.write({ go: "" });
    const shown = await screen.waitFor(SHELL);
    assert.match(shown, /\n +… 25 earlier lines\n +125\n +126\n +127\n +128\n +\[hidden key\]\n +130\n/);
    assert.doesNotMatch(shown, /first|124|thinking|0123456789/);
    assert.match(shown, /edit_file[^]*\n +@@ line 1\n +one\n +-two\n +\+2\n/);
  },
);
