import { emptyTrace, SELECTION_EVIDENCE } from "../trial/trace.ts";
import type { Solver } from "./solver.ts";
import { Turns } from "./turns.ts";

/** Needs no model: the router chooses the skills, and nothing is answered. */
export const routerSolver: Solver = {
  name: "router",
  observes: new Set(SELECTION_EVIDENCE),
  // These play no part in its choice. It reads no history, and gives a simulated user nothing to reply to.
  follows: ["answers", "commands", "mcp"],
  settings: { model: null },
  async solve(task, workspace, signal) {
    const { registry, router } = task.catalogue;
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
