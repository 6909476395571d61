// The facts about revisions are from "Versioning and Compatibility" in MCP's specification.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { PROJECT, workspace } from "../../../tests/support/cli.js";
import { isRunning, serve, until } from "../../../tests/support/toolbox.js";
import { connectMcp } from "./source.ts";

const test = (name, fn) => Deno.test({ name, fn, ignore: Deno.build.os === "windows" });
const { signal } = new AbortController();
const LOCKED = { error: { code: -32603, message: "the database is locked" } };
const speaksOnly = (revision) => ({
  error: { code: -32022, message: "Unsupported protocol version", data: { supported: [revision] } },
});
const complete = (result) => ({
  result: { resultType: "complete", ttlMs: 0, cacheScope: "private", ...result },
});
const DEPTHS = { name: "depths", inputSchema: { type: "object" }, outputSchema: { type: "array" } };

function connect(server) {
  const space = workspace();
  const source = connectMcp({ servers: { odd: server }, secrets: [] }, {
    cwd: space.folder,
    env: { PATH: space.env.PATH },
  });
  return {
    space,
    tools: (stop = signal) => source.tools(stop),
    call: async (args = {}) => await source.call((await source.tools(signal))[0], args, signal),
    [Symbol.asyncDispose]: () => source.close().finally(() => space[Symbol.dispose]()),
  };
}

const replying = (replies) =>
  connect({
    command: "node",
    args: [join(PROJECT, "tests/support/mcp_server.js")],
    env: { REPLIES: JSON.stringify(replies) },
  });

test("a server's own error is shown, and not the exit that closing it brings", async () => {
  for (
    const [replies, cause] of [
      [{ initialize: LOCKED }, /did not start. the database is locked$/],
      [{ initialize: { error: { ...LOCKED.error, data: { file: "a.db" } } } }, /locked {"file":"a.db"}$/],
      [{ initialize: { result: { protocolVersion: 5 } } }, /Invalid result for initialize.*protocolVersion/s],
      [{ initialize: speaksOnly("2099-01-01"), "server/discover": speaksOnly("2099-01-01") }, /2099-01-01/],
      [{ initialize: speaksOnly("2026-07-28"), "server/discover": LOCKED }, /2026-07-28/],
      [{ "tools/list": LOCKED }, /failed. the database is locked$/],
      [{ "tools/list": { result: {} } }, /no list of tools/],
      [{ "tools/list": { result: { tools: [], nextCursor: "again" } } }, /over 1000 pages/],
    ]
  ) {
    await using server = replying(replies);
    await assert.rejects(server.tools(), cause);
  }
  for (
    const [reply, cause] of [[LOCKED, /locked$/], [{ result: { content: 5 } }, /Invalid result.*content/s]]
  ) {
    await using server = replying({ "tools/call": reply });
    const { ok, text } = await server.call();
    assert.equal(ok, false);
    assert.match(text, cause);
  }
});

test("a remote server's failure names its cause", async () => {
  for (const type of ["http", "sse"]) {
    await using refusing = serve(() => new Response("No", { status: 401 }));
    for (
      const [url, cause] of [[refusing.url, /401. Give its key/], ["http://127.0.0.1:0", /refused|blocked/i]]
    ) {
      await using server = connect({ type, url });
      await assert.rejects(server.tools(), cause);
    }
  }
});

test("a local server that speaks only revision 2026-07-28 is listed and called", async () => {
  for (
    const initialize of [speaksOnly("2026-07-28"), { error: { code: -32601, message: "No such method" } }]
  ) {
    await using server = replying({
      initialize,
      "server/discover": complete({ supportedVersions: ["2026-07-28"], capabilities: { tools: {} } }),
      "tools/list": complete({ tools: [DEPTHS] }),
      "tools/call": complete({ content: [], structuredContent: [4.2] }),
    });
    assert.deepEqual(await server.call(), { ok: true, text: "[4.2]" });
    assert.equal(server.space.read("methods"), "initialize\nserver/discover\ntools/list\ntools/call\n");
  }
});

test("the SDK's HTTP server for revision 2026-07-28 alone is called, with the headers that it asks for", async () => {
  const port = { type: "string", "x-mcp-header": "Port" };
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "tides", version: "1" });
    const inputSchema = fromJsonSchema({ type: "object", properties: { port } });
    server.registerTool("tide", { inputSchema }, ({ port }) => ({ content: [{ type: "text", text: port }] }));
    return server;
  }, { legacy: "reject" });
  await using web = serve(({ body, ...init }) =>
    handler.fetch(new Request(web.url, { ...init, body: body || null }))
  );
  await using server = connect({ url: web.url });
  assert.deepEqual(await server.call({ port: "Hull" }), { ok: true, text: "Hull" });
  assert.equal(web.requests.at(-1).headers.get("mcp-param-port"), "Hull");
});

test("an abort ends a server that is silent at either kind of start", async () => {
  for (
    const replies of [{ initialize: null }, { initialize: speaksOnly("2026-07-28"), "server/discover": null }]
  ) {
    await using server = replying(replies);
    const [stop, { space }] = [new AbortController(), server];
    const listing = server.tools(stop.signal);
    await until(() =>
      existsSync(space.path("methods")) && space.read("methods").includes(Object.keys(replies).at(-1))
    );
    stop.abort();
    await assert.rejects(listing, { name: "AbortError" });
    await until(() => !space.read("pids").trim().split("\n").some(isRunning));
  }
});

// Servers of earlier revisions send these too: modelcontextprotocol/modelcontextprotocol#2106, kenn-io/msgvault#626.
test("a structured result may be any JSON, and one odd tool does not cost the list", async () => {
  const tools = [DEPTHS, { name: "bare", description: null, inputSchema: {}, annotations: null }];
  for (const structuredContent of [[4.2], 0, false, { metres: 4.2 }]) {
    await using server = replying({
      "tools/list": { result: { tools, nextCursor: null } },
      "tools/call": { result: { content: [], structuredContent } },
    });
    assert.deepEqual((await server.tools()).map(({ tool, parameters }) => [tool, parameters.type]), [
      ["depths", "object"],
      ["bare", "object"],
    ]);
    assert.deepEqual(await server.call(), { ok: true, text: JSON.stringify(structuredContent) });
  }
});
