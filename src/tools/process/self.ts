import { fileURLToPath } from "node:url";
import envPaths from "env-paths";

/** What Deno needs to find its cache of packages. A compiled program carries them. */
const CACHE_VARIABLES = [
  "DENO_DIR",
  "HOME",
  "XDG_CACHE_HOME",
  "LOCALAPPDATA",
  "USERPROFILE",
  "NPM_CONFIG_REGISTRY",
];

export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
  /** What a sandbox must let it read: folders, but for their key files, and this program's own files. */
  reads?: string[];
  runtime?: string[];
  /** It may read the working folder's key files: a dataset's check must see all that the agent wrote. */
  seesKeys?: boolean;
}

/** How to start this program again in one of the roles of internal.ts. */
export function launchSelf(...args: string[]): Launch {
  const command = Deno.execPath();
  if (Deno.build.standalone) {
    // Without this, a host program that ignores the role would start itself without end.
    if (Deno.args[0]?.startsWith("__")) {
      throw new Error('Pass arguments that start with "__" to runInternal.');
    }
    return { command, args, env: inherit(["SystemRoot"]), runtime: [command] };
  }
  const beside = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
  const run = ["run", "-A", "--quiet", "--config", beside("../../../deno.json"), beside("../internal.ts")];
  const cache = Deno.env.get("DENO_DIR") ?? envPaths("deno", { suffix: "" }).cache;
  const runtime = [
    command,
    cache,
    ...["src", "deno.json", "deno.lock"].map((name) => beside(`../../../${name}`)),
  ];
  const env = {
    ...inherit(["SystemRoot", ...CACHE_VARIABLES]),
    ...Deno.build.os !== "windows" && { DENO_DIR: cache },
  };
  return { command, args: [...run, ...args], env, runtime };
}

function inherit(names: string[]): Record<string, string> {
  return Object.fromEntries(
    names.filter((name) => Deno.env.has(name)).map((name) => [name, Deno.env.get(name)!]),
  );
}
