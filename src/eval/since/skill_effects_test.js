import assert from "node:assert/strict";
import { skillText } from "../../../tests/support/cli.js";
import { parseSkillDocument } from "../../skill/document.ts";
import { skillFromDocument } from "../../skill/load.ts";
import { createRegistry } from "../../skill/registry.ts";
import { EVALUATORS } from "../evaluators/all.ts";
import { skillEffects } from "./skill_effects.ts";

function registryWith(bodies) {
  return createRegistry(["east", "west"].map((name) => {
    const text = skillText(name, "Tide times and high water at a harbour.", bodies[name] ?? "Answer.\n");
    return skillFromDocument(parseSkillDocument(text), `/skills/${name}/SKILL.md`, "project").skill;
  }));
}

Deno.test("a recorded case that saw every description runs if an edit to a body alters the ranking", async () => {
  const testCase = {
    turns: ["Tide times at Dover harbour"],
    checks: [{ evaluator: "NoSkillLoaded", args: {} }],
  };
  const trials = [{ "description:east": "hash", "description:west": "hash" }];
  const whyAfter = async (west) => {
    const before = registryWith({ east: "Dover.\n" });
    const changed = {
      before,
      edited: new Set(["west"]),
      listingChanges: new Map(),
      frontMatterEdited: new Set(),
    };
    const whyRun = await skillEffects(registryWith({ east: "Dover.\n", west }), changed);
    return whyRun(testCase, { dataset: {}, evaluators: EVALUATORS }, trials);
  };
  assert.equal(await whyAfter("Reply.\n"), undefined);
  assert.match(await whyAfter("Dover harbour tide times. Dover.\n"), /list of skills/);
});
