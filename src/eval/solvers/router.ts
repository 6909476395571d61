import { type CaseKey, keyNotFollowed } from "../dataset/dataset.ts";
import { emptyTrace, SELECTION_EVIDENCE } from "../trial/trace.ts";
import type { Solver } from "./solver.ts";
import { Turns } from "./turns.ts";

/** These keys play no part in the router's choice. It reads no history, and gives a user nothing to reply to. */
const FOLLOWS: CaseKey[] = ["answers", "commands", "mcp"];

/** Needs no model: the router chooses the skills, and nothing is answered. */
export const routerSolver: Solver = {
  name: "router",
  observes: new Set(SELECTION_EVIDENCE),
  settings: { model: null },
  async solve(task, workspace, signal) {
    const { testCase, catalogue: { registry, router } } = task;
    if (keyNotFollowed(testCase, FOLLOWS)) return { followed: FOLLOWS };
    const trace = emptyTrace();
    const turns = new Turns({ ...task, workspace, signal }, () => trace);
    await turns.run(async (prompt) => {
      trace.transcript.push({ kind: "user", text: prompt });
      const chosen = await router.choose(prompt, signal);
      for (const { name } of chosen ? registry.withDependencies(chosen) : []) {
        if (trace.loaded.some(({ skill }) => skill === name)) continue;
        const by = name === chosen?.name ? "router" : "dependency";
        trace.loaded.push({ skill: name, by });
        trace.transcript.push({ kind: "skill", name, text: `loaded by ${by}` });
      }
      return true;
    });
    const offered = registry.skills.filter((skill) => skill.modelInvocable).map((skill) => skill.name);
    return turns.finish({ ...trace, select: "router", offered });
  },
};
