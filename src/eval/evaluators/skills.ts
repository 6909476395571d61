/** Checks of which skills were loaded, and which of their files were read. */
import { Type } from "@sinclair/typebox";
import { READ_SKILL_FILE } from "../../tools/builtin/names.ts";
import { chosenSkills, loadedSkills, type Trace } from "../trial/trace.ts";
import { definerOf, listOf, verdict } from "./evaluator.ts";
import { defineToolCheck } from "./tool_calls.ts";

const defineSelectionCheck = definerOf("selection", "selection");
const defineReferenceCheck = definerOf("reference", "tool_calls");

const skill_name = Type.String({ description: "Name a skill." });

function filesReadOf(trace: Trace, skillName: string): string[] {
  return trace.files_read.filter(({ skill }) => skill === skillName).map(({ file }) => file);
}

export const SKILLS = [
  defineSelectionCheck("SkillWasLoaded", {
    lasts: true,
    description: "The skill was loaded, or one of the alternatives.",
    parameters: { skill_name, alternatives: Type.Optional(Type.Array(Type.String())) },
    evaluate({ skill_name, alternatives = [] }, { trace }) {
      const loaded = loadedSkills(trace);
      const found = [skill_name, ...alternatives].find((name) => loaded.includes(name));
      const missing = `${skill_name} was not loaded (loaded: ${listOf(loaded)})`;
      return verdict(found !== undefined, `${found} was loaded`, missing);
    },
  }),
  defineSelectionCheck("SkillNotLoaded", {
    forbids: true,
    description: "The skill was not loaded.",
    parameters: { skill_name },
    evaluate({ skill_name }, { trace }) {
      const loaded = loadedSkills(trace).includes(skill_name);
      return verdict(!loaded, `${skill_name} was ${loaded ? "loaded, but should not be" : "not loaded"}`);
    },
  }),
  defineSelectionCheck("NoSkillLoaded", {
    forbids: true,
    description: "No skill was loaded.",
    parameters: {},
    evaluate(_, { trace }) {
      const loaded = loadedSkills(trace);
      return verdict(loaded.length === 0, "no skill was loaded", `expected no skill, got ${listOf(loaded)}`);
    },
  }),
  defineSelectionCheck("SkillsLoaded", {
    forbids: ({ skill_names }) => skill_names.length === 0,
    description: "Exactly these skills were loaded. What they require need not be listed.",
    parameters: { skill_names: Type.Union([Type.Array(Type.String()), Type.String()]) },
    evaluate({ skill_names }, { trace }) {
      const expected = [skill_names].flat();
      const loaded = loadedSkills(trace);
      const isExact = expected.every((name) => loaded.includes(name)) &&
        chosenSkills(trace).every((name) => expected.includes(name));
      return verdict(isExact, `expected ${listOf(expected)}; loaded ${listOf(loaded)}`);
    },
  }),
  defineReferenceCheck("FileWasRead", {
    lasts: true,
    description: "This file of the skill was read.",
    parameters: { skill_name, file_path: Type.String({ description: "Give its path in the skill." }) },
    evaluate({ skill_name, file_path }, { trace }) {
      const read = filesReadOf(trace, skill_name);
      const missing = `${file_path} of ${skill_name} was not read (read: ${listOf(read)})`;
      return verdict(read.includes(file_path), `${file_path} was read`, missing);
    },
  }),
  defineToolCheck("FileNotRead", {
    forbids: true,
    description: "This file of the skill was not read; without file_path, none of its files was.",
    parameters: { skill_name, file_path: Type.Optional(Type.String()) },
    tools: () => [READ_SKILL_FILE],
    evaluate({ skill_name, file_path }, { trace }) {
      const read = filesReadOf(trace, skill_name).filter((file) => (file_path ?? file) === file);
      const unread = file_path ? `${file_path} was not read` : `no file of ${skill_name} was read`;
      const complaint = `${listOf(read)} of ${skill_name} was read, but should not be`;
      return verdict(read.length === 0, unread, complaint);
    },
  }),
];
