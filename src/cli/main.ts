import { type Command, CommanderError } from "commander";
import { ModelError } from "../model/model.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { EXIT } from "./exit_codes.ts";
import { nameOptionsAsFlags } from "./option_names.ts";
import { OutputClosed, plain, printError, remark, write } from "./output.ts";
import { overviewFor } from "./overview.ts";
import { createProgram } from "./program.ts";
import { keepLoopbackDirect } from "./proxy.ts";

/** Runs one command line and gives its exit code. */
export async function main(args: string[]): Promise<number> {
  // Only --debug shows a stack, and Deno takes long to record one for each missing file that is looked for.
  if (!args.includes("--debug")) Error.stackTraceLimit = 0;
  keepLoopbackDirect();
  nameOptionsAsFlags();
  let program: Command | undefined;
  try {
    const overview = overviewFor(args);
    if (overview) write(overview);
    else await (program = createProgram(args[0])).parseAsync(args, { from: "user" });
    return Deno.exitCode;
  } catch (error) {
    return report(error, program?.opts().debug === true);
  }
}

function report(error: unknown, debug: boolean): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  if (error instanceof OutputClosed) return EXIT.ok;
  if (error instanceof Error && error.name === "AbortError") return EXIT.interrupted;
  const expected = error instanceof InputError || error instanceof ModelError;
  printError(messageOf(error));
  if (debug) remark(plain(error instanceof Error ? error.stack ?? "" : ""));
  else if (!expected) remark("Run again with --debug to see where this happened.");
  return error instanceof InputError ? EXIT.usage : EXIT.failure;
}
