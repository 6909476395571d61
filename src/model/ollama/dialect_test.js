import assert from "node:assert/strict";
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
    claim: { type: "string", minLength: 1 },
    pattern: { type: "array", items: { type: "string" } },
  });
});
