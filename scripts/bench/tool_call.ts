import { join } from "node:path";
import { PROJECT } from "../project.ts";

export interface Measured {
  success: boolean;
  output: string;
  seconds: number;
  /** In MB, for each of its processes. */
  peaks: number[];
}

/** Notes the highest resident size so far, in MB, of a process and of all below it. */
function notePeaks(pid: number, peaks: Map<number, number>): void {
  try {
    const kilobytes = /VmHWM:\s*(\d+)/.exec(Deno.readTextFileSync(`/proc/${pid}/status`))?.[1];
    if (kilobytes) peaks.set(pid, Number(kilobytes) / 1024);
    const children = Deno.readTextFileSync(`/proc/${pid}/task/${pid}/children`).match(/\d+/g) ?? [];
    for (const child of children) notePeaks(Number(child), peaks);
  } catch {
    // It has just ended.
  }
}

/** Time and memory of `agent skills call`, from source or as AGENT_BINARY. Needs Linux, for /proc. */
export async function measureCall(
  folder: string,
  skill: string,
  tool: string,
  args: object,
): Promise<Measured> {
  const fromSource = [
    Deno.execPath(),
    "run",
    "-A",
    "--quiet",
    "--config",
    join(PROJECT, "deno.json"),
    join(PROJECT, "main.ts"),
  ];
  const [program, ...start] = Deno.env.has("AGENT_BINARY") ? [Deno.env.get("AGENT_BINARY")] : fromSource;
  const started = performance.now();
  const child = new Deno.Command(program!, {
    args: [
      ...start as string[],
      "skills",
      "call",
      skill,
      tool,
      "--allow",
      "write",
      "--args",
      JSON.stringify(args),
    ],
    cwd: folder,
    env: { AGENT_HOME: folder, SKILLS_DIR: join(PROJECT, "skills") },
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const peaks = new Map<number, number>();
  const timer = setInterval(() => notePeaks(child.pid, peaks), 20);
  const { success, stdout, stderr } = await child.output();
  clearInterval(timer);
  if (peaks.size === 0) throw new Error("The memory could not be read. This benchmark needs Linux.");
  const output = new TextDecoder().decode(success ? stdout : stderr);
  return { success, output, seconds: (performance.now() - started) / 1000, peaks: [...peaks.values()] };
}
