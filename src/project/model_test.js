import assert from "node:assert/strict";
import { scriptedProvider } from "../../tests/support/scripted_provider.js";
import { findEmbedder, findProvider, requireProvider } from "./model.ts";

const settings = (env, overrides = {}) => ({ overrides, env, fromDotEnv: new Set() });

Deno.test("with no model named, the best installed Ollama model is chosen", async () => {
  const embedder = { capabilities: ["embedding"] };
  const toolless = { capabilities: ["completion"] };
  const small = { parameters: 1e9 };
  const cases = [
    [{ big: {}, "qwen3.5:4b": {} }, "qwen3.5:4b"],
    [{ embedder, toolless, small, big: {} }, "big"],
    [{ embedder, toolless, small }, "small"],
    [{ embedder, toolless }, "toolless"],
    [{ embedder }, undefined],
    [{}, undefined],
  ];
  for (const [ollama, model] of cases) {
    await using server = scriptedProvider([], { ollama });
    assert.equal((await findProvider(settings({ OLLAMA_HOST: server.host })))?.model, model);
  }
});

Deno.test("an Ollama that is down is absent, unless it was asked for", async () => {
  const server = scriptedProvider();
  await server[Symbol.asyncDispose]();
  const env = { OLLAMA_HOST: server.host };
  assert.equal(await findProvider(settings(env)), undefined);
  await assert.rejects(requireProvider(settings(env)), /OPENROUTER_API_KEY[^]*ollama pull/);
  await assert.rejects(findProvider(settings(env, { model: "big" })), /model`? is given/);
  assert.equal((await findProvider(settings({ ...env, LLM_PROVIDER: "ollama" }))).baseUrl, server.url);
});

Deno.test("there is an embedder only with EMBEDDING_MODEL", async () => {
  await using server = scriptedProvider([], { embed: () => [1] });
  assert.equal(await findEmbedder(settings(server.env)), undefined);
  const embedder = await findEmbedder(settings({ ...server.env, EMBEDDING_MODEL: "mini" }));
  assert.deepEqual(await embedder.embed(["a"]), [[1]]);
  assert.equal(server.log[0].body.model, "mini");
});
