// `npm install -g` of the tarball and of a git URL, into a scratch prefix. Needs npm and git; .ci/run runs this.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import manifest from "../../deno.json" with { type: "json" };
import npmManifest from "../../package.json" with { type: "json" };
import { execute } from "../../scripts/project.ts";
import { PROJECT, workspace } from "../support/cli.js";
import { scriptedProvider } from "../support/scripted_provider.js";
import { checkBundledData, succeed, useProgram } from "./program.js";

Deno.test("package.json has the version of deno.json, and one version of Deno", () => {
  assert.equal(npmManifest.version, manifest.version);
  assert.deepEqual(new Set(Object.values(npmManifest.optionalDependencies)), new Set([Deno.version.deno]));
});

const SOURCES = {
  async "a tarball"(root) {
    return join(root, (await execute("npm", ["pack", "--silent", "--pack-destination", root])).trim());
  },
  // A repository of the working tree, so that uncommitted work is what gets tested.
  async "a git URL"(root) {
    const cwd = join(root, "repository");
    const filter = (path) => ![".git", ".cache", "dist", "node_modules"].includes(relative(PROJECT, path));
    cpSync(PROJECT, cwd, { recursive: true, filter });
    const identity = [
      "-c",
      "user.name=test",
      "-c",
      "user.email=test@example.com",
      "-c",
      "commit.gpgsign=false",
    ];
    for (const args of [["init"], ["add", "."], [...identity, "commit", "-m", "Test"]]) {
      await execute("git", args, { cwd });
    }
    return `git+${pathToFileURL(cwd)}`;
  },
};

for (const [name, prepare] of Object.entries(SOURCES)) {
  Deno.test(`npm install -g of ${name}, with install scripts off`, async ({ step }) => {
    using space = workspace({ "package.json": "{ not JSON", "deno.json": "{ not JSON" });
    const prefix = join(space.root, "prefix");
    const source = await prepare(space.root);
    await execute("npm", [
      "install",
      "-g",
      "--ignore-scripts",
      "--allow-git=root",
      "--prefix",
      prefix,
      source,
    ], {
      cwd: space.root,
    });
    useProgram(join(prefix, "bin", "agent"));
    // Node alone is on PATH.
    Deno.symlinkSync((await execute("node", ["-p", "process.execPath"])).trim(), join(prefix, "bin", "node"));
    space.env.PATH = join(prefix, "bin");

    await step("runs on its bundled data", () => checkBundledData(space));

    await step("passes stdin and exit codes on", async () => {
      const found = await succeed(space, ["skills", "search", "--json", "-"], { stdin: "time in Tokyo\n" });
      assert.equal(found.json()[0].name, "world-clock");
      assert.equal((await space.agent(["--no-such-flag"])).code, 2);
    });

    for (const signal of ["SIGINT", "SIGTERM"]) {
      await step(`passes ${signal} on`, async () => {
        await using provider = scriptedProvider(() => {
          child.kill(signal);
          return { text: "", stall: true };
        });
        const child = space.spawn(["run", "--json", "Hello"], { env: provider.env });
        await child.stdin.close();
        const { code, stdout } = await child.output();
        assert.equal(code, 130);
        assert.match(new TextDecoder().decode(stdout), /"outcome":"aborted"/);
      });
    }
  });
}
