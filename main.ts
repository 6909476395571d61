import { main } from "./src/cli/main.ts";

// The program starts itself to run skills' tools and scripts. Those processes end in their own time.
const internal = Deno.args[0]?.startsWith("__") ? await import("./src/process/self.ts") : undefined;
if (internal?.isInternal(Deno.args)) await internal.runInternal(Deno.args);
else Deno.exit(await main(Deno.args));
