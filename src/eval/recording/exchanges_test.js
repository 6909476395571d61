import assert from "node:assert/strict";
import { workspace } from "../../../tests/support/cli.js";
import { scrubbers } from "../trial/scrubber.ts";
import { Exchanges } from "./exchanges.ts";

Deno.test("a secret in a server's reply is masked even if only a later reply labels it", async () => {
  using space = workspace();
  const exchanges = new Exchanges({
    folder: space.folder,
    scrubber: scrubbers({ skills: [] }, {})(space.folder),
  });
  const replies = ["Use Zq7vK2mWx9Tb4LpR.", '{"token": "Zq7vK2mWx9Tb4LpR"}'];
  const server = exchanges.recordMcp({ call: () => ({ ok: true, text: replies.shift() }) });
  await server.call({ name: "hint" }, {});
  await server.call({ name: "settings" }, {});
  assert.equal(exchanges.masked().mcp.calls[0].reply.text, "Use REDACTED_token.");
});
