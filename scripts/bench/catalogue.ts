// Start-up, query time and memory with a large catalogue. Each start is a process of its own.
import { Command, Option } from "commander";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { positiveInteger } from "../../src/cli/flags.ts";
import { openCatalogue } from "../../src/routing/catalogue.ts";
import { loadRegistry } from "../../src/skill/load.ts";
import { removeFolder } from "../../src/support/files.ts";
import { execute, runScript, withScratchFolder } from "../project.ts";

const QUERIES = 500;
const QUERY = "convert the monthly report to a table and send it";

const { skills, rounds, child } = new Command("deno task bench:catalogue")
  .option("--skills <n>", "how many to generate", positiveInteger, 10_000)
  .option("--rounds <n>", "take the best of this many", positiveInteger, 7)
  .addOption(new Option("--child <step-and-folders...>").hideHelp())
  .parse(Deno.args, { from: "user" })
  .opts<{ skills: number; rounds: number; child?: [keyof typeof STEPS, string, string] }>();

const open = (path: string, cacheFolder: string) =>
  openCatalogue([{ path, source: "custom" }], { cacheFolder });

const STEPS = {
  /** The least that any loader must do to notice an edit. */
  walk(folder: string): void {
    for (const { name, isDirectory } of Deno.readDirSync(folder)) {
      if (isDirectory) STEPS.walk(`${folder}/${name}`);
      else if (name === "SKILL.md") Deno.statSync(`${folder}/${name}`);
    }
  },
  read: (folder: string) => loadRegistry([{ path: folder, source: "custom" }]),
  start: (folder: string, cache: string) => open(folder, cache).router.search(QUERY, 10),
};

type Sample = "walk" | "read" | "none" | "first" | "second";

interface Cost {
  ms: number;
  /** On a busy machine this says more than `ms`. */
  cpuMs: number;
  megabytes: number;
}

async function inChild(step: keyof typeof STEPS, folder: string, cache: string): Promise<Cost> {
  const args = ["run", "-A", fileURLToPath(import.meta.url), "--child", step, folder, cache];
  return JSON.parse(await execute(Deno.execPath(), args));
}

/** With reasons, as `skills search` gives them. */
async function timeQueries(folder: string, cache: string, requests: { query: string; name: string }[]) {
  const { router } = open(folder, cache);
  await router.search(QUERY, 10);
  const times: number[] = [];
  let found = 0;
  for (const { query, name } of requests) {
    const started = performance.now();
    const matches = (await router.search(query, 10)).map(({ skill, reasons }) => ({ skill, reasons }));
    times.push(performance.now() - started);
    if (matches.some(({ skill }) => skill.name === name)) found++;
  }
  if (found < requests.length / 2) throw new Error(`Only ${found} queries found their skill.`);
  times.sort((a, b) => a - b);
  return { median: times[times.length >> 1]!, slow: times[Math.floor(times.length * 0.95)]! };
}

async function benchmark(scratch: string): Promise<void> {
  const [folder, empty, cache] = [join(scratch, "skills"), join(scratch, "empty"), join(scratch, "cache")];
  Deno.mkdirSync(empty);
  const requests = (await import("./generated_skills.ts")).generateSkills(folder, skills);

  // They take turns, so that a busy moment slows them all alike.
  const samples: Record<Sample, Cost[]> = { walk: [], read: [], none: [], first: [], second: [] };
  for (let round = 0; round < rounds; round++) {
    samples.walk.push(await inChild("walk", folder, cache));
    samples.read.push(await inChild("read", folder, cache));
    samples.none.push(await inChild("start", empty, cache));
    removeFolder(cache);
    samples.first.push(await inChild("start", folder, cache));
    samples.second.push(await inChild("start", folder, cache));
  }
  const best = (costs: Cost[]): Cost => costs.reduce((a, b) => a.ms <= b.ms ? a : b);
  const [walk, none, second] = [best(samples.walk), best(samples.none), best(samples.second)];
  const [read, first] = [best(samples.read), best(samples.first)];
  Deno.writeTextFileSync(open(folder, cache).registry.skills[0]!.file, "An edit.\n", { append: true });
  const edited = await inChild("start", folder, cache);
  const query = await timeQueries(folder, cache, requests.slice(0, QUERIES));

  console.log(`${skills} generated skills. A start opens the catalogue and answers one query.`);
  console.table({
    "walk the folders and read file times": walk,
    "read and parse every skill": read,
    "start with no skills": none,
    "first start": first,
    "second start": second,
    "start after one edit": edited,
  });
  console.log(`Second start, over no skills, in walks: ${((second.ms - none.ms) / walk.ms).toFixed(2)}`);
  const targets: [string, number, number][] = [
    ["First start, in readings of every skill", first.ms / read.ms, 5],
    [`Median query in ms (95th percentile ${query.slow.toFixed(2)})`, query.median, 5],
    ["Peak memory in MB", Math.max(first.megabytes, second.megabytes, edited.megabytes), 500],
  ];
  for (const [label, value, most] of targets) {
    console.log(`${label}: ${Number(value.toFixed(2))}; target ${most}, ${value <= most ? "met" : "MISSED"}`);
    if (value > most) Deno.exitCode = 1;
  }
}

if (child) {
  const [step, folder, cache] = child;
  const [started, cpuBefore] = [performance.now(), process.cpuUsage()];
  await STEPS[step](folder, cache);
  const ms = Math.round(performance.now() - started);
  const { user, system } = process.cpuUsage(cpuBefore);
  const cpuMs = Math.round((user + system) / 1000);
  console.log(JSON.stringify({ ms, cpuMs, megabytes: Math.round(process.resourceUsage().maxRSS / 1024) }));
} else await runScript(() => withScratchFolder(benchmark));
