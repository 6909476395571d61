import { statOrNothing } from "../support/files.ts";
import { EXIT } from "./output.ts";

export interface Interrupt extends Disposable {
  readonly signal: AbortSignal;
  /** True when the program was told to end, rather than to drop what it is doing. */
  terminated: boolean;
}

const WINDOWS = Deno.build.os === "windows";
/** Like the signal's handler itself, this belongs to the whole process. It can only be found out at the start. */
let ignoresHangUp = false;

/**
 * Keeps SIGHUP ignored if it was at the start, as under nohup. Deno takes that signal over half a second into a run, or
 * with the first listener for any signal, so this must come before anything is awaited.
 */
export function honourNohup(): void {
  // nohup redirects stdout, so on a terminal it cannot be in use.
  if (WINDOWS || Deno.stdout.isTerminal()) return;
  // Deno cannot tell whether a signal is ignored, but a child inherits that.
  const trial = new Deno.Command("/bin/sh", { args: ["-c", "kill -HUP $$"], clearEnv: true });
  ignoresHangUp = statOrNothing("/bin/sh") !== undefined && trial.outputSync().success;
  if (ignoresHangUp) Deno.addSignalListener("SIGHUP", () => {});
}

/** Aborts on Ctrl-C, SIGTERM or a hang-up until disposed. A second one exits at once, in case stopping hangs. */
export function watchInterrupt(): Interrupt {
  const controller = new AbortController();
  const watch = { signal: controller.signal, terminated: false, [Symbol.dispose]: stopListening };
  function interrupt(): void {
    if (controller.signal.aborted) Deno.exit(EXIT.interrupted);
    controller.abort();
  }
  function terminate(): void {
    watch.terminated = true;
    interrupt();
  }
  const handlers = new Map<Deno.Signal, () => void>([["SIGINT", interrupt]]);
  handlers.set(WINDOWS ? "SIGBREAK" : "SIGTERM", terminate);
  // A closing terminal and its shell each send one, and the second must not cut the clean-up short.
  if (!WINDOWS && !ignoresHangUp) handlers.set("SIGHUP", () => watch.terminated || terminate());
  for (const [name, handler] of handlers) Deno.addSignalListener(name, handler);
  // While a prompt holds the terminal, Ctrl-C arrives as a key and is passed on as this event.
  addEventListener("interrupt", interrupt);
  function stopListening(): void {
    for (const [name, handler] of handlers) Deno.removeSignalListener(name, handler);
    removeEventListener("interrupt", interrupt);
  }
  return watch;
}
