import { createRegistry, withRequired } from "../../skill/registry.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import type { Caution, DatasetProblem } from "./dataset.ts";
import { readDataset } from "./read.ts";

export interface DatasetCheck {
  /** The mistakes for which `eval` refuses a file. */
  problems: DatasetProblem[];
  /** Those for which it does so only without `--include-skills bundled`. */
  needBundled: DatasetProblem[];
  /** It only warns of these. */
  cautions: Caution[];
}

/** What `eval` sees by default: of the bundled skills, only those that are required, unless there are no others. */
function withoutSpareBundled(registry: SkillRegistry): SkillRegistry {
  const own = registry.skills.filter(({ source }) => source !== "bundled");
  return own.length === 0 ? registry : createRegistry(withRequired(own, registry.find), registry.problems);
}

export function checkDatasetFiles(files: string[], registry: SkillRegistry): DatasetCheck[] {
  const byDefault = withoutSpareBundled(registry);
  return files.map((file) => {
    const plain = readDataset(file, byDefault);
    const { problems, cautions } = plain.problems.length > 0 ? readDataset(file, registry) : plain;
    const needBundled = plain.problems.filter(({ line, column }) =>
      !problems.some((other) => other.line === line && other.column === column)
    );
    return { problems, needBundled, cautions };
  });
}
