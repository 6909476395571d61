/** One skill and one dataset, for every runtime. */
import { skillText } from "./cli.js";
import { datasetFile } from "./eval_project.js";

export const PROMPTS = {
  positive: "When is high water in Brest today?",
  negative: "What is the capital of Norway?",
  writing: "Save the time of high water in Brest to tide.txt.",
};

export const SKILL = {
  "skills/tides/SKILL.md": skillText(
    "tides",
    "Gives tide times. Use for questions on high and low water.",
    "High water in Brest is at 14:37 today.\nFor any other port, read references/ports.md.\n",
  ),
  "skills/tides/references/ports.md": "High water in Dover is at 09:12.\n",
};

export const CASES = {
  positive: [PROMPTS.positive, { SkillWasLoaded: "tides" }, { ResponseContains: "14:37" }],
  negative: [PROMPTS.negative, "NoSkillLoaded", { ResponseContains: "Oslo" }],
  writing: [
    PROMPTS.writing,
    { SkillWasLoaded: "tides" },
    { ToolWasCalled: "write_file" },
    { FileContains: { path: "tide.txt", text: "14:37" } },
  ],
};

export const TIDES = { ...SKILL, ...datasetFile(CASES) };

/** A model that knows no tide: it loads the skill only if it is listed, and gives the time only if it was told. */
export function tideScripts({ load, write }) {
  function* timeFrom(request) {
    const told = /\btides\b/.test(request) ? yield load("tides") : "";
    return /Brest is at (\d\d:\d\d)/.exec(told)?.[1] ?? "an unknown time";
  }
  return {
    *[PROMPTS.positive](request) {
      return `At ${yield* timeFrom(request)}.`;
    },
    *[PROMPTS.negative]() {
      return yield* saying("Oslo.");
    },
    *[PROMPTS.writing](request) {
      yield write("tide.txt", yield* timeFrom(request));
      return "Saved.";
    },
  };
}

// deno-lint-ignore require-yield
export function* saying(answer) {
  return answer;
}
