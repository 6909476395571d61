import assert from "node:assert/strict";
import { nameOptionsAsFlags } from "../../src/cli/option_names.ts";
import { loadRegistry } from "../../src/skill/load.ts";
import { callTool } from "../../src/tools/call.ts";
import { createToolbox } from "../../src/tools/toolbox.ts";
import { skillText, workspace } from "./cli.js";

nameOptionsAsFlags();

/** The files of a skill under skills/. `tools` maps names to the source of their `run`. */
export function skillFiles(name, { tools, keys = "", body, prelude = "" } = {}) {
  const list = Object.entries(tools ?? {})
    .map(([tool, run]) => `{ name: "${tool}", description: "A test tool.", run: ${run} }`);
  return {
    [`skills/${name}/SKILL.md`]: skillText(name, "A test skill.", body, keys),
    ...tools && { [`skills/${name}/tools.ts`]: `${prelude}\nexport default [${list.join(",\n")}];\n` },
  };
}

/** A toolbox over a throwaway folder. `answers` stand in for a terminal. Use with `await using`. */
export function toolboxIn(files = {}, { grants, answers, source = "project", env, model, ...options } = {}) {
  const space = workspace(files);
  const [asked, notices] = [[], []];
  const registry = () => loadRegistry([{ path: space.path("skills"), source }]);
  const settings = {
    registry,
    workingFolder: space.folder,
    grants: { write: false, scripts: false, commands: false, trust: false, hosts: [], ...grants },
    env: { ...space.env, ...env },
    trustFile: `${space.home}/trust.json`,
    onNotice: (message) => notices.push(message),
    ask: answers && ((request) => Promise.resolve(answers[asked.push(request) - 1] ?? "no")),
    ...options,
  };
  const { signal } = new AbortController();
  const kit = {
    space,
    asked,
    notices,
    toolbox: createToolbox(settings),
    load: (name) => kit.toolbox.activate(registry().get(name), signal),
    offered: (options) => kit.toolbox.offered(options).map(({ name }) => name),
    call: (name, args = {}, context = {}) =>
      callTool(kit.toolbox.find(name), args, { signal, model, ...context }),
    /** Calls a tool that must succeed, and gives its result. */
    async result(name, args, context) {
      const { ok, content } = await kit.call(name, args, context);
      assert.ok(ok, content);
      return content;
    },
    /** Calls a tool that must fail, and gives its message. */
    async failure(name, args, context) {
      const { ok, content } = await kit.call(name, args, context);
      assert.ok(!ok, `${name} ${JSON.stringify(args)} succeeded: ${content}`);
      return content;
    },
    /** Starts another conversation in the same folders. */
    async restart(changes) {
      await kit.toolbox.close();
      kit.toolbox = createToolbox({ ...settings, ...changes });
    },
    async [Symbol.asyncDispose]() {
      await kit.toolbox.close();
      space[Symbol.dispose]();
    },
  };
  return kit;
}

/** A loopback server that keeps the requests it got. Use with `await using`. */
export function serve(handler) {
  const requests = [];
  const stop = new AbortController();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { method, headers } = request;
    requests.push({
      path: new URL(request.url).pathname,
      method,
      headers: new Headers(headers),
      body: await request.text(),
    });
    return handler(requests.at(-1), requests.length, stop.signal);
  });
  const host = `127.0.0.1:${server.addr.port}`;
  return {
    host,
    url: `http://${host}`,
    requests,
    unref: () => server.unref(),
    [Symbol.asyncDispose]() {
      stop.abort();
      return server.shutdown();
    },
  };
}

let proxy;

/**
 * Stands for every server off this machine, until the next call. Its address stays the same for a test file, because
 * each new proxy needs a new process for the CLI.
 */
export function mockProxy(handler) {
  proxy ??= serve((request) => proxy.handler(request));
  proxy.unref();
  proxy.handler = handler;
  proxy.requests.length = 0;
  return { requests: proxy.requests, env: { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url } };
}

export async function until(condition) {
  for (
    const deadline = Date.now() + 30_000;
    !condition();
    await new Promise((done) => setTimeout(done, 20))
  ) {
    assert.ok(Date.now() < deadline, `Never happened: ${condition}`);
  }
}

/** A zombie has ended; it only waits to be collected. */
export function isRunning(pid) {
  const { stdout } = new Deno.Command("ps", { args: ["-o", "stat=", "-p", `${pid}`] }).outputSync();
  return /^\s*[^Z\s]/.test(new TextDecoder().decode(stdout));
}
