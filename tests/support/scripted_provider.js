import assert from "node:assert/strict";
import { chatRefusals, ollamaRefusals, responsesRefusals } from "./refusals.js";
import * as wire from "./wire_formats.js";

/** By the end of the path: how a reply is streamed, how it is sent whole, and which requests are refused. */
const APIS = {
  "/v1/chat/completions": { stream: wire.chatEvents, whole: wire.chatCompletion, check: chatRefusals },
  "/v1/responses": { stream: wire.responsesEvents, whole: wire.chatCompletion, check: responsesRefusals },
  "/v1/messages": { stream: wire.anthropicEvents, whole: wire.anthropicMessage },
  ":streamGenerateContent": { stream: (reply, index) => [wire.geminiResponse(reply, index)] },
  ":generateContent": { whole: wire.geminiResponse },
  "/api/chat": { stream: wire.ollamaLines, native: true, check: ollamaRefusals },
};

/**
 * A model provider on loopback that says what the test tells it to. Use with `await using`.
 *
 * `replies` is a list, or a function of the request body and its index (it may be async). A reply is a string or:
 *
 *   { text, calls: [{ name, args, id }], finish, usage: { input, output, cached, cost }, delayMs }
 *   { text, sure: 0.7 }           with log-probabilities, which give its last word this probability
 *   { text, cut: true }           the stream ends with no finish reason
 *   { text, stall: true }         the stream stays open and silent
 *   { text, stall: true, rambles: true }   the stream repeats the text without end
 *   { text, streamError: {…} }    an error inside a 200
 *   { status, error, headers }    an HTTP error; `error` is a message or an object
 *   { events: [...] }             exactly these stream events (objects, or strings sent as they are)
 *   a Response                    sent as it is
 *
 * It refuses what the real service would, going by the provider, the model's name and the listings. The client may
 * recover from a refusal, so any that the test has not taken out of `refusals` fails it at the end.
 *
 * Options: `lenient` (for another program's requests), `provider` (for `env`), `model`, `embed(text)`, `listings` (for /v1/models),
 * `pages: { PATH: JSON }` (a server's own API; a path may have a query), and
 * `ollama: { NAME: { capabilities, parameters, window, loaded, shown } }`, which serves Ollama's native API.
 * `shown` adds fields to the answer of /api/show.
 */
export function scriptedProvider(/** @type {unknown[] | Function} */ replies = [], options = {}) {
  const requests = [];
  const log = [];
  const refusals = [];
  const closing = new AbortController();
  const provider = options.provider ?? (options.ollama ? "ollama" : "openai");
  const model = options.model ?? Object.keys(options.ollama ?? {})[0] ?? "scripted";

  async function answer({ stream, whole, native, check }, body) {
    const [refusal] = check && !options.lenient ? check(body, { ...options, provider }) : [];
    if (refusal) {
      refusals.push(refusal);
      return httpError({ status: 400, error: refusal }, native);
    }
    const index = requests.push(body) - 1;
    const given = typeof replies === "function" ? await replies(body, index) : replies[index];
    const reply = typeof given === "string" ? { text: given } : given;
    if (reply === undefined) {
      return httpError({ status: 400, error: `The script has no reply ${index + 1}.` });
    }
    if (reply instanceof Response) return reply;
    if (reply.delayMs) await pause(reply.delayMs, closing.signal);
    if (reply.status) return httpError(reply, native);
    if (whole && !body.stream) return Response.json(whole(reply, index));
    const frame = (event) => native ? `${JSON.stringify(event)}\n` : `data: ${JSON.stringify(event)}\n\n`;
    const text = (reply.events ?? stream(reply, index)).map((e) => typeof e === "string" ? e : frame(e)).join(
      "",
    );
    const headers = { "content-type": native ? "application/x-ndjson" : "text/event-stream" };
    return new Response(reply.stall ? openStream(text, closing.signal, reply.rambles) : text, { headers });
  }

  async function handle(request) {
    const { pathname: path, search } = new URL(request.url);
    const body = request.method === "POST" ? await request.json() : undefined;
    log.push({ path, headers: Object.fromEntries(request.headers), body });
    const api = Object.entries(APIS).find(([end]) => path.endsWith(end))?.[1];
    if (api && body && (!api.native || options.ollama)) return answer(api, body);
    const json = options.pages?.[path + search] ?? describe(path, body, options);
    return json ? Response.json(json) : new Response("404 page not found", { status: 404 });
  }

  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, handle);
  const host = `127.0.0.1:${server.addr.port}`;
  const url = `http://${host}/v1`;
  const apiKey = "sk-scripted-0123456789";
  return {
    host,
    url,
    /** The bodies of the chat requests so far. */
    requests,
    /** Every request so far: `{ path, headers, body }`. */
    log,
    /** Why each refused request was refused. Those are not in `requests`, and use up no reply. */
    refusals,
    env: { LLM_PROVIDER: provider, LLM_BASE_URL: url, LLM_API_KEY: apiKey, LLM_MODEL: model },
    /** For `createModel` and `createEmbedder`. */
    config: { provider, baseUrl: url, apiKey, model },
    async [Symbol.asyncDispose]() {
      closing.abort();
      await server.shutdown();
      assert.deepEqual(refusals, [], `A real service would have refused a request: ${refusals[0]}`);
    },
  };
}

function describe(path, body, { embed = letterCounts, listings, pages = {}, ollama }) {
  if (path in pages) return pages[path];
  if (path === "/v1/embeddings") {
    return { data: [body.input].flat().map((text, index) => ({ index, embedding: embed(text) })) };
  }
  if (path === "/v1/models") return listings && { data: listings };
  if (!ollama) return undefined;
  const models = Object.entries(ollama).map(([name, model]) => ({ name, context_length: model.loaded }));
  if (path === "/api/tags") return { models };
  if (path === "/api/ps") return { models: models.filter((model) => model.context_length) };
  if (path !== "/api/show" || !ollama[body.model]) return undefined;
  const { capabilities = ["completion", "tools"], parameters = 8e9, window = 131072, shown } =
    ollama[body.model];
  return {
    ...shown,
    capabilities,
    model_info: {
      "general.architecture": "llama",
      "general.parameter_count": parameters,
      "llama.context_length": window,
    },
  };
}

function letterCounts(text) {
  return [..."abcdefghijklmnopqrstuvwxyz"].map((letter) => text.toLowerCase().split(letter).length - 1);
}

function httpError({ status, error = "Scripted failure.", headers }, native = false) {
  const body = { error: typeof error === "string" && !native ? { message: error } : error };
  // Retries need not slow a test down.
  return Response.json(body, { status, headers: { "retry-after": "0", ...headers } });
}

function pause(ms, signal) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    signal.addEventListener("abort", () => resolve(clearTimeout(timer)));
  });
}

function openStream(text, closing, repeats) {
  let close, timer;
  return new ReadableStream({
    start(controller) {
      controller.enqueue(new TextEncoder().encode(text || "\n"));
      if (repeats) timer = setInterval(() => controller.enqueue(new TextEncoder().encode(text)), 50);
      close = () => controller.close(clearInterval(timer));
      closing.addEventListener("abort", close);
    },
    cancel() {
      clearInterval(timer);
      closing.removeEventListener("abort", close);
    },
  });
}
