/** Installs the tested version of each runtime, and runs a task on them where only loopback can be reached. */
import { Argument, Command } from "commander";
import { join, resolve } from "node:path";
import { RUNTIME_NAMES, type RuntimeName } from "../../src/runtimes/names.ts";
import { TABLE } from "../../src/runtimes/table.ts";
import { statOrNothing } from "../../src/support/files.ts";
import { execute, PROJECT, runScript } from "../project.ts";

const TASKS = {
  measure: ["run", "-A", "scripts/runtimes/conformance.ts"],
  test: ["test", "-A", "--no-check", "tests/runtimes/real.js"],
  bench: ["run", "-A", "scripts/runtimes/overhead.ts"],
};

const command = new Command("deno task runtimes")
  .description("Needs Linux, bubblewrap, socat, ripgrep and Node 22.19 or later.")
  .addArgument(new Argument("<task>").choices(Object.keys(TASKS)))
  .addArgument(new Argument("[runtimes...]", "default: all").choices(RUNTIME_NAMES))
  .option("--folder <dir>", "where they are installed", join(PROJECT, ".cache", "runtimes"))
  .option("--latest", "install the newest version, to measure it")
  .option("--capture", "with test: rewrite the event streams in tests/fixtures/runtimes")
  .parse(Deno.args, { from: "user" });
const [task, ...named] = command.args as [keyof typeof TASKS, ...RuntimeName[]];
const { folder, latest, capture } = command.opts<{ folder: string; latest?: boolean; capture?: boolean }>();

await runScript(async () => {
  const names = named.length > 0 ? named : RUNTIME_NAMES;
  for (const name of names) {
    const { npm, version } = TABLE[name];
    const wanted = `${npm}@${latest ? "latest" : version}`;
    const manifest = join(folder, name, "node_modules", npm, "package.json");
    if (
      !latest && statOrNothing(manifest) && JSON.parse(Deno.readTextFileSync(manifest)).version === version
    ) continue;
    await execute("npm", [
      "install",
      "--prefix",
      join(folder, name),
      "--no-audit",
      "--no-fund",
      "-E",
      wanted,
    ]);
  }
  const { code } = await new Deno.Command("bwrap", {
    args: ["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", Deno.execPath(), ...TASKS[task]],
    cwd: PROJECT,
    env: {
      AGENT_RUNTIMES: resolve(folder),
      AGENT_RUNTIME_NAMES: names.join(),
      AGENT_CAPTURE: capture ? "1" : "",
    },
  }).spawn().status;
  Deno.exitCode = code;
});
