import assert from "node:assert/strict";
import { scriptedModel } from "../../../tests/support/model_harness.js";
import { scriptedProvider } from "../../../tests/support/scripted_provider.js";
import { createModel } from "../../mod.ts";

Deno.test("large counts and patterns, which crash Ollama's runner, are kept out of its format", async () => {
  await using provider = scriptedProvider(["{}"], { ollama: { local: {} } });
  const properties = {
    claim: { type: "string", minLength: 1, maxLength: 20_000 },
    pattern: { type: "array", maxItems: 5000, items: { type: "string", pattern: "^a{9999}$" } },
  };
  await createModel(provider.config).complete({
    messages: [{ role: "user", content: "Go" }],
    schema: { properties },
  });
  assert.deepEqual(provider.requests[0].format.properties, {
    claim: { type: "string", minLength: 1, description: "(maxLength: 20000)" },
    pattern: {
      type: "array",
      description: "(maxItems: 5000)",
      items: { type: "string", description: '(pattern: "^a{9999}$")' },
    },
  });
});

// ollama/ollama#17679
Deno.test("the repeat penalty is off in every request, unless the model sets its own", async () => {
  for (
    const [parameters, penalty] of [["top_k    20", 1], ["top_k    20\nrepeat_penalty    1.05", undefined]]
  ) {
    await using server = scriptedModel(() => "OK", { ollama: { local: { shown: { parameters } } } });
    await server.ask();
    await server.ask({ temperature: 0 });
    assert.deepEqual(server.requests.map(({ options }) => options.repeat_penalty), [penalty, penalty]);
  }
});

// Source: "token repeat limit reached" in llm/server.go of ollama/ollama 0.24.
Deno.test("a reply that Ollama stops for repeating a token is cut short, and is no outage", async () => {
  const repeating = (times) => ({
    events: ["Notes", ...Array(times).fill("\\n")].map((content) => ({ message: { content }, done: false })),
  });
  await using server = scriptedModel([repeating(31), repeating(5)], { ollama: { local: {} } });
  assert.equal((await server.ask()).finishReason, "length");
  await assert.rejects(server.ask(), /ended early/);
});
