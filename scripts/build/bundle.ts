import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { execute, PROJECT } from "../project.ts";

// As deep as src/cli/bundled.ts, so that its relative paths to the data hold in the bundle too.
const BUNDLE_FOLDER = join("src", "cli");
export const BUNDLE_ENTRY: string = join(BUNDLE_FOLDER, "main.js");

/** Bundles the program below `stage`, one chunk per dynamic import. Gives the workers' entry files. */
export async function bundleProgram(stage: string): Promise<string[]> {
  const workers = readdirSync(join(PROJECT, "src"), { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith("worker.ts"));
  // One run each keeps the folder flat, so any chunk finds a worker beside itself.
  for (const entry of ["main.ts", ...workers.map((path) => join("src", path))]) {
    const output = ["--outdir", join(stage, BUNDLE_FOLDER)];
    await execute(Deno.execPath(), ["bundle", "--minify", "--code-splitting", ...output, entry]);
  }
  return workers.map((path) => join(BUNDLE_FOLDER, `${basename(path, ".ts")}.js`));
}
