import { fileURLToPath } from "node:url";
import { messageOf } from "../src/support/errors.ts";

export const PROJECT: string = fileURLToPath(new URL("..", import.meta.url));

/** Runs a program to its end and gives its stdout. A failure throws with what the program said. */
export async function execute(
  program: string,
  args: string[],
  options: Deno.CommandOptions = {},
): Promise<string> {
  const env = { NO_COLOR: "1", RUST_BACKTRACE: "0", ...options.env };
  const { success, stdout, stderr } = await new Deno.Command(program, { cwd: PROJECT, ...options, args, env })
    .output();
  const decoder = new TextDecoder();
  if (!success) throw new Error(`${program} ${args[0]} failed:\n${decoder.decode(stderr).trim()}`);
  return decoder.decode(stdout);
}

/** Gives `work` a new folder inside `parent`, and removes it afterwards. */
export async function withScratchFolder<T>(
  work: (folder: string) => Promise<T>,
  parent?: string,
): Promise<T> {
  if (parent) Deno.mkdirSync(parent, { recursive: true });
  const folder = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-", dir: parent }));
  try {
    return await work(folder);
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}

/** Reports a failure as a message and exit code 1, with no stack trace. */
export async function runScript(work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    console.error(`error: ${messageOf(error)}`);
    Deno.exitCode = 1;
  }
}
