/**
 * The main thread of the child process that holds a worker. It only relays lines, so whatever the worker does, it
 * stays free to watch memory and to notice that the agent has gone.
 */
import { formatBytes } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { linesOf } from "../../support/lines.ts";

const PERMISSIONS = ["env", "ffi", "import", "net", "read", "run", "sys", "write"];
const NOTHING = Object.fromEntries(PERMISSIONS.map((name) => [name, false]));
const WORKERS = {
  __isolate: { open: () => import("./worker.ts"), permissions: NOTHING },
  __sqlite: { open: () => import("./sqlite_worker.ts"), permissions: { ...NOTHING, read: true } },
};
const MEMORY_CHECK_MS = 20;

export type WorkerRole = keyof typeof WORKERS;

export async function hostWorker(role: WorkerRole): Promise<never> {
  const { open, permissions } = WORKERS[role];
  const { entry } = await open();
  const worker = new Worker(entry, { type: "module", deno: { permissions } });
  const output = Deno.stdout.writable.getWriter();
  const encoder = new TextEncoder();
  const fail = (reason: string): never => {
    Deno.stderr.writeSync(encoder.encode(`${reason.slice(0, 1000)}\n`));
    Deno.exit(1);
  };

  worker.onerror = (event) => fail(event.message);
  worker.onmessage = ({ data }) => {
    const limit = LIMITS.isolateMessageBytes;
    if (data.length > limit) fail(`it sent over ${formatBytes(limit)} at once.`);
    output.write(encoder.encode(`${data}\n`)).catch(() => Deno.exit(1));
  };
  // V8's heap limit would miss typed arrays and SQLite.
  setInterval(() => {
    if (Deno.memoryUsage().rss > LIMITS.isolateMemoryBytes) fail("out of memory");
  }, MEMORY_CHECK_MS);

  for await (const line of linesOf(Deno.stdin.readable)) if (line.endsWith("\n")) worker.postMessage(line);
  Deno.exit(0);
}
