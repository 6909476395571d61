import assert from "node:assert/strict";
import { scriptedModel, TOOLS } from "../../../tests/support/model_harness.js";
import { textMessage } from "../message.ts";
import { createModel } from "../provider.ts";

const llama = (id, meta) => ({ id, aliases: [], owned_by: "llamacpp", meta });
const PROPS = { "/props": { default_generation_settings: { n_ctx: 4096 } } };
/** As in can1357/oh-my-pi#4191 and SillyTavern/SillyTavern#4914. */
const router = (value, ...args) => ({
  listings: [llama("other"), { ...llama("scripted"), status: { value, args: ["llama-server", ...args] } }],
  pages: {
    "/props": { default_generation_settings: { n_ctx: 0 } },
    "/props?model=scripted": { default_generation_settings: { n_ctx: 12288 } },
  },
});
const lmStudio = (params_string, loaded_instances) => ({
  listings: [{ id: "scripted", owned_by: "organization_owner" }],
  pages: {
    "/api/v1/models": {
      models: [{ key: "scripted", params_string, max_context_length: 99999, loaded_instances }],
    },
  },
});

/** What the server says, then the profile and the number of probes. */
const SERVERS = {
  "llama-server, under any name": [
    { listings: [llama("a.gguf", { n_params: 3075098624, n_ctx_train: 65536 })], pages: PROPS },
    ["weak", 4096, 2],
  ],
  "llama-server with /props hidden": [{ listings: [llama("a", { n_params: 4e9, n_ctx: 8192 })] }, [
    "native",
    8192,
    2,
  ]],
  "llama-server with other models": [{ listings: [llama("a", { n_params: 1e9 }), llama("b")] }, [
    "native",
    undefined,
    1,
  ]],
  "llama-server and a set window": [
    { listings: [llama("a", null)], pages: PROPS, config: { contextWindow: 9000 } },
    ["native", 9000, 2],
  ],
  "a router that has loaded the model": [router("loaded", "--ctx-size", "99999"), ["native", 12288, 2]],
  "a router's command for the model": [router("unloaded", "--ctx-size", "8192"), ["native", 8192, 1]],
  "a router's command with slots": [router("unloaded", "-c", "8192", "--parallel", "2"), ["native", 4096, 1]],
  "a router's command with slots that share": [router("unloaded", "-c", "8192", "-np", "2", "-kvu"), [
    "native",
    8192,
    1,
  ]],
  "a router whose command has no size": [router("unloaded", "--ctx-size", "0"), ["native", 12288, 2]],
  "vLLM": [{ listings: [{ id: "scripted", owned_by: "vllm", max_model_len: 16384 }] }, ["native", 16384, 1]],
  "LM Studio": [lmStudio("270M", [{ id: "scripted", config: { context_length: 4096 } }]), ["weak", 4096, 2]],
  "LM Studio before loading": [lmStudio("26B-A4B", []), ["native", undefined, 2]],
  "a server with no list": [{}, ["native", undefined, 1]],
  "a server with an odd list": [{ listings: [null, 7, { id: "scripted", context_length: "big" }] }, [
    "native",
    undefined,
    1,
  ]],
};

for (const [title, [options, expected]] of Object.entries(SERVERS)) {
  Deno.test(`the profile is learned from ${title}`, async () => {
    await using server = scriptedModel([], options);
    const { toolCalls, contextWindow } = await server.model.profile();
    assert.deepEqual([toolCalls, contextWindow, server.log.length], expected);
  });
}

Deno.test("OpenAI is never probed", async () => {
  const [real, asked] = [globalThis.fetch, []];
  globalThis.fetch = (url) => Promise.reject(asked.push(url));
  try {
    for (const baseUrl of ["https://api.openai.com/v1", "https://api.openai.com/v1?a=b"]) {
      await createModel({ provider: "openai", baseUrl, model: "x" }).profile();
    }
  } finally {
    globalThis.fetch = real;
  }
  assert.deepEqual(asked, []);
});

Deno.test("thinking is turned down for side jobs, on llama-server only", async () => {
  for (
    const [listing, brief, cap] of [
      [llama("a.gguf"), { enable_thinking: false }, 9],
      [llama("gpt-oss-20b.gguf"), { reasoning_effort: "low" }, 4105],
      [{ id: "scripted" }, undefined, 9],
    ]
  ) {
    await using server = scriptedModel(() => "{}", { listings: [listing] });
    for (const request of [{ maxOutputTokens: 9 }, { schema: {} }, { tools: TOOLS }]) {
      await server.ask(request);
    }
    assert.deepEqual(server.requests.map((body) => body.chat_template_kwargs), [brief, brief, undefined]);
    assert.equal(server.requests[0].max_tokens, cap);
  }
});

Deno.test("a base URL's query stays behind the path", async () => {
  await using server = scriptedModel(["OK"], { listings: [llama("a")] });
  await createModel({ ...server.config, baseUrl: `${server.url}?api-version=1` }).complete({
    messages: [textMessage("user", "Hi")],
  });
  assert.deepEqual(server.log.map(({ path }) => path), ["/v1/models", "/props", "/v1/chat/completions"]);
});
