import { join } from "node:path";
import manifest from "../../deno.json" with { type: "json" };
import { execute, PROJECT, withScratchFolder } from "../project.ts";

const USING = /\busing [\w$]+ ?=/g;

/** Writes main.js and one chunk per dynamic import, so that a command parses only the code that it uses. */
export function bundleProgram(outdir: string): Promise<void> {
  return withScratchFolder(async (folder) => {
    const config = join(folder, "deno.json");
    const imports = {
      ...manifest.imports,
      // The same code as ES modules, which start far sooner. The package exports them to browsers only.
      yaml: new URL("../browser/index.js", import.meta.resolve("yaml")).href,
    };
    Deno.writeTextFileSync(config, JSON.stringify({ imports }));
    Deno.copyFileSync(join(PROJECT, "deno.lock"), join(folder, "deno.lock"));
    const bundle = (...flags: string[]): Promise<unknown> =>
      execute(Deno.execPath(), ["bundle", "--config", config, "--code-splitting", ...flags, "main.ts"]);
    const plain = join(folder, "plain");
    // In turn: on a new machine each would download esbuild, over the other's copy.
    await bundle("--minify", "--outdir", outdir);
    await bundle("--outdir", plain);
    requireEveryUsing(plain, outdir);
  });
}

/** The minifier inlines a `using` variable that only the next statement reads, and it is then never disposed. */
function requireEveryUsing(plain: string, minified: string): void {
  const count = (folder: string): number =>
    [...Deno.readDirSync(folder)]
      .flatMap(({ name }) => Deno.readTextFileSync(join(folder, name)).match(USING) ?? []).length;
  const lost = count(plain) - count(minified);
  if (lost <= 0) return;
  throw new Error(
    `Minifying dropped ${lost} of the "using" declarations, so the binary would not release what they hold.\n` +
      "Find the one whose variable is read once, in the next statement, and write it with try and finally.\n" +
      "Two declarations in a row are merged, which is harmless but counts as one: put a statement between them.",
  );
}
