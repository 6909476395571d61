import { statOrNothing } from "../support/files.ts";
import { EXIT, forgetTransient } from "./output.ts";

export interface Interrupt extends Disposable {
  readonly signal: AbortSignal;
  /** True after SIGTERM or SIGHUP, which end the program. Ctrl-C only cancels the current work. */
  terminated: boolean;
}

const WINDOWS = Deno.build.os === "windows";
/** This is global because signal handling is, and it can only be detected at start-up. */
let ignoresHangUp = false;

/**
 * Keeps ignoring SIGHUP under nohup. Deno installs its own handler after half a second, or when any signal listener
 * is added, so this must be called before the first `await`.
 */
export function honourNohup(): void {
  // nohup redirects stdout, so on a terminal it cannot be in use.
  if (WINDOWS || Deno.stdout.isTerminal()) return;
  // Deno cannot tell whether a signal is ignored, but a child inherits that.
  const probe = new Deno.Command("/bin/sh", { args: ["-c", "kill -HUP $$"], clearEnv: true });
  ignoresHangUp = statOrNothing("/bin/sh") !== undefined && probe.outputSync().success;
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
  // A closing terminal and its shell each send SIGHUP, and the second must not interrupt the clean-up.
  if (!WINDOWS && !ignoresHangUp) handlers.set("SIGHUP", () => watch.terminated || terminate());
  if (!WINDOWS) handlers.set("SIGCONT", () => forgetTransient());
  for (const [name, handler] of handlers) Deno.addSignalListener(name, handler);
  // While a prompt holds the terminal, Ctrl-C arrives as a key and is passed on as this event.
  addEventListener("interrupt", interrupt);
  function stopListening(): void {
    for (const [name, handler] of handlers) Deno.removeSignalListener(name, handler);
    removeEventListener("interrupt", interrupt);
  }
  return watch;
}
