import assert from "node:assert/strict";
import { join, sep } from "node:path";
import { workspace } from "../../../tests/support/cli.js";
import { inFolder, readMcpConfig } from "./config.ts";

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

// The source is VS Code's "MCP configuration reference".
Deno.test("VS Code's file is read with its comments, and its placeholders mean what they mean there", () => {
  using space = workspace({
    "harbour/main.js": "",
    "lib/extra.js": "",
    ".vscode/mcp.json": `{
      // For the tide tables.
      "inputs": [],
      "servers": { "tides": {
        "type": "stdio", "command": "node", "cwd": "harbour",
        "args": ["main.js", "\${workspaceFolder}\${/}lib/extra.js", "\${workspaceFolder}:/data", "\${1%/}"],
        "env": {
          "PORT_NAME": "\${env:HOME_PORT}", "SITE": "https://\${env:HOME_PORT}.test//a", "PORT": 80, "NONE": null,
          "CACHE": "\${userHome}\${pathSeparator}\${workspaceFolderBasename}",
        },
      } },
    }`,
  });
  // A variable cannot move the workspace, since it may come from a cloned `.env`.
  const env = { HOME_PORT: "hull", HOME: "/home/me", workspaceFolder: "/" };
  const read = (from) => readMcpConfig([space.path(".vscode/mcp.json")], env, from);
  const code = ["harbour/main.js", "lib/extra.js"].map(space.path);
  const { servers, files, addresses } = read(space.folder);
  assert.deepEqual([files, addresses], [code, [{ variable: "HOME_PORT", url: "https://hull.test" }]]);
  assert.deepEqual(servers.tides.env, {
    PORT_NAME: "hull",
    SITE: "https://hull.test//a",
    PORT: "80",
    CACHE: `/home/me${sep}project`,
  });
  // An eval starts the server for a trial's folder, and a user may run from a folder that is not the workspace.
  for (const [from, root] of [[space.folder, space.home], [space.path("lib"), space.folder]]) {
    const { cwd, args } = inFolder(read(from).servers.tides, space.home);
    assert.deepEqual([cwd, args], [join(root, "harbour"), [...code, `${root}:/data`, "${1%/}"]]);
  }
});

Deno.test("a plugin's server code counts among the project's files, with no variable set", () => {
  const server = { command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/main.js"] };
  using space = workspace({ "kit/.mcp.json": JSON.stringify({ server }), "kit/main.js": "" });
  assert.deepEqual(readMcpConfig(["kit/.mcp.json"], undefined, space.folder).files, [
    space.path("kit/main.js"),
  ]);
});
