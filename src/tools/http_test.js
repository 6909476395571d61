import assert from "node:assert/strict";
import { serve, skillFiles, toolboxIn } from "../../tests/support/toolbox.js";
import { sendHttp } from "./http.ts";

const open = { check: () => Promise.resolve(), signal: new AbortController().signal };
const redirect = (location, status = 302) => new Response(null, { status, headers: { location } });
const mock = () => Promise.resolve(new Response("mocked"));

Deno.test("a loopback server is reached only by --allow-host, even if the prompt names it", async () => {
  await using server = serve(() => new Response("hello"));
  await using asking = toolboxIn({}, { answers: ["always"], grants: { trust: true } });
  asking.toolbox.notePrompt(`Read ${server.url}`);
  assert.match(await asking.failure("http_get", { url: server.url }), /--allow-host 127.0.0.1/);
  assert.deepEqual([asking.asked, server.requests], [[], []]);
  await using allowed = toolboxIn({}, { grants: { hosts: ["127.0.0.1"] } });
  assert.equal(await allowed.result("http_get", { url: server.url }), "hello");
  assert.match(await allowed.failure("http_get", { url: "file:///notes.txt" }), /not a web address/);
});

Deno.test("a public host needs the prompt, or a loaded skill that is bundled or trusted", async () => {
  const files = skillFiles("api", { keys: "hosts: declared.test\n", body: "Use https://named.test/v1." });
  await using bundled = toolboxIn(files, { fetch: mock, source: "bundled" });
  await bundled.failure("http_get", { url: "https://declared.test" });
  await bundled.load("api");
  bundled.toolbox.notePrompt("What is on https://asked.test?");
  for (const host of ["declared", "named", "asked"]) {
    await bundled.result("http_get", { url: `https://${host}.test` });
  }
  assert.match(await bundled.failure("http_get", { url: "https://other.test" }), /--allow-host other.test/);

  await using project = toolboxIn(files, { fetch: mock });
  await project.load("api");
  assert.match(await project.failure("http_get", { url: "https://named.test" }), /--trust/);
});

Deno.test("each redirect is checked, and a loop of them ends", async () => {
  await using other = serve(() => new Response("other"));
  await using server = serve(({ path }) => redirect(path === "/away" ? other.url : "/loop"));
  await using kit = toolboxIn({}, { grants: { hosts: [server.host] } });
  assert.match(await kit.failure("http_get", { url: `${server.url}/away` }), /--allow-host/);
  assert.deepEqual(other.requests, []);
  assert.match(await kit.failure("http_get", { url: `${server.url}/loop` }), /more than 5 times/);
});

Deno.test("headers follow a redirect only within their origin", async () => {
  await using other = serve(() => new Response("other"));
  await using server = serve(({ path }) => path === "/" ? redirect("/next", 307) : redirect(other.url));
  const headers = { "x-api-key": "k", authorization: "Bearer k", accept: "text/csv" };
  await sendHttp({ url: server.url, method: "POST", body: "data", headers }, open);
  const seen = (
    { method, body, headers: got },
  ) => [method, body, ...Object.keys(headers).map((name) => got.get(name))];
  assert.deepEqual(seen(server.requests[1]), ["POST", "data", "k", "Bearer k", "text/csv"]);
  assert.deepEqual(seen(other.requests[0]), ["GET", "", null, null, "text/csv"]);
});

Deno.test("429 and 5xx are retried, but not a POST that may have had its effect", async () => {
  for (
    const [method, status, wait, requests] of [
      ["GET", 503, "0", 3],
      ["POST", 429, "0", 3],
      ["POST", 500, "0", 1],
      ["GET", 404, "0", 1],
      ["GET", 429, "3600", 1],
    ]
  ) {
    await using server = serve(() => new Response("", { status, headers: { "retry-after": wait } }));
    assert.equal((await sendHttp({ url: server.url, method }, open)).status, status);
    assert.equal(server.requests.length, requests, `${method} ${status}`);
  }
});

Deno.test("an endless body is cut, and a stalled one times out", async () => {
  const chunk = new TextEncoder().encode("x".repeat(65_536));
  await using server = serve(({ path }, _count, stopping) =>
    new Response(
      new ReadableStream({
        start: (stream) => stopping.addEventListener("abort", () => stream.desiredSize > 0 && stream.close()),
        pull: (stream) => path === "/" ? stream.enqueue(chunk) : undefined,
      }),
    )
  );
  await using kit = toolboxIn({}, { grants: { hosts: [server.host] } });
  assert.match(await kit.result("http_get", { url: server.url }), /"offset": 32768[^]*first 5 MB/);
  await assert.rejects(
    sendHttp({ url: `${server.url}/stall`, method: "GET" }, { ...open, timeoutMs: 100 }),
    /in 0.1 s/,
  );
});

Deno.test("http_post sends JSON, and an error status is a tool error", async () => {
  await using server = serve(() => new Response("no such order", { status: 404 }));
  await using kit = toolboxIn({}, { grants: { hosts: [server.host] } });
  assert.match(
    await kit.failure("http_post", { url: server.url, body: { id: 1 } }),
    /HTTP 404.*no such order/,
  );
  const [{ body, headers }] = server.requests;
  assert.deepEqual([body, headers.get("content-type")], ['{"id":1}', "application/json"]);
});

Deno.test("a failed request does not quote its query", async () => {
  const fetch = (url) => Promise.reject(new TypeError(`error sending request for url (${url})`));
  await assert.rejects(
    sendHttp({ url: "https://api.test/v1?apiKey=hush", method: "GET" }, { ...open, fetch }),
    ({ message }) => message.includes("api.test") && !message.includes("hush"),
  );
});

Deno.test("a web page arrives as text, unless its HTML is asked for", async () => {
  const html =
    `<script>noise()</script><h1>Tides</h1><table><tr><td>1<td>2<tr><td>3<td>4</table><a href="/a">More</a>`;
  await using server = serve(() => new Response(html, { headers: { "content-type": "text/html" } }));
  await using kit = toolboxIn({}, { grants: { hosts: [server.host] } });
  const text = await kit.result("http_get", { url: server.url });
  assert.deepEqual(text.split(/\s*\n/), ["Tides", "1 | 2 |", "3 | 4 |", "More [/a]"]);
  assert.equal(await kit.result("http_get", { url: server.url, raw: true }), html);
});
