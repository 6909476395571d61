import { type Command, CommanderError } from "commander";
import { ModelError } from "../model/model.ts";
import { Archives } from "../skill/archive.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { EXIT, exitCodeOfError } from "./exit_codes.ts";
import { honourNohup } from "./interrupt.ts";
import { OutputClosed, printError, remark, showStackIfDebugging } from "./output.ts";
import { createProgram } from "./program.ts";
import { nameOptionsAsFlags } from "./setup.ts";

/** Runs one command line and gives its exit code. */
export async function main(args: string[]): Promise<number> {
  // Only --debug shows a stack, and Deno takes long to record one for each missing file that is looked for.
  if (!args.includes("--debug")) Error.stackTraceLimit = 0;
  keepLoopbackDirect();
  nameOptionsAsFlags();
  const archives = new Archives();
  const program = createProgram()
    .hook("preAction", honourNohup)
    .hook("preAction", (_, command) => unpackNamedArchives(command, archives));
  try {
    await program.parseAsync(args, { from: "user" });
    return Deno.exitCode;
  } catch (error) {
    return reportError(error, archives, program.opts().debug === true);
  }
}

/** Reading an archive takes a heavy library, and those who ask for skills' folders cannot wait for one. */
async function unpackNamedArchives(command: Command, archives: Archives): Promise<void> {
  command.setOptionValue("archives", archives);
  // `validate()` unpacks its own.
  if (command.name() === "validate" || !command.options.some(({ long }) => long === "--skills-dir")) return;
  const { loadSettings } = await import("./settings.ts");
  // The command loads its settings again, and warns of what is wrong with them.
  const { skillsDirs } = loadSettings(command.opts(), {});
  await archives.unpack(skillsDirs);
}

function reportError(error: unknown, archives: Archives, debug: boolean): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  if (error instanceof OutputClosed) return EXIT.ok;
  if (error instanceof Error && error.name === "AbortError") return EXIT.interrupted;
  const expected = error instanceof InputError || error instanceof ModelError;
  printError(archives.asArchived(messageOf(error)));
  showStackIfDebugging(error);
  if (!debug && !expected) remark("Run again with --debug to see where this happened.");
  return exitCodeOfError(error);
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
function keepLoopbackDirect(): void {
  const exempt = proxySetting("NO_PROXY");
  if (!PROXY_VARIABLES.some(proxySetting) || exempt?.endsWith(LOOPBACK)) return;
  if (exempt !== "*") return Deno.env.set("NO_PROXY", exempt ? `${exempt},${LOOPBACK}` : LOOPBACK);
  // In Deno "*" does not cover IP addresses, and in curl it works only by itself. Unsetting the proxy suits both.
  for (const name of PROXY_VARIABLES.flatMap((name) => [name, name.toLowerCase()])) Deno.env.delete(name);
}
