import { fileURLToPath } from "node:url";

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
}

/** How to start this program again in one of the roles of internal.ts. */
export function launchSelf(...args: string[]): Launch {
  const command = Deno.execPath();
  if (Deno.build.standalone) {
    // Without this, a host program that ignores the role would start itself without end.
    if (Deno.args[0]?.startsWith("__")) {
      throw new Error('Pass arguments that start with "__" to runInternal.');
    }
    return { command, args, env: inherit(["SystemRoot"]) };
  }
  const beside = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
  const run = ["run", "-A", "--quiet", "--config", beside("../../../deno.json"), beside("../internal.ts")];
  return { command, args: [...run, ...args], env: inherit(["SystemRoot", ...CACHE_VARIABLES]) };
}

function inherit(names: string[]): Record<string, string> {
  return Object.fromEntries(
    names.filter((name) => Deno.env.has(name)).map((name) => [name, Deno.env.get(name)!]),
  );
}
