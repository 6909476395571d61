import { InputError } from "../support/errors.ts";

/** Whether these are arguments that the program starts itself with. Anything else was typed by a user. */
export function isInternal([role, script]: string[]): boolean {
  return role === "__script" ? script !== undefined : role === "__sandbox" || role === "__sqlite";
}

/**
 * The program starts itself, with a hidden first argument, to run code apart from the agent.
 * The process ends by itself: exiting when this returns would cut a script short.
 */
export async function runInternal([role, ...args]: string[]): Promise<number> {
  if (role === "__script") await (await import("./process/script_host.ts")).hostScript(args);
  else if (role === "__sandbox" || role === "__sqlite") {
    await (await import("./sandbox/host.ts")).hostWorker(role);
  } else throw new InputError(`Unknown command "${role}".`);
  return Deno.exitCode;
}

if (import.meta.main) runInternal(Deno.args);
