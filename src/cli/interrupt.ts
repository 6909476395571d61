import { EXIT } from "./exit_codes.ts";

export interface Interrupt extends Disposable {
  readonly signal: AbortSignal;
  /** True when the program was told to end, rather than to drop what it is doing. */
  readonly terminated: boolean;
}

/** Aborts on Ctrl-C or SIGTERM until disposed. A second one exits at once, in case stopping hangs. */
export function watchInterrupt(): Interrupt {
  const controller = new AbortController();
  let terminated = false;
  const interrupt = (): void => {
    if (controller.signal.aborted) Deno.exit(EXIT.interrupted);
    controller.abort();
  };
  const terminate = (): void => {
    terminated = true;
    interrupt();
  };
  const handlers: [Deno.Signal, () => void][] = [
    ["SIGINT", interrupt],
    [Deno.build.os === "windows" ? "SIGBREAK" : "SIGTERM", terminate],
  ];
  for (const [name, handler] of handlers) Deno.addSignalListener(name, handler);
  // While a prompt holds the terminal, Ctrl-C arrives as a key and is passed on as this event.
  addEventListener("interrupt", interrupt);
  return {
    signal: controller.signal,
    get terminated(): boolean {
      return terminated;
    },
    [Symbol.dispose](): void {
      for (const [name, handler] of handlers) Deno.removeSignalListener(name, handler);
      removeEventListener("interrupt", interrupt);
    },
  };
}
