import { Type } from "@sinclair/typebox";
import { chosenSkills, loadedSkills } from "../trace.ts";
import { defineEvaluator, listOf, verdict } from "./evaluator.ts";

const skill_name = Type.String({ description: "Name a skill." });

export const SELECTION = [
  defineEvaluator({
    name: "SkillWasLoaded",
    group: "selection",
    needs: ["selection"],
    lasts: true,
    description: "The skill was loaded, or one of the alternatives.",
    parameters: { skill_name, alternatives: Type.Optional(Type.Array(Type.String())) },
    evaluate({ skill_name, alternatives = [] }, { trace }) {
      const loaded = loadedSkills(trace);
      const found = [skill_name, ...alternatives].find((name) => loaded.includes(name));
      return found
        ? verdict(true, `${found} was loaded`)
        : verdict(false, `${skill_name} was not loaded (loaded: ${listOf(loaded)})`);
    },
  }),
  defineEvaluator({
    name: "SkillNotLoaded",
    group: "selection",
    needs: ["selection"],
    forbids: true,
    description: "The skill was not loaded.",
    parameters: { skill_name },
    evaluate({ skill_name }, { trace }) {
      const loaded = loadedSkills(trace).includes(skill_name);
      return verdict(!loaded, `${skill_name} was ${loaded ? "loaded, but should not be" : "not loaded"}`);
    },
  }),
  defineEvaluator({
    name: "NoSkillLoaded",
    group: "selection",
    needs: ["selection"],
    forbids: true,
    description: "No skill was loaded.",
    parameters: {},
    evaluate(_, { trace }) {
      const loaded = loadedSkills(trace);
      return verdict(
        loaded.length === 0,
        loaded.length ? `expected no skill, got ${listOf(loaded)}` : "no skill was loaded",
      );
    },
  }),
  defineEvaluator({
    name: "SkillsLoaded",
    group: "selection",
    needs: ["selection"],
    forbids: ({ skill_names }) => skill_names.length === 0,
    description: "Exactly these skills were loaded. What they require need not be listed.",
    parameters: { skill_names: Type.Union([Type.Array(Type.String()), Type.String()]) },
    evaluate({ skill_names }, { trace }) {
      const [expected, loaded] = [[skill_names].flat(), loadedSkills(trace)];
      const isExact = expected.every((name) => loaded.includes(name)) &&
        chosenSkills(trace).every((name) => expected.includes(name));
      return verdict(isExact, `expected ${listOf(expected)}; loaded ${listOf(loaded)}`);
    },
  }),
];
