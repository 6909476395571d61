// Most tests use the SDK's first version, which speaks the revisions that begin with `initialize`.
import * as modern from "@modelcontextprotocol/client";
import * as modernStdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import assert from "node:assert/strict";
import { join } from "node:path";
import { describeCatalogue } from "../src/mcp/skill_service.ts";
import { bundled } from "./skills/harness.js";
import { AGENT, PROJECT, skillText, workspace } from "./support/cli.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { until } from "./support/toolbox.js";

const SKILLS = {
  "skills/adder/SKILL.md": skillText("adder", "Adds numbers.", "Add $ARGUMENTS with add_numbers.\n"),
  "skills/adder/references/carry rules.md": "Carry the one.\n",
  "skills/adder/assets/logo.png": new Uint8Array([0x89, 0x50, 0xff]),
  "skills/adder/evals/answers.yaml": "cases: []\n",
  "skills/adder/.env": "KEY=secret\n",
  "skills/adder/outside.txt": { link: "../../private.txt" },
  "skills/adder/scripts/hello.sh": "echo hello from a script\n",
  "skills/adder/tools.ts": `export default [{
    name: "add_numbers",
    description: "Add two numbers.",
    parameters: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } }, required: ["a", "b"] },
    run: ({ a, b }: { a: number; b: number }) => { console.log("noise"); return a + b; },
  }, {
    name: "spell", description: "Spell.", parameters: { type: "object" }, run: (_, ctx) => ctx.complete("Spell 5."),
  }, {
    name: "hang", description: "Never ends.", parameters: { type: "object" }, run: () => { while (true); },
  }];`,
  "skills/deploy/SKILL.md": skillText("deploy", "Deploys.", "Ship it.\n", "disable-model-invocation: true\n"),
  "skills/lore/SKILL.md": skillText("lore", "Background.", "Old tales.\n", "user-invocable: false\n"),
  "private.txt": "private\n",
};

async function connect(space, { flags = [], env = {}, skills = "skills" } = {}) {
  const client = new Client({ name: "test", version: "0" });
  const session = {
    client,
    listChanges: 0,
    toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
    async call(name, args, options) {
      const { content, isError } = await client.callTool({ name, arguments: args }, undefined, options);
      return { text: content[0].text, isError };
    },
    async [Symbol.asyncDispose]() {
      await client.close();
      assert.deepEqual(errors, [], "stdout holds nothing but the protocol");
    },
  };
  const errors = [];
  client.onerror = (error) => errors.push(error.message);
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => void session.listChanges++);
  await client.connect(
    new StdioClientTransport({
      command: AGENT[0],
      args: [...AGENT.slice(1), "mcp", "--skills-dir", skills, ...flags],
      cwd: space.folder,
      env: { ...space.env, ...env },
      stderr: "ignore",
    }),
  );
  return session;
}

// The SDK's client leaves a timer running after it closes.
const test = (name, fn) => Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });

test("mcp discloses a skill level by level", async () => {
  using space = workspace(SKILLS);
  await using session = await connect(space);
  const { tools } = await session.client.listTools();
  assert.match(tools.find(({ name }) => name === "load_skill").description, /- adder: Adds numbers\./);
  assert.doesNotMatch(JSON.stringify(tools), /add_numbers|Deploys/);
  assert.match((await session.call("add_numbers", { a: 1, b: 2 })).text, /need load_skill first/);
  assert.match((await session.call("search_skills", { query: "adding numbers" })).text, /adder/);
  assert.equal(session.listChanges, 0);

  const loaded = await session.call("load_skill", { skill_name: "adder" });
  assert.match(loaded.text, /with add_numbers[^]*references\/carry rules\.md[^]*"required":\["a","b"\]/);
  assert.ok((await session.toolNames()).includes("add_numbers"));
  assert.equal(session.listChanges, 1);
  assert.deepEqual(await session.call("add_numbers", { a: 2, b: 3 }), { text: "5", isError: false });
  const file = await session.call("read_skill_file", {
    skill_name: "adder",
    file_path: "references/carry rules.md",
  });
  assert.equal(file.text, "Carry the one.\n");

  // The client may have begun a new conversation.
  assert.match((await session.call("load_skill", { skill_name: "adder" })).text, /with add_numbers/);
  assert.equal((await session.call("load_skill", { skill_name: "deploy" })).isError, true);
});

// The source is "Versioning and Compatibility" in MCP's specification.
test("mcp serves a client that speaks only revision 2026-07-28", async () => {
  using space = workspace(SKILLS);
  let changed;
  const client = new modern.Client({ name: "test", version: "0" }, {
    versionNegotiation: { mode: { pin: "2026-07-28" } },
    listChanged: { tools: { onChanged: (_, tools) => changed = tools } },
  });
  const [command, ...args] = [...AGENT, "mcp", "--skills-dir", "skills"];
  await client.connect(
    new modernStdio.StdioClientTransport({
      command,
      args,
      cwd: space.folder,
      env: space.env,
      stderr: "ignore",
    }),
  );
  try {
    assert.match(client.getInstructions(), /call load_skill first/);
    await client.callTool({ name: "load_skill", arguments: { skill_name: "adder" } });
    await until(() => changed?.some(({ name }) => name === "add_numbers"));
    const sum = await client.callTool({ name: "add_numbers", arguments: { a: 2, b: 3 } });
    assert.equal(sum.content[0].text, "5");
    assert.deepEqual((await client.listPrompts()).prompts.map(({ name }) => name), ["adder", "deploy"]);
    assert.match((await client.readResource({ uri: "skill://lore/SKILL.md" })).contents[0].text, /Old tales/);
  } finally {
    await client.close();
  }
});

Deno.test("mcp names its revisions, and ends with its input though a subscription is open", async () => {
  using space = workspace(SKILLS);
  function request(id, method, version, more) {
    const _meta = { [modern.PROTOCOL_VERSION_META_KEY]: version, [modern.CLIENT_CAPABILITIES_META_KEY]: {} };
    return `${JSON.stringify({ jsonrpc: "2.0", id, method, params: { _meta, ...more } })}\n`;
  }
  const stdin = request(1, "server/discover", "2099-01-01") + request(2, "server/discover", "2026-07-28") +
    request(3, "subscriptions/listen", "2026-07-28", { notifications: { toolsListChanged: true } });
  const result = await space.agent(["mcp"], { stdin });
  const [refused, discovered] = [1, 2].map((id) => result.jsonLines().find((reply) => reply.id === id));
  assert.deepEqual([result.code, refused.error.code, refused.error.data.supported], [0, -32022, [
    "2026-07-28",
  ]]);
  assert.deepEqual(discovered.result.supportedVersions, ["2026-07-28"]);
});

test("mcp relays tools for a client that lists them only once", async () => {
  using space = workspace(SKILLS);
  await using provider = scriptedProvider(["five"]);
  await using session = await connect(space, { env: provider.env });
  const relay = (tool_name, args) => session.call("call_skill_tool", { tool_name, arguments: args });
  await session.call("load_skill", { skill_name: "adder" });
  assert.deepEqual(await relay("add_numbers", { a: 2, b: 3 }), { text: "5", isError: false });
  const wrong = await relay("add_numbers", { a: 2 });
  assert.ok(wrong.isError);
  assert.match(wrong.text, /"b"/);
  assert.equal((await relay("spell")).text, "five");
});

test("mcp keeps the permissions of the command line", async () => {
  using space = workspace(SKILLS);
  const script = { skill_name: "adder", script: "scripts/hello.sh" };
  const note = { path: "note.txt", content: "hi" };
  {
    await using session = await connect(space);
    await session.call("load_skill", { skill_name: "adder" });
    assert.match((await session.call("run_skill_script", script)).text, /--allow scripts/);
    assert.match(
      (await session.call("call_skill_tool", { tool_name: "write_file", arguments: note })).text,
      /--allow write/,
    );
    assert.throws(() => space.read("note.txt"), Deno.errors.NotFound);
  }
  await using session = await connect(space, { flags: ["--allow", "scripts,write"] });
  assert.match((await session.call("run_skill_script", script)).text, /hello from a script/);
  await session.call("write_file", note);
  assert.equal(space.read("note.txt"), "hi");
});

test("mcp offers skills as prompts", async () => {
  using space = workspace(SKILLS);
  await using session = await connect(space);
  const { client } = session;
  assert.deepEqual((await client.listPrompts()).prompts.map(({ name }) => name), ["adder", "deploy"]);
  const { messages } = await client.getPrompt({ name: "adder", arguments: { request: "2 and 3" } });
  assert.match(messages[0].content.text, /Add 2 and 3 with add_numbers/);
  assert.ok((await session.toolNames()).includes("add_numbers"));
  await assert.rejects(client.getPrompt({ name: "lore" }), /no prompt "lore"/);
});

test("mcp offers a skill's files as resources, and no others", async () => {
  using space = workspace(SKILLS);
  await using session = await connect(space);
  const read = async (path) => (await session.client.readResource({ uri: `skill://${path}` })).contents[0];
  assert.deepEqual((await session.client.listResources()).resources.map(({ uri }) => uri), [
    "skill://adder/SKILL.md",
    "skill://adder/assets/logo.png",
    "skill://adder/references/carry%20rules.md",
    "skill://adder/scripts/hello.sh",
    "skill://adder/tools.ts",
    "skill://lore/SKILL.md",
  ]);
  assert.equal((await read("adder/references/carry%20rules.md")).text, "Carry the one.\n");
  assert.equal((await read("adder/assets/logo.png")).blob, "iVD/");
  for (const path of [".env", "outside.txt", "../../private.txt", "evals/answers.yaml"]) {
    await assert.rejects(read(`adder/${path}`), { code: -32602, message: /There is no resource/ });
  }
});

test("mcp keeps a large catalogue within its budget, and notices new skills", async () => {
  const about = "Handles one of very many routine chores. ".repeat(5);
  using space = workspace(Object.fromEntries(
    Array.from({ length: 250 }, (_, n) => [`skills/chore-${n}/SKILL.md`, skillText(`chore-${n}`, about)]),
  ));
  await using session = await connect(space);
  const [{ description }] = (await session.client.listTools()).tools;
  assert.ok(description.length <= 2048);
  assert.match(description, /\d+ more: find them with search_skills/);

  space.write({ "skills/tides/SKILL.md": skillText("tides", "Tide tables for harbours.") });
  assert.match((await session.call("search_skills", { query: "harbour tide times" })).text, /^- tides/);
  const first = await session.client.listPrompts();
  const second = await session.client.listPrompts({ cursor: first.nextCursor });
  assert.equal(new Set([...first.prompts, ...second.prompts].map(({ name }) => name)).size, 251);
  assert.equal(second.nextCursor, undefined);
});

test("mcp describes every bundled skill within what Claude Code shows", async () => {
  using space = workspace();
  await using session = await connect(space, { skills: join(PROJECT, "skills") });
  const [{ description }] = (await session.client.listTools()).tools;
  assert.ok(description.length <= 2048 && session.client.getInstructions().length <= 2048);
  for (const skill of bundled.skills) {
    assert.ok(description.includes(`- ${skill.name}: ${skill.description.slice(0, 60)}`), skill.name);
  }
});

Deno.test("a catalogue of any size fits, and names each skill or counts it", () => {
  for (const size of [1, 2, 10, 30, 40, 100, 170, 200, 10_000]) {
    const skills = Array.from(
      { length: size },
      (_, n) => ({ name: `chore-${n}`, description: "Tidy. ".repeat(170) }),
    );
    const text = describeCatalogue(skills, 1900);
    const [named, counted] = [text.match(/chore-\d+/g).length, Number(/(\d+) more/.exec(text)?.[1] ?? 0)];
    assert.deepEqual([text.length <= 1900, named + counted, counted > 0], [true, size, size > 170]);
  }
});

test("mcp stops a cancelled call and serves the next", async () => {
  using space = workspace(SKILLS);
  await using session = await connect(space);
  await session.call("load_skill", { skill_name: "adder" });
  await assert.rejects(session.call("hang", {}, { signal: AbortSignal.timeout(200) }));
  assert.equal((await session.call("add_numbers", { a: 1, b: 1 })).text, "2");
});

Deno.test("mcp survives a bad line, and answers what was asked before its input ended", async () => {
  using space = workspace(SKILLS);
  const params = { name: "load_skill", arguments: { skill_name: "adder" } };
  const stdin = `not json\n{"not": "a message"}\n${
    JSON.stringify({ jsonrpc: "2.0", id: 7, method: "tools/call", params })
  }\n`;
  const result = await space.agent(["mcp"], { stdin });
  assert.equal(result.code, 0);
  assert.match(result.jsonLines().find(({ id }) => id === 7).result.content[0].text, /add_numbers/);
  assert.match(result.stderr, /Bad message/);
});

Deno.test("mcp refuses a message that never ends", async () => {
  using space = workspace();
  const { code, stderr } = await space.agent(["mcp"], { stdin: "x".repeat(11 * 2 ** 20) });
  assert.equal(code, 2);
  assert.match(stderr, /over 10 MB/);
});
