import { main } from "./src/cli/main.ts";

// The program starts itself for the sandbox and for scripts. Those processes end in their own time.
if (Deno.args[0]?.startsWith("__")) await (await import("./src/tools/internal.ts")).runInternal(Deno.args);
else Deno.exit(await main(Deno.args));
