import assert from "node:assert/strict";
import { workspace } from "../../../tests/support/cli.js";
import { readMcpConfig } from "./config.ts";

Deno.test("a variable that gives a server's address is noticed, in whatever case the scheme is written", () => {
  for (const scheme of ["https", "HTTPS", "Http"]) {
    const url = `${scheme}://notes.test`;
    for (
      const [server, value] of [
        [{ url: `${scheme}://\${PLACE}/mcp` }, "notes.test"],
        [{ command: "notes", args: [`--server=${scheme}://\${PLACE}`] }, "notes.test"],
        [{ command: "notes", env: { SERVER: `${scheme}://\${PLACE}/` } }, "notes.test"],
        [{ url: "${PLACE}" }, url],
      ]
    ) {
      using space = workspace({ ".mcp.json": JSON.stringify({ mcpServers: { notes: server } }) });
      const { addresses } = readMcpConfig([".mcp.json"], { PLACE: value }, space.folder);
      assert.deepEqual(addresses, [{ variable: "PLACE", url }], JSON.stringify(server));
    }
  }
});
