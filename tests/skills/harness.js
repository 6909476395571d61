import assert from "node:assert/strict";
import { join } from "node:path";
import { nameOptionsAsFlags } from "../../src/cli/option_names.ts";
import { textMessage, textOf } from "../../src/model/message.ts";
import { NO_USAGE } from "../../src/model/model.ts";
import { loadRegistry } from "../../src/skill/load.ts";
import { callTool } from "../../src/tools/call.ts";
import { createToolbox } from "../../src/tools/toolbox.ts";
import { PROJECT, workspace } from "../support/cli.js";

nameOptionsAsFlags();

export const bundled = loadRegistry([{ path: join(PROJECT, "skills"), source: "bundled" }]);

/** One loopback server a host. A host with no handler is an error, so nothing reaches a real service. */
function standInServices(handlers) {
  const requests = [];
  const servers = new Map(
    Object.entries(handlers).map(([host, handler]) => [
      host,
      Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
        const url = new URL(request.url);
        const { pathname: path, searchParams } = url;
        const seen = { host, path, query: Object.fromEntries(searchParams), headers: request.headers };
        requests.push(seen);
        const reply = handler(seen);
        return reply instanceof Response ? reply : Response.json(reply);
      }),
    ]),
  );
  return {
    requests,
    fetch(input, init) {
      const request = new Request(input, init);
      const { hostname, pathname, search } = new URL(request.url);
      const server = servers.get(hostname);
      if (!server) return Promise.reject(new Error(`The test has no server for ${hostname}.`));
      return fetch(new Request(`http://127.0.0.1:${server.addr.port}${pathname}${search}`, request));
    },
    close: () => Promise.all([...servers.values()].map((server) => server.shutdown())),
  };
}

function scriptedModel(reply, requests) {
  return {
    provider: "scripted",
    name: "scripted",
    profile: () => Promise.resolve({ toolCalls: "native" }),
    complete(request) {
      const prompt = request.messages.map(textOf).join("\n");
      requests.push({ prompt, schema: request.schema });
      const value = reply(prompt, request.schema);
      const content = typeof value === "string" ? value : JSON.stringify(value);
      return Promise.resolve({
        message: textMessage("assistant", content),
        finishReason: "stop",
        usage: NO_USAGE,
      });
    },
  };
}

/**
 * A bundled skill in the real toolbox and isolate, in a throwaway working folder. Use with `await using`.
 * Options: `files`, `env`, `grants`, `hosts` (host → handler of `{ path, query, headers }`, giving JSON or a
 * Response) and `model` (a function of the prompt and schema, giving text or JSON).
 */
export async function openSkill(name, { files, env = {}, grants, hosts = {}, model } = {}) {
  const space = workspace(files);
  const services = standInServices(hosts);
  const completions = [];
  const context = { signal: new AbortController().signal, model: model && scriptedModel(model, completions) };
  const toolbox = createToolbox({
    registry: () => bundled,
    workingFolder: space.folder,
    grants: { write: false, scripts: false, commands: false, trust: false, hosts: [], ...grants },
    fetch: services.fetch,
    env: { ...space.env, ...env },
  });
  for (const skill of bundled.withDependencies(bundled.get(name))) {
    assert.deepEqual(await toolbox.activate(skill, context.signal), []);
  }
  const call = (tool, args) => callTool(toolbox.find(tool), args, context);
  const expecting = (ok) => async (tool, args) => {
    const result = await call(tool, args);
    assert.equal(result.ok, ok, result.content);
    return result.content;
  };
  const text = expecting(true);
  return {
    space,
    requests: services.requests,
    completions,
    call,
    text,
    json: async (tool, args) => JSON.parse(await text(tool, args)),
    /** The message of a call that must fail. */
    error: expecting(false),
    async [Symbol.asyncDispose]() {
      await toolbox.close();
      await services.close();
      space[Symbol.dispose]();
    },
  };
}
