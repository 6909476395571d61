// What `eval --runtime` adds to a runtime's own time, with a model that answers at once.
import Table from "cli-table3";
import { join } from "node:path";
import { sum } from "../../src/support/numbers.ts";
import { workspace } from "../../tests/support/cli.js";
import { evalJson } from "../../tests/support/eval_project.js";
import { acting, callsOf, CHOSEN, setUp, wrap } from "../../tests/support/runtime_lab.js";
import { scriptedProvider } from "../../tests/support/scripted_provider.js";
import { TIDES, tideScripts } from "../../tests/support/tides.js";

const REPEATS = 7;
const TARGET = 0.1;

const head = ["", "trials", "its ms a trial", "our ms a trial", "ratio", `target ${TARGET}`];
const table = new Table({ head, style: { head: [], border: [], compact: true } });
for (const name of CHOSEN) {
  using space = workspace(TIDES);
  await using provider = scriptedProvider(acting(tideScripts(callsOf(name))), { lenient: true });
  const log = join(space.root, "times");
  const env = wrap(
    name,
    space,
    setUp(name, space, provider),
    (program: string) =>
      `from=$EPOCHREALTIME; ${program} "$@"; code=$?; echo $from $EPOCHREALTIME >> ${log}; exit $code`,
  );
  const args = ["--runtime", name, "--allow", "commands", "--repeat", `${REPEATS}`, "--concurrency", "1"];
  const started = performance.now();
  const { code, stderr } = await evalJson(space, args, { env });
  const total = performance.now() - started;
  if (code !== 0) throw new Error(`The cases did not pass on ${name}: ${stderr}`);

  const times = Deno.readTextFileSync(log).trim().split("\n").map((line) => line.split(" ").map(Number))
    .map(([from, to]) => (to! - from!) * 1000);
  const [its, ours] = [sum(times), total - sum(times)];
  const each = [its, ours].map((ms) => (ms / times.length).toFixed(0));
  table.push([name, times.length, ...each, (ours / its).toFixed(3), ours / its <= TARGET ? "met" : "MISSED"]);
}
console.log(
  `${table}\nOurs is the rest of the run: start-up, the look at its version, grading and the report.`,
);
