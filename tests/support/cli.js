import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { runInReusedProcess } from "./reused_process.js";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));

const { denoDir } = JSON.parse(new TextDecoder().decode(
  new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).outputSync().stdout,
));

/** The program and its first arguments. AGENT_BINARY points the tests at a built binary. */
export const AGENT = Deno.env.has("AGENT_BINARY") ? [Deno.env.get("AGENT_BINARY")] : [
  Deno.execPath(),
  ...["run", "-A", "--quiet", "--config", join(PROJECT, "deno.json"), join(PROJECT, "main.ts")],
];

/** Not a speed check: a program that hangs is killed, so that its test fails and the rest go on. */
const HUNG_AFTER_MS = 180_000;

/** Variables that Deno or a library reads only once, so that a process in use would miss a change to them. */
const READ_AT_START = /_PROXY$|^(DENO|NODE|SSL|LC|XDG)_|^(HOME|USERPROFILE|TZ|LANG|NO_COLOR|FORCE_COLOR)$/i;
const PIPE_SIZE = 2 ** 16;

export function skillText(name, description, body = "Follow these steps.\n", extraKeys = "") {
  return `---\nname: ${name}\ndescription: ${description}\n${extraKeys}---\n\n${body}`;
}

/** A throwaway working folder and home. `files` maps paths to text, bytes or `{ link }`. Use with `using`. */
export function workspace(files = {}) {
  const root = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-test-" }));
  const [folder, home] = [join(root, "project"), join(root, "home")];
  for (const path of [folder, home]) Deno.mkdirSync(path);
  const env = {
    PATH: Deno.env.get("PATH") ?? "",
    // Windows needs it for sockets.
    SystemRoot: Deno.env.get("SystemRoot") ?? "",
    DENO_DIR: denoDir,
    // Deno's own request for its latest version would show up at a test's proxy.
    DENO_NO_UPDATE_CHECK: "1",
    HOME: home,
    USERPROFILE: home,
    AGENT_HOME: join(home, "state"),
    // Port 0 cannot be listened on, so an Ollama that runs on this machine is never found.
    OLLAMA_HOST: "127.0.0.1:0",
  };
  const usualEnv = { ...env };
  const space = {
    root,
    folder,
    home,
    env,
    path: (name) => join(folder, name),
    read: (name) => Deno.readTextFileSync(join(folder, name)),
    write(entries) {
      for (const [name, content] of Object.entries(entries)) {
        const path = join(folder, name);
        Deno.mkdirSync(dirname(path), { recursive: true });
        if (typeof content === "string") Deno.writeTextFileSync(path, content);
        else if (content instanceof Uint8Array) Deno.writeFileSync(path, content);
        else Deno.symlinkSync(content.link, path);
      }
    },
    /** Starts the CLI with all three streams piped. */
    spawn(args, options = {}) {
      const child = new Deno.Command(AGENT[0], {
        args: [...AGENT.slice(1), ...args],
        cwd: options.cwd ?? folder,
        clearEnv: true,
        env: { ...env, ...options.env },
        stdin: "piped",
        stdout: "piped",
        stderr: "piped",
      }).spawn();
      // The `signal` option would send SIGTERM, which a blocked program never gets to handle.
      const watchdog = setTimeout(() => child.kill("SIGKILL"), HUNG_AFTER_MS);
      child.status.then(() => clearTimeout(watchdog));
      return child;
    },
    /**
     * Runs the CLI to its end. Options: `env`, `stdin`, `cwd`, and `newProcess` for a test that depends on how the
     * process starts or ends. Otherwise the command may run in a process that has run others.
     */
    async agent(args, options = {}) {
      const { cwd = folder, stdin = "", newProcess } = options;
      const command = { args, cwd, stdin, env: { ...env, ...options.env } };
      const { code, stdout, stderr } = newProcess || needsNewProcess(command, usualEnv)
        ? await outputOf(space.spawn(args, options), stdin)
        : await runInReusedProcess(command, HUNG_AFTER_MS);
      return {
        code,
        stdout,
        stderr,
        json: () => JSON.parse(stdout),
        jsonLines: () => stdout.trimEnd().split("\n").map((line) => JSON.parse(line)),
      };
    },
    [Symbol.dispose]: () => Deno.removeSync(root, { recursive: true }),
  };
  space.write(files);
  return space;
}

/** Whether the tests are running the source, and not an executable. */
export const runsSource = () => AGENT[0] === Deno.execPath();

function needsNewProcess({ env, stdin }, usualEnv) {
  if (!runsSource()) return true;
  // How bytes and long texts arrive depends on a real pipe.
  if (typeof stdin !== "string" || stdin.length > PIPE_SIZE) return true;
  // A library works out the default for AGENT_HOME only once.
  if (!env.AGENT_HOME) return true;
  return Object.keys({ ...usualEnv, ...env }).some((name) =>
    READ_AT_START.test(name) && env[name] !== usualEnv[name]
  );
}

async function outputOf(child, stdin) {
  // The program may rightly exit before it has read everything.
  const fed = new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});
  const output = await child.output();
  await fed;
  const [stdout, stderr] = [output.stdout, output.stderr].map((bytes) => new TextDecoder().decode(bytes));
  return { code: output.code, stdout, stderr };
}
