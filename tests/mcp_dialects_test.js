import assert from "node:assert/strict";
import { connectMcp } from "../src/tools/mcp/source.ts";
import { skillText, workspace } from "./support/cli.js";
import { call, scriptedConversation } from "./support/conversation.js";
import { DIALECTS, toolsIn } from "./support/model_harness.js";
import { reference } from "./support/reference_servers.js";

const test = (name, fn) => Deno.test({ name, fn, ignore: Deno.build.os === "windows" });

/** Runs one task with a skill that names every tool of `source`, so that all are offered. The source stays open. */
async function useTools(source, server, replies) {
  const names = (await source.tools(new AbortController().signal)).map(({ name }) => name);
  await using chat = scriptedConversation(replies, {
    server,
    files: { "skills/all/SKILL.md": skillText("all", "Uses every tool.", names.join("\n")) },
    mcp: { ...source, close: () => Promise.resolve() },
    grants: { mcp: true },
  });
  const { answer, message } = await chat.send("Go", { skills: ["all"] });
  assert.equal(answer, "Done.", message);
  return {
    names,
    requests: chat.requests,
    results: chat.events("tool_result").map(({ content }) => content),
  };
}

test("the tools of the two reference servers pass every dialect's checks, and can be called", async (t) => {
  using space = workspace({ "tide.txt": "Noon" });
  const servers = { all: reference("everything"), files: reference("filesystem", ".") };
  const source = connectMcp({ servers, secrets: [] }, { cwd: space.folder, env: { HOME: space.home } });
  try {
    for (const [dialect, server] of Object.entries(DIALECTS)) {
      await t.step(dialect, async () => {
        const { names, requests, results } = await useTools(source, server, [
          call("mcp__all__get-sum", { a: 2, b: 3 }),
          call("mcp__files__read_multiple_files", { paths: [space.path("tide.txt")] }),
          "Done.",
        ]);
        const sent = toolsIn(requests[0]).map(({ name }) => name);
        assert.ok(names.length > 20);
        assert.deepEqual(names.filter((name) => !sent.includes(name)), []);
        assert.match(results.join("\n"), /\b5\b[^]*Noon/);
      });
    }
  } finally {
    await source.close();
  }
});

// agno-agi/agno#4084, langchain-ai/langchainjs#9804
const HARBOUR = {
  tools: () =>
    Promise.resolve([{
      name: "mcp__sea__tides",
      server: "sea",
      tool: "tides",
      description: "Gives tides.",
      parameters: {
        type: "object",
        anyOf: [
          { properties: { ports: { type: "array" } }, required: ["ports"] },
          { properties: { region: { type: "string", pattern: "[A-Z]" } }, required: ["region"] },
        ],
      },
    }]),
  call: (_, args) => Promise.resolve({ ok: true, text: `Got ${JSON.stringify(args)}` }),
};

for (const [dialect, server] of Object.entries(DIALECTS)) {
  test(`on ${dialect}, a call of a repaired tool is checked against the server's own schema`, async () => {
    const calls = [{}, { region: "west" }, { ports: ["Oban", 7] }].map((args) =>
      call("mcp__sea__tides", args)
    );
    const { requests, results } = await useTools(HARBOUR, server, [...calls, "Done."]);
    const { parameters } = toolsIn(requests[0]).find(({ name }) => name === "mcp__sea__tides");
    assert.deepEqual(Object.keys(parameters.properties), ["ports", "region"]);
    assert.match(results[0], /^Wrong arguments.*"ports" is missing/);
    assert.match(results[1], /^Wrong arguments.*pattern/);
    assert.equal(results[2], 'Got {"ports":["Oban",7]}');
  });
}

test("a small model is shown the arguments that a tool has only in its branches", async () => {
  const tides = JSON.stringify({ name: "mcp__sea__tides", arguments: { ports: ["Oban"] } });
  const server = { ollama: { tiny: { parameters: 1e9 } } };
  const { requests, results } = await useTools(HARBOUR, server, [tides, "Done."]);
  assert.match(
    requests[0].messages[1].content,
    /Give ports, or region\.\n {2}ports \(optional\)\n {2}region/,
  );
  assert.deepEqual(results, ['Got {"ports":["Oban"]}']);
});
