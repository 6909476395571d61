import { Command, Option } from "commander";
import { join, resolve } from "node:path";
import { buildBinary } from "./build/binary.ts";
import { currentCompiler, offlineCompiler, TARGETS } from "./build/compiler.ts";
import { PROJECT, runScript } from "./project.ts";

const { offline, target, output } = new Command("deno task build")
  .description("Build one executable, with the bundled skills and datasets inside.")
  .option("--offline", "take the runtime from npm, where Deno's own host is out of reach (for testing only)")
  .addOption(new Option("--target <triple>", "build for this platform").choices(TARGETS).conflicts("offline"))
  .option("--output <file>", "where to put it (default: dist/agent, or dist/agent-TRIPLE)")
  .parse(Deno.args, { from: "user" })
  .opts<{ offline?: boolean; target?: string; output?: string }>();

const suffix = (target ?? Deno.build.target).includes("windows") ? ".exe" : "";
const destination = resolve(output ?? join(PROJECT, "dist", `agent${target ? `-${target}` : ""}${suffix}`));

await runScript(async () => {
  await buildBinary(offline ? await offlineCompiler() : currentCompiler(target), destination);
  console.log(`Built ${destination}`);
  if (offline) {
    console.log("Its runtime is a third party's copy: use it for testing only, never as a release.");
  }
});
