import { cpSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { PROJECT, withScratchFolder } from "../project.ts";
import { bundleProgram } from "./bundle.ts";
import type { Compiler } from "./compiler.ts";

const DATA_FOLDERS = ["skills", "evals"];
// As deep as src/project/bundled.ts, so that its relative paths to the data hold in the bundle too.
const BUNDLE_FOLDER = join("src", "cli");

export function buildBinary(compile: Compiler, destination: string): Promise<void> {
  return withScratchFolder(async (stage) => {
    await bundleProgram(join(stage, BUNDLE_FOLDER));
    for (const name of DATA_FOLDERS) cpSync(join(PROJECT, name), join(stage, name), { recursive: true });
    // Renamed into place, so that a failed or concurrent build never leaves half a binary.
    await withScratchFolder(async (folder) => {
      const output = join(folder, basename(destination));
      await compile({ folder: stage, entry: join(BUNDLE_FOLDER, "main.js"), data: DATA_FOLDERS, output });
      Deno.renameSync(output, destination);
    }, dirname(destination));
  });
}
