/** The worker that runs one skill's tools.ts. The agent treats everything that comes from here as untrusted. */
import type { Position, TextPiece } from "../../support/encoding.ts";
import { messageOf } from "../../support/errors.ts";
import type { SkillTool, SkillToolContext } from "../../tools/skill_tool_api.ts";
import { compileModule, installClock, lockDown } from "./lockdown.ts";
import type { Modules } from "./modules.ts";
import { connectToAgent, IN_WORKER, type Rpc } from "./rpc.ts";

export interface SkillVariables {
  granted: Record<string, string>;
  /** The variables that the skill declares and that are set, but that the user has not approved. */
  withheld?: { names: string[]; reason: string };
}

export interface ToolCall extends SkillVariables {
  name: string;
  args: unknown;
  skillFolder: string;
  /** The time that the tool's clock starts at. By default, the real time. */
  now?: number;
}

/** A reply to `ctx.fetch`, as JSON can carry it. */
export interface WireReply {
  url: string;
  status: number;
  statusText: string;
  headers: [string, string][];
  base64: string;
}

const LIBRARIES = new Map<string, () => Promise<object>>([
  ["papaparse", async () => {
    const { default: papa } = await import("papaparse");
    return { ...papa, default: papa };
  }],
  ["mathjs/number", () => import("mathjs/number")],
  ["minisearch", () => import("minisearch")],
  ["stemmer", () => import("stemmer")],
]);
const OUTSIDE_WORLD = /^(Deno|process|fetch|WebSocket|XMLHttpRequest|Worker|Buffer|eval) is not defined/;

export const entry: string = import.meta.url;
if (IN_WORKER) serve();

function serve(): void {
  let tools: SkillTool<unknown>[] = [];
  const setClock = installClock();
  const agent: Rpc = connectToAgent(async (method, args) => {
    if (method === "run") {
      const [call, id] = args as [ToolCall, number];
      setClock(call.now);
      const tool = tools.find(({ name }) => name === call.name)!;
      const result = await Promise.try(() => tool.run(call.args, contextOf(agent, call, id))).catch(explain);
      // JSON would turn these into null, or fail.
      const needsText = typeof result === "bigint" || (typeof result === "number" && !isFinite(result));
      return needsText ? `${result}` : result;
    }
    tools = await load(agent, args[0] as Modules);
    return tools.map((tool) => ({ ...tool, run: typeof tool?.run === "function" || undefined }));
  });
}

/** Evaluates the skill's modules as CommonJS, each after those that it imports, and gives the default export. */
async function load(agent: Rpc, modules: Modules): Promise<SkillTool<unknown>[]> {
  const libraries = new Map<string, object>();
  for (const [name, open] of LIBRARIES) {
    const wanted = Object.values(modules).some(({ imports }) => name in imports);
    if (wanted) libraries.set(name, { ...await open(), __esModule: true });
  }
  const bodies = new Map(Object.entries(modules).map(([path, { code }]) => [path, compileModule(code)]));
  const { inspect } = Deno;
  lockDown((...values) => {
    agent.call("log", values.map((value) => typeof value === "string" ? value : inspect(value)).join(" "));
  });

  const started = new Map<string, { exports: { default?: unknown } }>();
  async function evaluate(path: string): Promise<void> {
    if (!bodies.has(path) || started.has(path)) return;
    const { imports } = modules[path]!;
    const module = { exports: {} };
    started.set(path, module);
    for (const dependency of Object.values(imports)) await evaluate(dependency);
    const require = (name: string): unknown =>
      libraries.get(name) ?? started.get(imports[name] ?? "")?.exports ?? refuseImport(name);
    await bodies.get(path)!(require, module, module.exports);
  }

  const first = Object.keys(modules)[0]!;
  await evaluate(first).catch(explain);
  const exported = started.get(first)!.exports.default;
  if (Array.isArray(exported)) return exported;
  throw new Error("Its default export must be a list of tools: export default [{ … }].");
}

function refuseImport(specifier: string): never {
  const libraries = [...LIBRARIES.keys()].join(", ");
  const allowed = `A tool may import existing files of its own skill, and ${libraries}.`;
  throw new Error(`Cannot import "${specifier}". ${allowed} Use ctx for files and the network.`);
}

function explain(error: unknown): never {
  const message = messageOf(error) || "The tool failed and gave no reason.";
  const advice = OUTSIDE_WORLD.test(message) ? " in the isolate. Use ctx to reach outside." : "";
  throw new Error(message + advice);
}

/** `ctx` as a tool sees it. Every method is a request to the agent, which applies the policy of the call `id`. */
function contextOf(agent: Rpc, { granted, withheld, skillFolder }: ToolCall, id: number): SkillToolContext {
  const request = <T>(method: string, args: object): Promise<T> => agent.call(method, id, args);
  const env = { ...granted };
  function refuse(): never {
    throw new Error(withheld?.reason);
  }
  for (const name of withheld?.names ?? []) Object.defineProperty(env, name, { get: refuse });
  return {
    env,
    skillFolder,
    async fetch(url, { method = "GET", headers: given, body } = {}) {
      const headers = Object.fromEntries(new Headers(given));
      const sent = { url: `${url}`, method, headers, body: body ?? undefined };
      const reply = await request<WireReply>("fetch", sent);
      const response = new Response(reply.base64 === "" ? null : Uint8Array.fromBase64(reply.base64), reply);
      return Object.defineProperty(response, "url", { value: reply.url });
    },
    readFile: (path) => request("readFile", { path }),
    async *readChunks(path, options) {
      let from: Position | undefined = { offset: 0 };
      while (from) {
        const piece: TextPiece = await request("readChunks", { ...options, path, ...from });
        if (piece.text !== "") yield piece.text;
        from = piece.next;
      }
    },
    readSheet: (path, options) => request("readSheet", { ...options, path }),
    listFiles: (folder) => request("listFiles", { folder }),
    writeFile: (path, content, options) => request("writeFile", { ...options, path, content }),
    querySqlite: (path, sql, options) => request("querySqlite", { ...options, path, sql }),
    complete: <T>(prompt: string, schema?: object) => request<T>("complete", { prompt, schema }),
    call: (tool, args = {}) => request("call", { tool, args }),
  };
}
