import { main } from "./src/cli/main.ts";

// The program starts itself for the sandbox and for scripts. Those processes end in their own time.
const internal = Deno.args[0]?.startsWith("__") ? await import("./src/tools/internal.ts") : undefined;
if (internal?.isInternal(Deno.args)) await internal.runInternal(Deno.args);
else Deno.exit(await main(Deno.args));
