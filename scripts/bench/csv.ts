// Time and peak memory of data-analyst on large files, through `agent skills call`. Needs Linux, for /proc.
import Table from "cli-table3";
import { Command } from "commander";
import { join } from "node:path";
// @ts-types="@types/papaparse"
import Papa from "papaparse";
import { positiveInteger } from "../../src/cli/flags.ts";
import { LIMITS } from "../../src/support/limits.ts";
import { sum } from "../../src/support/numbers.ts";
import { runScript, withScratchFolder } from "../project.ts";
import { measureCall } from "./tool_call.ts";

const MB = 2 ** 20;
const MEMORY_TARGET_MB = 1000;

interface Shape {
  header: string;
  separator: string;
  row(n: number): (string | number)[];
  /** Tools besides read_csv, with their arguments. */
  calls: Record<string, object>;
}

/** A repeatable stand-in for a random whole number below `limit`. */
function scatter(n: number, salt: number, limit: number): number {
  const mixed = Math.imul(n ^ Math.imul(salt, 0x85ebca6b), 0x9e3779b1);
  return (Math.imul(mixed ^ mixed >>> 15, 0x2c1b3c6d) >>> 8) % limit;
}

const REGIONS = ["North", "South", "East", "West"];
const day = (n: number): string =>
  new Date(Date.UTC(2022, 0, 1 + scatter(n, 1, 900))).toISOString().slice(0, 10);

const SHAPES: Record<string, Shape> = {
  orders: {
    header: "id,date,region,customer,units,price,revenue",
    separator: ",",
    row: (n) => [
      n,
      day(n),
      REGIONS[scatter(n, 2, 4)]!,
      `"Customer ${scatter(n, 3, 1e6)}, Ltd"`,
      n % 20 === 0 ? "" : scatter(n, 4, 50),
      scatter(n, 5, 1e4) / 100,
      scatter(n, 6, 1e6) / 100,
    ],
    calls: {
      compute_stats: { group_by: "region", trend_by: "date" },
      create_chart: { type: "line", x: "date", y: "revenue", group_by: "region" },
    },
  },
  // Every cell takes the slow path: day-first dates, decimal commas, separators and signs.
  formatted: {
    header: "date;amount;share",
    separator: ";",
    row: (n) => [
      day(n).split("-").reverse().join("/"),
      `${1 + scatter(n, 2, 99)}.${100 + scatter(n, 3, 900)},${10 + scatter(n, 4, 90)} €`,
      `${scatter(n, 5, 100)},${scatter(n, 6, 10)}%`,
    ],
    calls: { compute_stats: {} },
  },
  // The most cells that the size can hold.
  digits: {
    header: "a,b,c,d,e,f,g,h,i,j",
    separator: ",",
    row: (n) => Array.from({ length: 10 }, (_, column) => scatter(n, column, 10)),
    calls: { compute_stats: {} },
  },
};

const { megabytes, shape: only } = new Command("deno task bench:csv")
  .option("--megabytes <n>", "the size of each file", positiveInteger, 100)
  .option("--shape <name>", `only one of ${Object.keys(SHAPES).join(", ")}`)
  .parse(Deno.args, { from: "user" })
  .opts<{ megabytes: number; shape?: string }>();

/** Returns the number of rows. */
function writeFile(path: string, { header, separator, row }: Shape): number {
  Deno.writeTextFileSync(path, `${header}\n`);
  let rows = 0;
  while (Deno.statSync(path).size < megabytes * MB) {
    const lines = Array.from({ length: 10_000 }, () => `${row(rows++).join(separator)}\n`);
    Deno.writeTextFileSync(path, lines.join(""), { append: true });
  }
  return rows;
}

/** The yardstick: the same parser splits the same file into cells, and does nothing with them. */
function secondsToSplit(path: string, delimiter: string): number {
  const started = performance.now();
  Papa.parse(Deno.readTextFileSync(path), { delimiter, step() {} });
  return (performance.now() - started) / 1000;
}

async function call(
  folder: string,
  tool: string,
  args: object,
): Promise<{ seconds: number; peak: number; rows?: number }> {
  const { success, output, seconds, peaks } = await measureCall(folder, "data-analyst", tool, args);
  if (!success) throw new Error(`${tool} failed. ${output}`);
  if (peaks.length < 2) throw new Error("The sandbox's memory could not be read.");
  return { seconds, peak: sum(peaks), rows: JSON.parse(output).rows };
}

await runScript(() =>
  withScratchFolder(async (folder) => {
    const table = new Table({
      head: ["file", "rows", "tool", "seconds", "÷ splitting", "peak MB", `${LIMITS.toolMs / 1000} s, 1 GB`],
      style: { head: [], border: [] },
    });
    for (const [name, shape] of Object.entries(SHAPES).filter(([name]) => !only || name === only)) {
      const path = join(folder, "data.csv");
      const written = writeFile(path, shape);
      const yardstick = secondsToSplit(path, shape.separator);
      for (const [tool, args] of Object.entries({ read_csv: {}, ...shape.calls })) {
        const { seconds, peak, rows = written } = await call(folder, tool, { path, ...args });
        if (rows !== written) throw new Error(`${tool} read ${rows} of ${written} rows.`);
        const verdict = seconds * 1000 < LIMITS.toolMs && peak < MEMORY_TARGET_MB ? "met" : "MISSED";
        table.push([
          name,
          rows,
          tool,
          seconds.toFixed(1),
          (seconds / yardstick).toFixed(1),
          peak.toFixed(0),
          verdict,
        ]);
      }
    }
    console.log(`${megabytes} MB a file. Peak memory is the sum for the agent and its sandbox.\n${table}`);
  })
);
