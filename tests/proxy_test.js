import assert from "node:assert/strict";
import { skillText, workspace } from "./support/cli.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { serve } from "./support/toolbox.js";

for (const no_proxy of ["example.com", "*"]) {
  Deno.test(`chats, probes, embeddings and traces on loopback are direct, with no_proxy=${no_proxy}`, async () => {
    await using proxy = serve(() => new Response("Proxy", { status: 400 }));
    await using collector = serve(() => Response.json({}));
    await using provider = scriptedProvider(() => "Hello.");
    using space = workspace({ "skills/greet/SKILL.md": skillText("greet", "Greets people.") });
    const { code, stderr } = await space.agent(["run", "--select", "router", "Greet me"], {
      env: {
        ...provider.env,
        EMBEDDING_MODEL: "mini",
        OTEL_EXPORTER_OTLP_ENDPOINT: collector.url.replace("127.0.0.1", "localhost"),
        HTTP_PROXY: proxy.url,
        no_proxy,
      },
    });
    assert.equal(code, 0, stderr);
    assert.deepEqual(proxy.requests, []);
    assert.deepEqual(
      new Set([...provider.log, ...collector.requests].map(({ path }) => path)),
      new Set(["/v1/models", "/v1/embeddings", "/v1/chat/completions", "/v1/traces"]),
    );
  });
}
