/** Installs the tested version of each runtime, and runs a task on them, apart from the rest of the machine. */
import { Argument, Command } from "commander";
import { join, resolve } from "node:path";
import { RUNTIME_NAMES, type RuntimeName, RUNTIMES } from "../../src/runtimes/table.ts";
import { statOrNothing } from "../../src/support/files.ts";
import { execute, PROJECT, runScript } from "../project.ts";

const TASKS = {
  measure: ["run", "-A", "scripts/runtimes/conformance.ts"],
  test: ["test", "-A", "--no-check", "tests/runtimes/real.js"],
  bench: ["run", "-A", "scripts/runtimes/overhead.ts"],
};

/**
 * They see no other process or server, and can change no file outside the project. `unshare` mounts /proc,
 * because the runtimes' own sandboxes cannot start below the one that bubblewrap gives to root.
 */
const APART = [
  ...["--user", "--map-current-user", "--pid", "--fork", "--kill-child", "--mount-proc", "bwrap"],
  ...["--ro-bind", "/", "/", "--bind", "/proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"],
  ...["--tmpfs", "/run", "--unshare-net", "--unshare-ipc", "--new-session"],
];

/** The others cannot be installed, or cannot be pointed at a scripted model. */
const TESTABLE = RUNTIME_NAMES.filter((name) => RUNTIMES[name].npm && RUNTIMES[name].lab);

const command = new Command("deno task runtimes")
  .description("Needs Linux, bubblewrap, socat, ripgrep and Node 22.19 or later.")
  .addArgument(new Argument("<task>").choices(Object.keys(TASKS)))
  .addArgument(new Argument("[runtimes...]", "default: all").choices(TESTABLE))
  .option("--folder <dir>", "where they are installed", join(PROJECT, ".cache", "runtimes"))
  .option("--latest", "install the newest version, to measure it")
  .option("--capture", "with test: rewrite the event streams in tests/fixtures/runtimes")
  .option("--filter <text>", "with test: only the tests with this in their name")
  .parse(Deno.args, { from: "user" });
const [task, ...named] = command.args as [keyof typeof TASKS, ...RuntimeName[]];
const { folder, latest, capture, filter } = command.opts<
  { folder: string; latest?: boolean; capture?: boolean; filter?: string }
>();

await runScript(async () => {
  const names = named.length > 0 ? named : TESTABLE;
  for (const name of names) {
    const { npm, version } = RUNTIMES[name];
    const wanted = `${npm}@${latest ? "latest" : version ?? "latest"}`;
    const manifest = join(folder, name, "node_modules", npm!, "package.json");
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
  const { denoDir } = JSON.parse(await execute(Deno.execPath(), ["info", "--json"]));
  const { code } = await new Deno.Command("unshare", {
    args: [
      ...APART,
      ...[PROJECT, denoDir].flatMap((path) => ["--bind", path, path]),
      ...["--ro-bind", resolve(folder), resolve(folder), Deno.execPath(), ...TASKS[task]],
      ...filter ? ["--filter", filter] : [],
    ],
    cwd: PROJECT,
    env: {
      AGENT_RUNTIMES: resolve(folder),
      AGENT_RUNTIME_NAMES: names.join(),
      AGENT_CAPTURE: capture ? "1" : "",
    },
  }).spawn().status;
  Deno.exitCode = code;
});
