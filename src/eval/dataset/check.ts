import type { SkillRegistry } from "../../skill/skill.ts";
import type { DatasetProblem } from "./dataset.ts";
import { readDataset } from "./read.ts";

/** The mistakes for which `eval` would refuse this file. */
export function checkDatasetFile(file: string, registry: SkillRegistry): DatasetProblem[] {
  return readDataset(file, registry).problems.map((problem) => ({ ...problem, file }));
}
