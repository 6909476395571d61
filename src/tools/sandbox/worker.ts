import { messageOf } from "../../support/errors.ts";
import type { SkillTool } from "../skill_tool_api.ts";
import { compileModule, lockDown } from "./lockdown.ts";
import type { Modules } from "./modules.ts";
import { connectToAgent, IN_WORKER, type Rpc } from "./rpc.ts";
import { type CallSetting, createContext } from "./worker_context.ts";

/** Runs one skill's tools.ts. The agent treats everything that comes from here as untrusted. */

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

const { inspect } = Deno;
let agent: Rpc;
let tools: SkillTool<unknown>[] = [];

export const entry: string = import.meta.url;
if (IN_WORKER) {
  agent = connectToAgent((method, args) =>
    method === "load" ? load(args[0] as Modules) : run(...args as Parameters<typeof run>)
  );
}

async function load(modules: Modules): Promise<unknown> {
  const libraries = new Map<string, object>();
  for (const [name, open] of LIBRARIES) {
    const wanted = Object.values(modules).some(({ imports }) => name in imports);
    if (wanted) libraries.set(name, { ...await open(), __esModule: true });
  }
  const units = new Map(
    Object.entries(modules).map(([path, { code, imports }]) => [
      path,
      {
        body: compileModule(code),
        imports,
        started: false,
        module: { exports: {} as { default?: unknown } },
      },
    ]),
  );
  lockDown((...values) => {
    agent.call("log", values.map((value) => typeof value === "string" ? value : inspect(value)).join(" "));
  });

  async function evaluate(path: string): Promise<void> {
    const unit = units.get(path);
    if (!unit || unit.started) return;
    unit.started = true;
    for (const dependency of Object.values(unit.imports)) await evaluate(dependency);
    const require = (specifier: string): unknown =>
      libraries.get(specifier) ?? units.get(unit.imports[specifier] ?? "")?.module.exports ??
        refuseImport(specifier);
    await unit.body(require, unit.module, unit.module.exports);
  }

  const first = Object.keys(modules)[0]!;
  await evaluate(first).catch(explain);
  const exported = units.get(first)!.module.exports.default;
  if (!Array.isArray(exported)) {
    throw new Error("Its default export must be a list of tools: export default [{ … }].");
  }
  tools = exported;
  return tools.map((tool) => ({ ...tool, run: typeof tool?.run === "function" || undefined }));
}

async function run(name: string, args: unknown, setting: CallSetting): Promise<unknown> {
  try {
    const result = await tools.find((tool) => tool.name === name)!.run(args, createContext(agent, setting));
    // JSON would turn these into null, or fail.
    return typeof result === "bigint" || (typeof result === "number" && !isFinite(result))
      ? `${result}`
      : result;
  } catch (error) {
    explain(error);
  }
}

function refuseImport(specifier: string): never {
  throw new Error(
    `Cannot import "${specifier}". A tool may import existing files of its own skill, and ` +
      `${[...LIBRARIES.keys()].join(", ")}. Use ctx for files and the network.`,
  );
}

function explain(error: unknown): never {
  const message = messageOf(error) || "The tool failed and gave no reason.";
  throw new Error(
    OUTSIDE_WORLD.test(message) ? `${message} in the sandbox. Use ctx to reach outside.` : message,
  );
}
