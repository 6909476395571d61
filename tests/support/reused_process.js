// Loading the source takes far longer than most commands do, so a test file keeps its processes between commands.
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Runs a file with the project's libraries. Without lazy imports, Deno reads every command's source at each start. */
export const DENO_RUN = [
  Deno.execPath(),
  ...["run", "-A", "--quiet", "--unstable-lazy-dynamic-imports", "--config", beside("../../deno.json")],
];

/** Variables that Deno or a library reads only once, so that a process would miss a later change to them. */
const READ_ONCE = /_PROXY$|^(DENO|NODE|SSL|LC|XDG)_|^(TZ|LANG|NO_COLOR|FORCE_COLOR)$/i;

/** The processes that wait for a command, by what they have read once. */
const idleByStart = new Map();

function idleFor(env) {
  const readOnce = Object.entries(env).filter(([name]) => READ_ONCE.test(name)).sort();
  // A library works out the default for AGENT_HOME from the home folder that it first saw.
  const key = JSON.stringify([readOnce, env.AGENT_HOME ? "" : env.HOME]);
  if (!idleByStart.has(key)) idleByStart.set(key, []);
  return idleByStart.get(key);
}

/** Runs a command line in a process that has nothing else to do, and gives `{ code, stdout, stderr }`. */
export async function runInReusedProcess(command, hungAfterMs) {
  const idle = idleFor(command.env);
  const child = idle.pop() ?? start(command.env);
  const endMark = crypto.randomUUID();
  const watchdog = setTimeout(() => child.kill("SIGKILL"), hungAfterMs);
  try {
    const input = child.stdin.getWriter();
    await input.write(new TextEncoder().encode(`${JSON.stringify({ ...command, endMark })}\n`))
      // If the process failed to start, its output says why.
      .catch(() => {});
    input.releaseLock();
    const [stdout, stderr] = await Promise.all(
      [child.stdout, child.stderr].map((stream) => readUntil(stream, endMark)),
    );
    const output = { stdout: stdout.text, stderr: stderr.text };
    if (stdout.code === undefined) {
      child.ref();
      await child.stdin.close().catch(() => {});
      return { ...output, code: (await child.status).code };
    }
    idle.push(child);
    return { ...output, code: stdout.code };
  } finally {
    clearTimeout(watchdog);
  }
}

function start(env) {
  const pipes = { stdin: "piped", stdout: "piped", stderr: "piped" };
  const [deno, ...args] = [...DENO_RUN, beside("reused_main.js")];
  const child = new Deno.Command(deno, { args, cwd: dirname(deno), clearEnv: true, env, ...pipes }).spawn();
  // It ends by itself when its stdin closes, with the test file.
  child.unref();
  return child;
}

/** Reads one command's output, and the exit code after the mark. There is no mark if the process has exited. */
async function readUntil(stream, endMark) {
  const [decoder, end] = [new TextDecoder(), new RegExp(`${endMark}(\\d+)\n$`)];
  let [text, tail] = ["", ""];
  for await (const bytes of stream.values({ preventCancel: true })) {
    const piece = decoder.decode(bytes, { stream: true });
    text += piece;
    tail = (tail + piece).slice(-2 * endMark.length);
    const match = end.exec(tail);
    if (match) return { text: text.slice(0, -match[0].length), code: Number(match[1]) };
  }
  return { text: text + decoder.decode() };
}
