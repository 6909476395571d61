import { cpSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { PROJECT, withScratchFolder } from "../project.ts";
import { BUNDLE_ENTRY, bundleProgram } from "./bundle.ts";
import type { Compiler } from "./compiler.ts";

const DATA_FOLDERS = ["skills", "evals"];

export function buildBinary(compile: Compiler, destination: string): Promise<void> {
  return withScratchFolder(async (stage) => {
    const workers = await bundleProgram(stage);
    for (const name of DATA_FOLDERS) cpSync(join(PROJECT, name), join(stage, name), { recursive: true });
    // Renamed into place, so that a failed or concurrent build never leaves half a binary.
    await withScratchFolder(async (folder) => {
      const built = join(folder, basename(destination));
      await compile({ folder: stage, entry: BUNDLE_ENTRY, workers, data: DATA_FOLDERS, output: built });
      Deno.renameSync(built, destination);
    }, dirname(destination));
  });
}
