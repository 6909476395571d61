// `npm install -g` of the tarball and of a git URL, into a scratch prefix. Needs npm, git and script; .ci/run runs this.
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

const UPSTREAM = (await execute("npm", ["config", "get", "registry"])).trim().replace(/\/$/, "");
const NOT_FOR_USERS =
  /@modelcontextprotocol\/(server-|sdk)|fast-check|pure-rand|jest|fflate|cli-table3|@huggingface\/|@types\//;
// deno-lint-ignore no-control-regex
const PROGRESS = /^(\r(Downloading libraries, once: \d+)?\x1b\[K)+\r\x1b\[K/;

/** Passes requests on to this machine's registry, and lists them. `intercept` may answer in its place. */
function watchedRegistry() {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const path = new URL(request.url).pathname;
    registry.paths.push(decodeURIComponent(path));
    const intercepted = registry.intercept?.(path);
    if (intercepted) return intercepted;
    const response = await fetch(UPSTREAM + path, { headers: { accept: request.headers.get("accept") } });
    return new Response(await response.bytes(), { status: response.status });
  });
  const registry = {
    url: `http://127.0.0.1:${server.addr.port}/`,
    paths: [],
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
  return registry;
}

/** Starts a line of bash on a pseudo-terminal. `shown` gives all that the terminal received. */
function onTerminal(space, line, env) {
  const child = new Deno.Command("script", {
    args: ["--quiet", "--return", "--command", `PATH='${space.env.PATH}'; ${line}`, "/dev/null"],
    cwd: space.folder,
    clearEnv: true,
    env: { ...space.env, ...env, PATH: Deno.env.get("PATH"), SHELL: "/bin/bash" },
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  const keys = child.stdin.getWriter();
  return {
    type: (text) => keys.write(new TextEncoder().encode(text)),
    shown: child.output().then(({ stdout }) => new TextDecoder().decode(stdout)).finally(() => keys.close()),
  };
}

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
    await using registry = watchedRegistry();
    Object.assign(space.env, { DENO_DIR: join(space.root, "deno"), NPM_CONFIG_REGISTRY: registry.url });

    await step("gives one error when a download is interrupted", async () => {
      registry.intercept = () => {
        registry.intercept = undefined;
        child.kill("SIGINT");
      };
      const child = space.spawn(["--version"]);
      await child.stdin.close();
      const { code, stdout, stderr } = await child.output();
      assert.deepEqual([code, stdout.length], [130, 0]);
      assert.match(new TextDecoder().decode(stderr), /^error: The download .* was interrupted\..*\n$/);
    });

    // This library is imported on demand, so --version itself could do without it.
    await step("gives one error when a download fails", async () => {
      registry.intercept = (path) => /unpdf.*tgz/.test(path) && new Response(null, { status: 404 });
      const { code, stdout, stderr } = await space.agent(["--version"]);
      registry.intercept = undefined;
      assert.deepEqual([code, stdout], [3, ""]);
      assert.match(stderr, /^error: Could not download .*unpdf.*\n$/);
    });

    await step("recovers, in silence where there is no terminal", async () => {
      const { stdout, stderr } = await succeed(space, ["--version"]);
      assert.deepEqual([stdout, stderr], [`${manifest.version}\n`, ""]);
    });

    await step("shows one line of progress on a terminal, and erases it", async () => {
      Deno.removeSync(space.env.DENO_DIR, { recursive: true });
      const shown = await onTerminal(space, "agent --version").shown;
      assert.match(shown, PROGRESS);
      assert.equal(shown.replace(PROGRESS, ""), `${manifest.version}\r\n`);
    });

    await step("has fetched nothing that only tests or type checks use", () => {
      const paths = registry.paths.splice(0);
      assert.ok(paths.some((path) => /commander.*tgz/.test(path)));
      assert.deepEqual(paths.filter((path) => NOT_FOR_USERS.test(path)), []);
    });

    await step("shows nothing at a later start", async () => {
      assert.equal(await onTerminal(space, "agent --version").shown, `${manifest.version}\r\n`);
    });

    await step("runs on its bundled data", () => checkBundledData(space));

    await step("stops at Ctrl-Z, and goes on after fg", async () => {
      await using provider = scriptedProvider(async () => {
        await terminal.type("\x1a");
        return { text: "Hello again.", delayMs: 2000 };
      });
      const terminal = onTerminal(
        space,
        'set -m; agent run Hello; echo "stopped $?"; fg; echo "ended $?"',
        provider.env,
      );
      assert.match(await terminal.shown, /stopped 148.*Hello again\..*ended 0/s);
    });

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

    await step(
      "has fetched nothing since, and nor have its children",
      () => assert.deepEqual(registry.paths, []),
    );
  });
}
