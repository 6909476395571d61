import { join } from "node:path";
import manifest from "../../deno.json" with { type: "json" };
import { execute, PROJECT, withScratchFolder } from "../project.ts";

/** Writes main.js and one chunk per dynamic import, so that a command parses only the code that it uses. */
export function bundleProgram(outdir: string): Promise<void> {
  return withScratchFolder(async (folder) => {
    // The same code as ES modules, which start far sooner. The package exports them to browsers only.
    const yaml = new URL("../browser/index.js", import.meta.resolve("yaml")).href;
    const config = join(folder, "deno.json");
    Deno.writeTextFileSync(config, JSON.stringify({ imports: { ...manifest.imports, yaml } }));
    Deno.copyFileSync(join(PROJECT, "deno.lock"), join(folder, "deno.lock"));
    const flags = ["--config", config, "--minify", "--code-splitting", "--outdir", outdir];
    await execute(Deno.execPath(), ["bundle", ...flags, "main.ts"]);
  });
}
