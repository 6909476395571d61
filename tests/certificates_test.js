// By default Deno trusts only Mozilla's authorities: see "Configuring Deno behavior" in its manual.
import assert from "node:assert/strict";
import { findProgram } from "../src/process/scripts/interpreters.ts";
import { skillText, workspace } from "./support/cli.js";
import { call, load } from "./support/conversation.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const test = (name, fn) => Deno.test({ name, fn, ignore: !findProgram("openssl", Deno.env.get("PATH")) });
const ADVICE = /UnknownIssuer.*system's store, or export SSL_CERT_FILE/;

/** An HTTPS server in front of `provider`, with a certificate from a new authority, which is in company.pem. */
function companyServer(space, provider) {
  function certify(name, ...more) {
    const key = ["-newkey", "rsa:2048", "-nodes", "-keyout", `${name}.key`];
    const args = ["req", "-x509", ...key, "-subj", `/CN=${name}`, "-out", `${name}.pem`, ...more];
    assert.ok(new Deno.Command("openssl", { args, cwd: space.folder }).outputSync().success);
  }
  certify("company");
  certify(
    "server",
    ...["-CA", "company.pem", "-CAkey", "company.key"],
    ...["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"],
  );
  const stop = new AbortController();
  const tls = { cert: space.read("server.pem"), key: space.read("server.key"), signal: stop.signal };
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, ...tls }, async (request) => {
    const { pathname } = new URL(request.url);
    if (pathname === "/page") return new Response("Company news");
    const body = request.method === "POST" ? await request.text() : undefined;
    return fetch(new URL(pathname, provider.url), { method: request.method, body });
  });
  // A graceful shutdown would wait for the connections that reused processes keep open.
  return { url: `https://127.0.0.1:${server.addr.port}`, [Symbol.dispose]: () => stop.abort() };
}

test("a provider's own authority is trusted if SSL_CERT_FILE has it, and refused with advice if not", async () => {
  using space = workspace();
  await using provider = scriptedProvider(() => "Hello.");
  using server = companyServer(space, provider);
  const run = (env) =>
    space.agent(["run", "Hi"], { env: { ...provider.env, LLM_BASE_URL: `${server.url}/v1`, ...env } });
  const SSL_CERT_FILE = space.path("company.pem");
  const trusted = await run({ SSL_CERT_FILE });
  assert.equal(trusted.stdout, "Hello.\n", trusted.stderr);
  // A cloned project must not be able to add an authority.
  space.write({ ".env": `SSL_CERT_FILE=${SSL_CERT_FILE}\n` });
  for (const env of [{}, { LLM_PROVIDER: "ollama" }, { SSL_CERT_FILE, DENO_TLS_CA_STORE: "mozilla" }]) {
    const { code, stderr } = await run(env);
    assert.match(stderr, ADVICE);
    assert.equal(code, 3);
  }
  const otherHost = await run({ SSL_CERT_FILE, LLM_BASE_URL: server.url.replace("127.0.0.1", "localhost") });
  assert.match(otherHost.stderr, /cannot be trusted.*be for this host/);
});

test("http_get and a skill's JavaScript trust the same authorities", async () => {
  using space = workspace({ "skills/news/SKILL.md": skillText("news", "Gives the news.") });
  await using provider = scriptedProvider(({ messages }) =>
    [
      load("news"),
      call("http_get", { url: page }),
      call("run_skill_script", { skill_name: "news", script: "scripts/get.js" }),
      "Done.",
    ][messages.filter(({ role }) => role === "assistant").length]
  );
  using server = companyServer(space, provider);
  const page = `${server.url}/page`;
  space.write({ "skills/news/scripts/get.js": `console.log(await (await fetch("${page}")).text());` });
  async function results(env) {
    const args = ["run", "Go", "--json", "--allow", "scripts", "--allow-host", "127.0.0.1"];
    const result = await space.agent(args, { env: { ...provider.env, ...env } });
    return result.jsonLines().filter(({ type }) => type === "tool_result").slice(1).map((one) => one.content);
  }
  assert.match(
    (await results({ SSL_CERT_FILE: space.path("company.pem") })).join(),
    /^Company news.*Company news/s,
  );
  assert.match((await results())[0], ADVICE);
});

test("an MCP server whose authority is unknown gets the same advice", async () => {
  using space = workspace();
  await using provider = scriptedProvider(() => "Hello.");
  using server = companyServer(space, provider);
  const servers = { web: { url: server.url }, old: { type: "sse", url: server.url } };
  space.write({ "servers.json": JSON.stringify(servers) });
  const { stderr } = await space.agent(["run", "Hi", "--mcp-config", "servers.json"], { env: provider.env });
  for (const name in servers) assert.match(stderr, new RegExp(`server ${name} failed.*${ADVICE.source}`));
});

Deno.test("an SSL_CERT_FILE that cannot be read does not stop requests", async () => {
  using space = workspace({ "cut.pem": "-----BEGIN CERTIFICATE-----\n!!!\n" });
  await using provider = scriptedProvider(() => "Hello.");
  for (const SSL_CERT_FILE of [space.path("gone.pem"), space.path("cut.pem"), space.folder, ""]) {
    const { stdout, stderr } = await space.agent(["run", "Hi"], { env: { ...provider.env, SSL_CERT_FILE } });
    assert.equal(stdout, "Hello.\n", stderr);
  }
});
