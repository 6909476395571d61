// What the harness adds to a run: one-step cases against a provider with no delay, beside a bare `openai` client
// that sends the same requests. Both run from source, unless AGENT_BINARY names a built binary.
import Table from "cli-table3";
import { Command } from "commander";
import { join } from "node:path";
import { positiveInteger } from "../../src/cli/flags.ts";
import { AGENT, skillText, workspace } from "../../tests/support/cli.js";
import { scriptedProvider } from "../../tests/support/scripted_provider.js";
import { PROJECT } from "../project.ts";

const CONCURRENCY = "8";
const SKILLS = 10;
const [FEW, MANY] = [1_000, 10_000];
/** Cases that each write a file of this size. */
const [FEW_WRITERS, MANY_WRITERS, FILE_BYTES] = [200, 2_000, 500_000];

const { rounds } = new Command("deno task bench:eval")
  .option("--rounds <n>", "how often each case runs", positiveInteger, 3)
  .parse(Deno.args, { from: "user" })
  .opts<{ rounds: number }>();

interface Sample {
  seconds: number;
  megabytes: number;
}

function dataset(size: number): string {
  const cases = Array.from(
    { length: size },
    (_, index) =>
      `  - name: case_${index}\n    inputs: Please greet guest number ${index}.\n` +
      "    evaluators:\n      - NoSkillLoaded\n      - ResponseContains: welcome\n",
  );
  return `cases:\n${cases.join("")}`;
}

/** Linux keeps a process's peak, so polling loses little. Elsewhere this gives 0. */
function peakMegabytes(pid: number): number {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(Deno.readTextFileSync(`/proc/${pid}/status`))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

using space = workspace();
for (const size of [FEW, MANY, FEW_WRITERS, MANY_WRITERS]) {
  space.write({ [`evals/${size}.yaml`]: dataset(size) });
}
for (let index = 0; index < SKILLS; index++) {
  const name = `skill-${index}`;
  space.write({
    [`skills/${name}/SKILL.md`]: skillText(name, `Does task ${index}. Use when asked for it by name.`),
  });
}
const WRITE = {
  calls: [{ name: "write_file", args: { path: "card.txt", content: "a".repeat(FILE_BYTES) } }],
};
let writes = false;
function reply(body: { messages: unknown[] }): unknown {
  const isFirst = body.messages.length === 2;
  // The provider keeps every request, and these are large.
  if (writes) body.messages = [];
  return writes && isFirst ? WRITE : "Hello, and welcome.";
}
await using provider = scriptedProvider(reply as never);

async function measure([program, ...args]: string[], requests: number): Promise<Sample> {
  provider.requests.length = provider.log.length = 0;
  const started = performance.now();
  const env = { ...space.env, ...provider.env } as Record<string, string>;
  const options = { args, cwd: space.folder, clearEnv: true, env, stdout: "null", stderr: "piped" } as const;
  const child = new Deno.Command(program!, options).spawn();
  let megabytes = 0;
  const poll = setInterval(() => megabytes = Math.max(megabytes, peakMegabytes(child.pid)), 10);
  const { success, stderr } = await child.output();
  clearInterval(poll);
  if (success && provider.requests.length === requests) {
    return { seconds: (performance.now() - started) / 1000, megabytes };
  }
  throw new Error(`${provider.requests.length} of ${requests} requests: ${new TextDecoder().decode(stderr)}`);
}

const evaluate = (size: number): Promise<Sample> =>
  measure([
    ...AGENT as string[],
    "eval",
    "--dataset",
    `${size}`,
    "--concurrency",
    CONCURRENCY,
    "--format",
    "json",
  ], writes ? 2 * size : size);
const bareClient = [
  ...[Deno.execPath(), "run", "-A", "--config", join(PROJECT, "deno.json")],
  ...[join(PROJECT, "scripts", "bench", "eval_bare_client.ts"), provider.url, "requests.jsonl", CONCURRENCY],
];

// The first runs warm the caches, and give the bare client its requests.
await evaluate(FEW);
space.write({ "requests.jsonl": provider.requests.map((body) => JSON.stringify(body)).join("\n") });
await measure(bareClient, FEW);

// Taking turns lets a busy moment slow them all alike.
const samples: Sample[][] = [];
for (let round = 0; round < rounds; round++) {
  samples.push([await measure(bareClient, FEW), await evaluate(FEW), await evaluate(MANY)]);
}
const [bare, few, many] = [0, 1, 2].map((at): Sample => ({
  seconds: Math.min(...samples.map((round) => round[at]!.seconds)),
  megabytes: Math.max(...samples.map((round) => round[at]!.megabytes)),
})) as [Sample, Sample, Sample];

writes = true;
const writers = [await evaluate(FEW_WRITERS), await evaluate(MANY_WRITERS)];

const against = (value: number, target: number, unit: string): string =>
  value === 0
    ? "not measured"
    : `${Number(value.toPrecision(3))} ${unit} (target ${target}, ${value <= target ? "met" : "MISSED"})`;
const table = new Table({ head: ["", "seconds", "ratio", "peak memory"], style: { head: [], border: [] } });
table.push(
  [`bare client, ${FEW} requests`, bare.seconds.toFixed(2), "", `${bare.megabytes.toFixed(0)} MB`],
  [
    `eval, ${FEW} cases`,
    few.seconds.toFixed(2),
    against(few.seconds / bare.seconds, 2, "× bare"),
    against(few.megabytes, 250, "MB"),
  ],
  [
    `eval, ${MANY} cases`,
    many.seconds.toFixed(2),
    against(many.seconds / few.seconds, 11, `× ${FEW}`),
    `${many.megabytes.toFixed(0)} MB`,
  ],
  ...[FEW_WRITERS, MANY_WRITERS].map((size, at) => [
    `eval, ${size} cases that write ${size * FILE_BYTES / 1e6} MB`,
    writers[at]!.seconds.toFixed(2),
    "",
    `${writers[at]!.megabytes.toFixed(0)} MB`,
  ]),
);
console.log(`${table}\nBest wall time and highest peak of ${rounds} rounds, at concurrency ${CONCURRENCY}.`);
