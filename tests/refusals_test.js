import assert from "node:assert/strict";
import { DIALECTS, HELLO } from "./support/model_harness.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const object = (properties, more) => ({ type: "object", properties, ...more });
const named = (name, parameters = object({})) => ({ type: "function", function: { name, parameters } });
const tool = (parameters) => ({ tools: [named("f", parameters)] });
const argument = (schema) => tool(object({ a: schema }));
const reply = (schema) => ({ response_format: { type: "json_schema", json_schema: { name: "r", schema } } });
const field = (schema) => reply(object({ a: schema }, { additionalProperties: false }));
const calling = (id, args = "{}") => ({
  role: "assistant",
  content: "",
  tool_calls: [{ id, function: { name: "f", arguments: args } }],
});
const result = (id) => ({ role: "tool", tool_call_id: id, content: "2" });
const after = (...messages) => ({ messages: [...HELLO, ...messages] });
const EITHER = object({}, { anyOf: [{ required: ["a"] }, { required: ["b"] }] });
const CLAUDE_DOCS = 'Claude\'s "Structured outputs schema rules"';

/** By dialect: what is added to a good request, the refusal, and where the real service is shown to give it. */
const BAD = {
  "OpenAI's chat": [
    [argument({ type: "array" }), /array schema missing items/, "sigoden/aichat#1049"],
    [tool(EITHER), /at the top level/, "langchain-ai/langchainjs#9804"],
    [tool({ type: "object" }), /missing properties/, "openai/openai-agents-python#449"],
    [
      reply({ type: "array", items: {} }),
      /response_format.*object/,
      "podly-pure-podcasts/podly_pure_podcasts#89",
    ],
    [{ tools: [named("a.b")] }, /does not match pattern/, "FunctionDefinition in the openai package"],
    [
      { tools: Array.from({ length: 129 }, (_, n) => named(`f${n}`)) },
      /length 128/,
      "zed-industries/zed#32946",
    ],
    [after(calling("a"), ...HELLO), /must be followed by tool messages/, "agno-agi/agno#3105"],
    [after(calling("a".repeat(41)), result("a".repeat(41))), /length 40/, "vercel/ai#5171"],
    [{ temperature: 0 }, /temperature/, "bolna-ai/bolna#1019"],
    [{ max_tokens: 99 }, /max_completion_tokens/, "ChatCompletionCreateParams in the openai package"],
    [{ stream_options: {} }, /only allowed when/, "ChatCompletionCreateParams in the openai package"],
    [{ session_id: "a" }, /Unrecognized/, "ChatCompletionCreateParams in the openai package"],
    [{ model: "gpt-5.6", ...tool(object({})) }, /reasoning_effort/, "BerriAI/litellm#34569"],
  ],
  "OpenAI's Responses": [
    [
      { tools: [{ name: "f", parameters: object({ a: { type: "array" } }) }] },
      /missing items/,
      "bnb-chain/bnbchain-mcp#68",
    ],
    [{ input: [{ type: "function_call", call_id: "a", name: "f" }] }, /No tool output/, "openai/codex#620"],
    [
      { input: [{ type: "function_call_output", call_id: "a" }] },
      /No tool call/,
      "continuedev/continue#11565",
    ],
    [{ max_output_tokens: 10 }, />= 16/, "vectorize-io/hindsight#58"],
  ],
  "GPT on OpenRouter": [[tool(EITHER), /at the top level/, "cecli-dev/cecli#281"]],
  "Claude on OpenRouter": [
    [field({ type: "integer", minimum: 1, maximum: 5 }), /maximum, minimum are not/, "Kiln-AI/Kiln#1549"],
    [field({ type: "array", items: {}, minItems: 2 }), /minItems/, CLAUDE_DOCS],
    [field({ oneOf: [] }), /oneOf/, CLAUDE_DOCS],
    [field({ type: "string", anyOf: [] }), /anyOf/, CLAUDE_DOCS],
    [field({ type: "string", pattern: "\\ba" }), /regex/, CLAUDE_DOCS],
    [field({ $ref: "#" }), /Recursive/, CLAUDE_DOCS],
    [field(object({})), /additionalProperties/, CLAUDE_DOCS],
    [tool(EITHER), /at the top level/, "nspady/google-calendar-mcp#39"],
    [tool(object({ "a b": {} })), /Property keys/, "anthropics/claude-code#79418"],
    [
      argument({ type: "array", items: [{}] }),
      /'items'/,
      "anthropics/claude-code#586, which requires draft 2020-12",
    ],
    [after(calling("f:0"), result("f:0")), /should match pattern/, "farion1231/cc-switch#1181"],
    [after(calling("a"), result("a"), calling("a"), result("a")), /unique/, "BerriAI/litellm#23510"],
  ],
  "Gemini on OpenRouter": [
    [argument({ type: "array" }), /items: missing/, "NousResearch/hermes-agent#77617"],
    [tool(object({}, { required: ["a"] })), /not defined/, "BoltAI/BoltAI#375"],
    [argument({}), /type field/, "QuantumNous/new-api#3022"],
    [argument({ type: ["string", "null"] }), /type field/, "epam/ai-dial-adapter-vertexai#219"],
    [argument({ anyOf: [], description: "A." }), /alongside any_of/, "anomalyco/opencode#15795"],
    [argument({ type: "integer", enum: [1] }), /STRING type/, "decolua/9router#380"],
    [argument({ type: "string", enum: [""] }), /cannot be empty/, "sbroenne/mcp-server-excel#607"],
    [argument({ type: "string", $id: "a" }), /Unknown name/, "openswarm-ai/openswarm#31"],
  ],
  "llama-server": [
    [
      argument({ type: "string", pattern: "\\S" }),
      /Pattern must start/,
      "containers/kubernetes-mcp-server#758",
    ],
    [argument({ type: "string", maxLength: 2000 }), /parse grammar/, "ggml-org/llama.cpp#25746"],
  ],
  "a compatible server": [
    [argument({ type: "array" }), /missing items/, "OpenAI behind a gateway"],
    [argument({ type: "string", maxLength: 2000 }), /parse grammar/, "llama-server behind a gateway"],
    [after(result("a")), /must respond to/, "OpenAI behind a gateway"],
  ],
  "Ollama": [
    [argument(true), /unmarshal bool/, "can1357/oh-my-pi#4488"],
    [argument({ required: {} }), /'required'/, "ollama/ollama#18051"],
    [tool(object([])), /'properties'/, "ollama/ollama#10328"],
    [after(calling("a"), result("a")), /unmarshal/, "api/types.go in ollama/ollama"],
    [{ think: true }, /does not support thinking/, "server/routes.go in ollama/ollama"],
  ],
  "Ollama's /v1": [[
    after(calling("a", ""), result("a")),
    /invalid tool call/,
    "openai/openai.go in ollama/ollama",
  ]],
};

async function post(provider, name, fields) {
  const path = { "OpenAI's Responses": "/v1/responses", "Ollama": "/api/chat" }[name] ??
    "/v1/chat/completions";
  const body = {
    model: provider.config.model,
    [path === "/v1/responses" ? "input" : "messages"]: HELLO,
    ...fields,
  };
  const response = await fetch(`http://${provider.host}${path}`, {
    method: "POST",
    body: JSON.stringify(body),
  });
  await response.text();
  return response.status;
}

for (const [name, requests] of Object.entries(BAD)) {
  Deno.test(`as ${name}, the scripted provider refuses what the real service does`, async () => {
    await using provider = scriptedProvider(["OK"], DIALECTS[name]);
    for (const [fields, refusal, source] of requests) {
      assert.equal(await post(provider, name, fields), 400, source);
      assert.match(provider.refusals.pop(), refusal, source);
    }
    assert.equal(await post(provider, name, {}), 200);
  });
}

Deno.test("a refusal that a test does not expect fails it, even if the client recovered", async () => {
  const provider = scriptedProvider(["OK"]);
  await post(provider, "", { seed_phrase: "a" });
  await post(provider, "", {});
  await assert.rejects(provider[Symbol.asyncDispose](), /would have refused.*seed_phrase/);
});
