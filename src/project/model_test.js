import assert from "node:assert/strict";
import { scriptedProvider } from "../../tests/support/scripted_provider.js";
import { InputError } from "../support/errors.ts";
import { findEmbedder, findProvider, readEndpoint, readLimits, requireProvider } from "./model.ts";

function settings(env, { dotEnv = {}, ...overrides } = {}) {
  return {
    overrides,
    env: { ...dotEnv, ...env },
    fromDotEnv: new Set(Object.keys(dotEnv).filter((name) => !(name in env))),
    dotEnvFile: "/project/.env",
    userEnv: env,
    fromUserFile: new Set(),
  };
}

/** This only reads the settings, and opens no connection. */
const endpoint = (...given) => readEndpoint(settings(...given)).endpoint;
const LOCAL = "http://localhost:8000/v1";
const BOTH = { OPENAI_API_KEY: "oa", OPENROUTER_API_KEY: "or" };

Deno.test("the provider and its key follow from what is set", () => {
  const cases = [
    [{}, {}, "ollama", undefined],
    [{ OPENAI_API_KEY: "oa" }, {}, "openai", "oa"],
    [BOTH, {}, "openrouter", "or"],
    [{ OPENAI_API_KEY: "oa" }, { dotEnv: { OPENROUTER_API_KEY: "or" } }, "openai", "oa"],
    [{ LLM_API_KEY: " sk-or-1\r" }, {}, "openrouter", "sk-or-1"],
    [{ LLM_API_KEY: "sk-proj-1" }, {}, "openai", "sk-proj-1"],
    [{ LLM_BASE_URL: LOCAL }, {}, "openai", undefined],
    [{ LLM_BASE_URL: "http://box:11434" }, {}, "ollama", undefined],
    [{ ...BOTH, LLM_BASE_URL: "https://api.openai.com/v1" }, {}, "openai", "oa"],
    [{ ...BOTH, LLM_PROVIDER: "OpenAI", LLM_API_KEY: "any" }, {}, "openai", "any"],
    [{ ...BOTH, LLM_PROVIDER: "ollama" }, {}, "ollama", undefined],
    [{ OPENROUTER_API_KEY: "or", LLM_PROVIDER: "openai", LLM_BASE_URL: LOCAL }, {}, "openai", undefined],
    [{ ...BOTH, LLM_PROVIDER: "openrouter", LLM_API_KEY: "any" }, { provider: "openai" }, "openai", "oa"],
  ];
  for (const [env, flags, provider, apiKey] of cases) {
    const found = endpoint(env, flags);
    assert.deepEqual([found.provider, found.apiKey], [provider, apiKey], JSON.stringify(env));
  }
});

Deno.test("wrong settings are refused with the remedy and without the secret", () => {
  const cases = [
    [{ LLM_PROVIDER: "olama" }, /Did you mean "ollama"/],
    [{ LLM_PROVIDER: "openrouter", OPENAI_API_KEY: "secret" }, /Set OPENROUTER_API_KEY or LLM_API_KEY/],
    [
      { LLM_PROVIDER: "openai", OPENAI_API_KEY: "secret", LLM_BASE_URL: "https://openrouter.ai/api/v1" },
      /OpenRouter needs/,
    ],
    [{ LLM_API_KEY: "sk-ant-secret" }, /Set LLM_PROVIDER/],
    [{ OPENAI_API_KEY: "secret\nmore" }, /line break/],
    [{ LLM_BASE_URL: "sk-secret" }, /not an HTTP address/],
    [{ LLM_BASE_URL: "http://me:secret@box/v1" }, /password/],
    [{ OLLAMA_HOST: "secret:99999" }, /OLLAMA_HOST is not an HTTP address/],
  ];
  for (const [env, remedy] of cases) {
    assert.throws(() => endpoint(env), (error) => {
      assert.match(error.message, remedy);
      return error instanceof InputError && !error.message.includes("secret");
    });
  }
});

Deno.test("a base URL is taken as people paste it, and the flag wins", () => {
  for (const baseUrl of [LOCAL, `${LOCAL}/`, `${LOCAL}/chat/completions`, ` ${LOCAL} `]) {
    assert.equal(endpoint({ LLM_BASE_URL: "http://other/v1" }, { baseUrl }).baseUrl, LOCAL);
  }
});

Deno.test("OLLAMA_HOST is read as Ollama reads it", () => {
  const forms = {
    "box": "http://box:11434/v1",
    "box:80": "http://box/v1",
    ":9": "http://127.0.0.1:9/v1",
    "0.0.0.0": "http://127.0.0.1:11434/v1",
    "[::]:9": "http://[::1]:9/v1",
    "[::1]": "http://[::1]:11434/v1",
    "::1": "http://[::1]:11434/v1",
    "http://box": "http://box/v1",
    "https://box/ollama/": "https://box/ollama/v1",
    "http://box:9/v1": "http://box:9/v1",
    "ollama.com": "https://ollama.com/v1",
  };
  for (const [OLLAMA_HOST, baseUrl] of Object.entries(forms)) {
    assert.equal(endpoint({ OLLAMA_HOST }).baseUrl, baseUrl);
  }
});

Deno.test("the app's title is made fit for a header, and goes to OpenRouter only", () => {
  const env = {
    ...BOTH,
    OPENROUTER_APP_TITLE: "Café\r\nX-Other: 1",
    OPENROUTER_APP_URL: "https://example.com",
  };
  const headers = new Headers(endpoint(env).headers);
  assert.equal(headers.get("x-openrouter-title"), "Caf%C3%A9 X-Other: 1");
  assert.equal(headers.get("http-referer"), "https://example.com");
  assert.equal(endpoint(env, { provider: "openai" }).headers, undefined);
});

Deno.test("limits must be sensible numbers", () => {
  const limits = readLimits(settings({ LLM_CONTEXT_WINDOW: "16000", LLM_IDLE_TIMEOUT: "1.5" }));
  assert.deepEqual(limits, { contextWindow: 16000, idleTimeoutMs: 1500 });
  for (const value of ["32k", "-1", "32", "Infinity"]) {
    assert.throws(() => readLimits(settings({ LLM_CONTEXT_WINDOW: value })), /LLM_CONTEXT_WINDOW must be/);
  }
});

Deno.test("an address is read as a provider's page or a server's log gives it", () => {
  const forms = {
    [`"${LOCAL}"`]: LOCAL,
    [`“${LOCAL}/responses/”`]: LOCAL,
    [`<${LOCAL}/models>`]: LOCAL,
    [`POST ${LOCAL}/embeddings`]: LOCAL,
    "localhost:8000": LOCAL,
    "http://localhost:8000/": LOCAL,
    "http://localhost:8000/chat/completions": "http://localhost:8000",
    "http://0.0.0.0:8000": "http://127.0.0.1:8000/v1",
    "[::1]:8000/v1": "http://[::1]:8000/v1",
    "192.168.1.5:1234": "http://192.168.1.5:1234/v1",
    "[2001:db8::1]:8000/v1": "https://[2001:db8::1]:8000/v1",
    "10.example.com/v1": "https://10.example.com/v1",
    "api.example.com:8443/openai/v1/": "https://api.example.com:8443/openai/v1",
    "https://api.example.com": "https://api.example.com",
    "https://example.com/models/chat/completions?api-version=1": "https://example.com/models?api-version=1",
    "https://example.com/models": "https://example.com/models",
    "openrouter.ai": "https://openrouter.ai/api/v1",
    "https://api.openai.com": "https://api.openai.com/v1",
  };
  for (const [LLM_BASE_URL, baseUrl] of Object.entries(forms)) {
    assert.equal(endpoint({ LLM_BASE_URL, LLM_API_KEY: "any" }).baseUrl, baseUrl, LLM_BASE_URL);
  }
});

Deno.test("a company's address with no scheme gets only that company's key", () => {
  assert.equal(endpoint({ ...BOTH, LLM_BASE_URL: "api.openai.com/v1" }).apiKey, "oa");
});

Deno.test("quotes around a setting are not part of it", () => {
  for (const OLLAMA_HOST of ['"box:9"', "' box:9 '", '"http://box:9/api/chat"']) {
    assert.equal(endpoint({ OLLAMA_HOST }).baseUrl, "http://box:9/v1");
  }
  assert.equal(endpoint({ OLLAMA_HOST: '""' }).baseUrl, "http://127.0.0.1:11434/v1");
  assert.equal(endpoint({ OPENAI_API_KEY: '"oa"' }).apiKey, "oa");
});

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
