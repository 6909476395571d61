/** How often `--against` blames an edit that changed nothing, when the model fails one run in ten at random. */
import { createHash } from "node:crypto";
import { readSettings, runEval, type Solver } from "../../src/mod.ts";
import { gitWorkspace } from "../../tests/support/git_workspace.js";

const CASES = 20;
const FAILURE_RATE = 0.1;

/** The same seed gives the same failures, whatever order the trials run in. */
function flakyModel(seed: number): Solver {
  const draws = new Map<string, number>();
  return {
    name: "scripted",
    observes: new Set(["answer"]),
    solve({ id }) {
      draws.set(id, (draws.get(id) ?? 0) + 1);
      const chance = createHash("sha256").update(`${seed} ${id} ${draws.get(id)}`).digest().readUInt32BE() /
        2 ** 32;
      return { answer: chance < FAILURE_RATE ? "wrong" : "right" };
    },
  };
}

/** Counts the runs that fail, and those that would have failed if a flaky case had counted. */
export async function falseRegressions(
  runs: number,
  repeat = 1,
): Promise<{ withRerun: number; withoutRerun: number }> {
  const skill = (body: string) => ({
    "skills/tides/SKILL.md": `---\nname: tides\ndescription: Tides.\n---\n${body}`,
  });
  const cases = Array.from({ length: CASES }, (_, at) => ({ name: `port-${at}`, inputs: `Port ${at}?` }));
  const dataset = JSON.stringify({ evaluators: [{ ResponseContains: "right" }], cases });
  using space = gitWorkspace({ ...skill("Look it up."), "evals/ports.json": dataset });
  space.write(skill("Look it up, please."));
  const settings = readSettings({
    workingFolder: space.folder,
    homeFolder: space.home,
    dataFolder: space.home,
    env: {},
  });
  const counts = { withRerun: 0, withoutRerun: 0 };
  for (let seed = 1; seed <= runs; seed++) {
    const { passed, reports } = await runEval(
      { against: "main", repeat, variants: [{ runtime: flakyModel(seed) }] },
      settings,
    );
    if (!passed) counts.withRerun++;
    if (reports[0]!.cases.some(({ change }) => change === "regressed" || change === "flaky")) {
      counts.withoutRerun++;
    }
  }
  return counts;
}

if (import.meta.main) {
  const [runs = 500, repeat = 1] = Deno.args.map(Number);
  const { withRerun, withoutRerun } = await falseRegressions(runs, repeat);
  console.log(
    `Of ${runs} runs, ${withRerun} had a false regression, and ${withoutRerun} that or a flaky case.`,
  );
}
