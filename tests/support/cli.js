import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { DENO_RUN, runInReusedProcess } from "./reused_process.js";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));

// Test files share one environment, so only the first does this.
if (!Deno.env.has("TESTS_DENO_DIR")) {
  const deno = (...args) => new Deno.Command(Deno.execPath(), { args, cwd: PROJECT }).outputSync();
  // A command under test must not download libraries: it lacks the machine's settings, and may have a mock proxy.
  deno("install", "--entrypoint", "main.ts");
  const { stdout } = deno("info", "--json");
  Deno.env.set("TESTS_DENO_DIR", JSON.parse(new TextDecoder().decode(stdout)).denoDir);
}

/** The program and its first arguments. AGENT_BINARY points the tests at a built binary. */
export const AGENT = Deno.env.has("AGENT_BINARY")
  ? [Deno.env.get("AGENT_BINARY")]
  : [...DENO_RUN, join(PROJECT, "main.ts")];

/** Not a speed check: a program that hangs is killed, so that its test fails and the rest go on. */
const HUNG_AFTER_MS = 180_000;

/** Text that a pipe delivers in one piece. */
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
    DENO_DIR: Deno.env.get("TESTS_DENO_DIR") ?? "",
    // Deno's own request for its latest version would show up at a test's proxy.
    DENO_NO_UPDATE_CHECK: "1",
    HOME: home,
    USERPROFILE: home,
    AGENT_HOME: join(home, "state"),
    // Port 0 cannot be listened on, so an Ollama that runs on this machine is never found.
    OLLAMA_HOST: "127.0.0.1:0",
  };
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
    /**
     * Linux will not run a file that is open for writing, and a process that another test's thread starts
     * holds our open files for a moment. So the executable is a copy, which only a child has opened.
     */
    makeExecutable(name) {
      if (Deno.build.os === "windows") return;
      const args = ["-c", 'install -m 755 "$0" "$0~" && mv "$0~" "$0"', join(folder, name)];
      const { success } = new Deno.Command("/bin/sh", { args, stderr: "inherit" }).outputSync();
      if (!success) throw new Error(`${name} could not be made executable.`);
    },
    /** Starts the CLI in a new process, with all three streams piped. */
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
    /** Runs the CLI to its end, perhaps in a process that has run other commands. Options: `env`, `stdin`, `cwd`. */
    async agent(args, options = {}) {
      const { cwd = folder, stdin = "" } = options;
      const needsRealPipe = typeof stdin !== "string" || stdin.length > PIPE_SIZE;
      const { code, stdout, stderr } = runsSource() && !needsRealPipe
        ? await runInReusedProcess({ args, cwd, stdin, env: { ...env, ...options.env } }, HUNG_AFTER_MS)
        : await outputOf(space.spawn(args, options), stdin);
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

async function outputOf(child, stdin) {
  // The program may rightly exit before it has read everything.
  const fed = new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});
  const output = await child.output();
  await fed;
  const [stdout, stderr] = [output.stdout, output.stderr].map((bytes) => new TextDecoder().decode(bytes));
  return { code: output.code, stdout, stderr };
}
