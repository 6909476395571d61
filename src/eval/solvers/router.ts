import { emptyTrace, SELECTION_EVIDENCE } from "../trial/trace.ts";
import type { Solver } from "./solver.ts";

/** Needs no model: the router chooses the skills, and nothing is answered. */
export const routerSolver: Solver = {
  name: "router",
  observes: new Set(SELECTION_EVIDENCE),
  settings: { model: null },
  async solve({ testCase, catalogue: { registry, router } }, _workspace, signal) {
    const trace = emptyTrace();
    for (const prompt of testCase.turns) {
      trace.transcript.push({ kind: "user", text: prompt });
      const chosen = await router.choose(prompt, signal);
      for (const { name } of chosen ? registry.withDependencies(chosen) : []) {
        if (trace.loaded.some(({ skill }) => skill === name)) continue;
        const by = name === chosen?.name ? "router" : "dependency";
        trace.loaded.push({ skill: name, by });
        trace.transcript.push({ kind: "skill", name, text: `loaded by ${by}` });
      }
    }
    const offered = registry.skills.filter((skill) => skill.modelInvocable).map((skill) => skill.name);
    return { ...trace, select: "router", offered };
  },
};
