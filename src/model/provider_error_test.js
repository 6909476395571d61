import assert from "node:assert/strict";
import { inspect } from "node:util";
import { failsWith, scriptedModel } from "../../tests/support/model_harness.js";
import { chatCompletion, chunk, DONE } from "../../tests/support/wire_formats.js";
import { nameOptionsAsFlags } from "../cli/option_names.ts";

nameOptionsAsFlags();

const NO_ROUTE = "No endpoints found that can handle the requested parameters.";
const TOO_LARGE = { code: "rate_limit_exceeded", message: "Request too large for x on tokens per min (TPM)" };

/** Status, error body, then the kind, its remedy and how many requests are made. */
const REFUSALS = [
  [401, { code: "invalid_api_key", message: "Incorrect API key" }, "auth", /Set LLM_API_KEY/, 1],
  [402, { code: 402, message: "Insufficient credits" }, "billing", /Add credit/, 1],
  [429, { type: "insufficient_quota", message: "Quota" }, "billing", /Add credit/, 1],
  [429, { code: "credit_balance_exhausted" }, "billing", /Add credit/, 1],
  [429, { code: "project_spend_limit_exceeded" }, "billing", /spending limit/, 1],
  [429, { code: "rate_limit_exceeded", message: "Slow down" }, "rate_limit", /Try again/, 5],
  [404, { code: "model_not_found", message: "No such thing" }, "unknown_model", /--model/, 1],
  [400, { code: 400, message: "x is not a valid model ID" }, "unknown_model", /--model/, 1],
  [404, "No endpoints found that support tool use", "no_tools", /--select preselect/, 1],
  [400, "library/gemma does not support tools", "no_tools", /--select preselect/, 1],
  [400, { code: "context_length_exceeded", message: "Too long" }, "context_overflow", /Shorten/, 1],
  [400, { code: 400, metadata: { error_type: "context_length_exceeded" } }, "context_overflow", /Shorten/, 1],
  [403, { code: 403, message: "Your input was flagged by moderation" }, "bad_request", /flagged/, 1],
  [
    400,
    { message: "Provider returned error", metadata: { raw: "bad schema" } },
    "bad_request",
    /bad schema/,
    1,
  ],
  [404, "Not Found", "bad_request", /ends in \/v1/, 1],
  [402, { metadata: { limit_source: "openrouter_in_flight_budget" } }, "rate_limit", /in progress/, 5],
  [402, { metadata: { limit_source: "openrouter_credits" } }, "billing", /Add credit/, 1],
  [403, "Key limit exceeded", "billing", /spending limit/, 1],
  [403, { metadata: { error_type: "content_policy_violation" } }, "bad_request", /for its content/, 1],
  [400, { code: "content_filter", message: "Filtered" }, "bad_request", /for its content/, 1],
  [403, "Country, region, or territory not supported", "auth", /denied access/, 1],
  [400, "API key not valid. Please pass a valid API key.", "auth", /Set LLM_API_KEY/, 1],
  [429, TOO_LARGE, "context_overflow", /tokens a minute/, 1],
  [413, TOO_LARGE, "context_overflow", /tokens a minute/, 1],
  [400, "request (6249 tokens) exceeds the available context size", "context_overflow", /Shorten/, 1],
  // anomalyco/opencode#11141
  [400, "Cannot truncate prompt with n_keep (4940) >= n_ctx (4096)", "context_overflow", /Shorten/, 1],
  [400, "The input token count (9) exceeds the maximum", "context_overflow", /Shorten/, 1],
  [400, { code: "tool_use_failed", message: "Failed to call a function" }, "server", /a tool call/, 3],
  [404, NO_ROUTE, "bad_request", /Change the request/, 1],
  [408, "Timed out", "server", /Try again/, 3],
  [503, "server busy", "server", /server busy/, 3],
];

for (const [status, error, kind, remedy, attempts] of REFUSALS) {
  Deno.test(`${status} ${JSON.stringify(error)} is ${kind}`, async () => {
    await using server = scriptedModel(() => ({ status, error }));
    await failsWith(server.ask(), kind, remedy);
    assert.equal(server.requests.length, attempts);
  });
}

Deno.test("a rate limit is retried after the wait that the server asks for", async () => {
  await using server = scriptedModel([{ status: 429, headers: { "retry-after": "0.02" } }, "Now."]);
  const waits = [];
  const reply = await server.ask({}, { onRetry: (error, ms) => waits.push([error.kind, ms]) });
  assert.equal(reply.message.content, "Now.");
  assert.deepEqual(waits, [["rate_limit", 20]]);
});

Deno.test("a wait of over a minute is reported instead of waited out", async () => {
  await using server = scriptedModel([{ status: 429, headers: { "retry-after": "3600" } }]);
  await failsWith(server.ask(), "rate_limit", /in 3600 s/);
});

Deno.test("a rate limit inside a 200 is retried only if nothing was streamed yet", async () => {
  const streamError = { code: 429, message: "Busy upstream" };
  await using server = scriptedModel([{ streamError }, { text: "Half", streamError }]);
  await failsWith(server.ask(), "rate_limit");
  assert.equal(server.requests.length, 2);
});

/** The first retry that a reply leads to, as `[kind, wait]`. The wait itself is not sat out. */
async function retryAfter(reply, options) {
  await using server = scriptedModel([reply], options);
  const controller = new AbortController();
  const onRetry = (error, ms) => controller.abort([error.kind, ms, error.message]);
  return await server.ask({}, { signal: controller.signal, onRetry }).catch((reason) => reason);
}

// anomalyco/opencode#22448
Deno.test("a server's error inside a 200 is retried in each of its forms, until text has arrived", async () => {
  const error = { code: 502, message: "Upstream fell over" };
  for (
    const reply of [
      { events: [{ choices: [], error }] },
      { events: [`event: error\ndata: ${JSON.stringify(error)}\n\n`] },
      Response.json({ error }),
      Response.json(chatCompletion({ text: "Half", streamError: error }, 0)),
    ]
  ) {
    const [kind, , message] = await retryAfter(reply);
    assert.equal(kind, "server");
    assert.match(message, /Upstream fell over/);
  }
  await using server = scriptedModel([
    { text: "Half", streamError: error },
    { events: [chunk({ content: "Half" }), chunk({}, "error"), DONE] },
    { streamError: { type: "invalid_request_error", message: "No good" } },
  ]);
  await failsWith(server.ask(), "server", /Upstream fell over/);
  await failsWith(server.ask(), "server");
  await failsWith(server.ask(), "bad_request", /No good/);
});

// openai/codex#88
Deno.test("with no header, a rate limit is waited out for as long as its message asks", async () => {
  const limited = (advice) => ({
    streamError: { code: "rate_limit_exceeded", message: `Limit 30000. ${advice}` },
  });
  for (
    const [advice, wait] of [
      ["Please try again in 11.000s. Visit the page.", 11_000],
      ["Please try again in 28ms.", 28],
      ["Please try again in 1m0s.", 60_000],
      ["Please retry after 20 seconds.", 20_000],
      ["Please retry in 2.5s", 2500],
    ]
  ) {
    const [kind, ms] = await retryAfter(limited(advice), { model: "gpt-6-astra" });
    assert.deepEqual([kind, ms], ["rate_limit", wait]);
  }
  await using server = scriptedModel([limited("Please try again in 7m12s.")]);
  await failsWith(server.ask(), "rate_limit", /Try again in 432 s/);
});

const APIS = { chat: {}, responses: { model: "gpt-6-astra" }, ollama: { ollama: { tiny: {} } } };

for (const [api, options] of Object.entries(APIS)) {
  Deno.test(`${api}: a stream that ends early, fails or stalls is never an answer`, async () => {
    await using server = scriptedModel([
      { text: "Half", cut: true },
      { text: "Half", calls: [{ name: "add" }], cut: true },
      { text: "Half", streamError: { message: "Out of memory" } },
    ], options);
    await failsWith(server.ask(), "broken_stream", /ended early/);
    await failsWith(server.ask(), "broken_stream", /ended early/);
    await failsWith(server.ask(), "server", /Out of memory/);
    for (const reply of [{ text: "Half", stall: true }, { text: "Late", delayMs: 60_000 }]) {
      await using slow = scriptedModel([reply], { ...options, config: { idleTimeoutMs: 100 } });
      await failsWith(slow.ask(), "broken_stream", /stalled.*LLM_IDLE_TIMEOUT/);
    }
  });

  Deno.test(`${api}: a stream that fails or ends before any text is asked for again`, async () => {
    await using server = scriptedModel([{ streamError: { message: "Overloaded" } }, "Now."], options);
    assert.equal((await server.ask()).message.content, "Now.");
    const cutOff = { events: [`${api === "ollama" ? "" : "data: "}{"cut off`] };
    assert.equal((await retryAfter(cutOff, options))[0], "broken_stream");
  });

  Deno.test(`${api}: an abort in mid-stream rejects with its reason`, async () => {
    await using server = scriptedModel([{ text: "Half", stall: true }], options);
    const [controller, reason] = [new AbortController(), new Error("Stop")];
    const asked = server.ask({}, { signal: controller.signal, onText: () => controller.abort(reason) });
    await assert.rejects(asked, (error) => error === reason);
  });

  Deno.test(`${api}: an error that echoes the key holds no trace of it`, async () => {
    await using server = scriptedModel(
      () => ({ status: 401, error: `Bad key ${server.config.apiKey}` }),
      options,
    );
    const error = await failsWith(server.ask(), "auth", /\[redacted\]/);
    assert.ok(!inspect(error, { depth: 9 }).includes(server.config.apiKey));
  });
}

Deno.test("an abort ends the wait before a retry", async () => {
  await using server = scriptedModel([{ status: 429, headers: { "retry-after": "50" } }]);
  const controller = new AbortController();
  await assert.rejects(
    server.ask({}, { signal: controller.signal, onRetry: () => controller.abort("Stop") }),
    /Stop/,
  );
});

Deno.test("what a listener throws comes out unchanged", async () => {
  await using server = scriptedModel(["Hello"]);
  await assert.rejects(server.ask({}, { onText: () => assert.fail("Closed") }), assert.AssertionError);
});

Deno.test("a web page in place of a reply points at the base URL", async () => {
  await using server = scriptedModel([new Response("<html>", { headers: { "content-type": "text/html" } })]);
  await failsWith(server.ask(), "bad_reply", /LLM_BASE_URL/);
});

Deno.test("a server that is down is reported at once, with its remedy", async () => {
  for (const [provider, remedy] of [["ollama", /ollama serve/], ["openai", /server is running/]]) {
    const server = scriptedModel([], { provider });
    await server[Symbol.asyncDispose]();
    await failsWith(server.ask({}, { onRetry: assert.fail }), "unreachable", remedy);
  }
});

const ERROR_BODIES = [
  '[{"error":{"code":400,"message":"No good","status":"INVALID_ARGUMENT"}}]',
  '{"object":"error","message":"No good"}',
  '{"detail":"No good"}',
  '{"detail":{"error":{"message":"No good"}}}',
  '{"success":false,"errors":[{"code":7,"message":"No good"}]}',
  '{"Message":"No good"}',
  JSON.stringify({ error: { message: '{"error":{"message":"No good"}}' } }),
  "<html><head><style>p{}</style><title>No good</title></head></html>",
  "No good",
].map((body) => [body, "400: No good"]).concat([
  ['{"error":"Bad Request","message":"No good"}', "400: Bad Request: No good"],
  ['{"detail":[{"loc":["body","seed"],"msg":"No good","input":"stream"}]}', "400: body.seed: No good"],
  ['{"why":"No good"}', '400: {"why":"No good"}'],
  ["", "400"],
]);

for (const [api, options] of Object.entries(APIS)) {
  Deno.test(`${api}: an error's message is shown whatever it is wrapped in`, async () => {
    const replies = ERROR_BODIES.map(([body]) => new Response(body, { status: 400 }));
    await using server = scriptedModel(replies, options);
    for (const [, shown] of ERROR_BODIES) {
      const { message } = await failsWith(server.ask(), "bad_request");
      assert.ok(message.includes(`(${shown})`), message);
    }
  });

  Deno.test(`${api}: a call that the server cannot parse is asked for again, twice at most`, async () => {
    const streamError = { message: "XML syntax error on line 8: element <function> closed by </parameter>" };
    await using server = scriptedModel([
      { text: "Let me add.", streamError },
      { status: 500, error: `error parsing tool call: raw='{"topic":"context window"]'` },
      { calls: [{ name: "add" }] },
      ...Array(3).fill({ streamError: { message: "expected element type <function> but have <parameter>" } }),
    ], options);
    const { message } = await server.ask();
    assert.deepEqual([message.content, message.toolCalls.length], ["", 1]);
    const advised = server.requests.map((body) => JSON.stringify(body).split("was malformed").length - 1);
    assert.deepEqual(advised, [0, 1, 1]);
    await failsWith(server.ask(), "server", /could not read a tool call/);
    assert.equal(server.requests.length, 6);
  });
}

Deno.test("a wrapped error inside a 200 is an error", async () => {
  await using server = scriptedModel([
    Response.json([{ error: { code: 400, message: "No good" } }]),
    { events: [{ object: "error", code: 400, message: "No good" }, DONE] },
  ]);
  await failsWith(server.ask(), "bad_request", /No good/);
  await failsWith(server.ask(), "bad_request", /No good/);
});

Deno.test("a request that no upstream provider takes whole goes again without require_parameters", async () => {
  const listings = [{ id: "scripted", supported_parameters: ["structured_outputs"] }];
  await using server = scriptedModel((body) => body.provider ? { status: 404, error: NO_ROUTE } : "{}", {
    provider: "openrouter",
    listings,
  });
  await server.ask({ schema: {} });
  await server.ask({ schema: {} });
  assert.deepEqual(server.requests.map((body) => "provider" in body), [true, false, false]);
  assert.ok(server.requests.every((body) => body.response_format));
});
