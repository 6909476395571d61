// Time and peak memory of search_files over 100,000 files, against grep.
import Table from "cli-table3";
import { join } from "node:path";
import { execute, runScript, withScratchFolder } from "../project.ts";
import { measureCall } from "./tool_call.ts";

const [FOLDERS, FILES_EACH] = [1000, 100];
const MEMORY_TARGET_MB = 300;
const SOURCE = Array.from(
  { length: 100 },
  (_, line) => `export const value${line} = compute(${line}, "text");\n`,
).join("");

/** Each with what its result must hold. */
const SEARCHES: Record<string, [pattern: string, expected: RegExp]> = {
  "one match, in the last file": ["needle", /^z\.txt:1:needle/],
  "a whole word": [String.raw`\bneedle\b`, /^z\.txt:1:needle/],
  "every line matches": ["export", /Cut at 200/],
  "never finishes": [String.raw`^(\w+\s?)+$`, /was stopped/],
};

await runScript(() =>
  withScratchFolder(async (folder) => {
    for (let index = 0; index < FOLDERS; index++) {
      Deno.mkdirSync(join(folder, `d${index}`));
      for (let file = 0; file < FILES_EACH; file++) {
        Deno.writeTextFileSync(join(folder, `d${index}`, `${file}.ts`), SOURCE);
      }
    }
    Deno.writeTextFileSync(join(folder, ".gitignore"), "*.log\nbuild/\n");
    Deno.writeTextFileSync(join(folder, "a.txt"), `${"word ".repeat(40)}!\n`);
    Deno.writeTextFileSync(join(folder, "z.txt"), "needle\n");
    const started = performance.now();
    await execute("grep", ["-rn", "needle", folder]);
    const yardstick = (performance.now() - started) / 1000;
    const table = new Table({
      head: ["search", "seconds", "÷ grep", "peak MB", `${MEMORY_TARGET_MB} MB`],
      style: { head: [], border: [] },
    });
    for (const [name, [pattern, expected]] of Object.entries(SEARCHES)) {
      const { output, seconds, peaks } = await measureCall(folder, "translator", "search_files", { pattern });
      if (!expected.test(output)) {
        throw new Error(`The search for ${pattern} gave: ${output.slice(0, 200)}`);
      }
      const peak = Math.max(...peaks);
      table.push([
        name,
        seconds.toFixed(1),
        (seconds / yardstick).toFixed(1),
        peak.toFixed(0),
        peak < MEMORY_TARGET_MB ? "met" : "MISSED",
      ]);
    }
    console.log(`${FOLDERS * FILES_EACH} files of ${SOURCE.length} bytes.\n${table}`);
  })
);
