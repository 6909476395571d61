import { CommanderError } from "commander";
import { ModelError } from "../model/model.ts";
import { Archives } from "../skill/archive.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { trustSystemAuthorities } from "../support/network.ts";
import { honourNohup } from "./interrupt.ts";
import { nameOptionsAsFlags } from "./option_names.ts";
import { EXIT, exitCodeOfError, OutputClosed, printError, remark, showStackIfDebugging } from "./output.ts";
import { createProgram } from "./program.ts";

export async function main(args: string[]): Promise<number> {
  // Stack traces are slow to capture for every missing-file error, and only --debug shows them.
  if (!args.includes("--debug")) Error.stackTraceLimit = 0;
  bypassProxyForLoopback();
  trustSystemAuthorities(Deno.env);
  nameOptionsAsFlags();
  const archives = new Archives();
  const program = createProgram()
    .hook("preAction", honourNohup)
    .hook("preAction", (_, command) => void command.setOptionValue("archives", archives));
  try {
    await program.parseAsync(args, { from: "user" });
    return Deno.exitCode;
  } catch (error) {
    // Commander has printed its own message.
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    if (error instanceof OutputClosed) return EXIT.ok;
    if (error instanceof Error && error.name === "AbortError") return EXIT.interrupted;
    printError(archives.asArchived(messageOf(error)));
    showStackIfDebugging(error);
    const isExpected = error instanceof InputError || error instanceof ModelError;
    if (!program.opts().debug && !isExpected) remark("Run again with --debug to see where this happened.");
    return exitCodeOfError(error);
  }
}

const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];
/** Scripts inherit this list. It names 127.0.0.1 too, because not every program understands a range. */
const LOOPBACK = "localhost,127.0.0.1,127.0.0.0/8,::1,0.0.0.0";

function proxySetting(name: string): string | undefined {
  return Deno.env.get(name) || Deno.env.get(name.toLowerCase());
}

/**
 * A proxy cannot reach this machine's loopback, and should not see what is sent there. Deno has no option
 * for that: it reads NO_PROXY, once, at the first request.
 */
function bypassProxyForLoopback(): void {
  const exempt = proxySetting("NO_PROXY");
  if (!PROXY_VARIABLES.some(proxySetting) || exempt?.endsWith(LOOPBACK)) return;
  if (exempt !== "*") return Deno.env.set("NO_PROXY", exempt ? `${exempt},${LOOPBACK}` : LOOPBACK);
  // In Deno "*" does not cover IP addresses, and in curl it works only by itself. Unsetting the proxy suits both.
  for (const name of PROXY_VARIABLES.flatMap((name) => [name, name.toLowerCase()])) Deno.env.delete(name);
}
