import type { DatasetProblem } from "../../eval/dataset/dataset.ts";
import { defineRule, type Problem, type Rule, type RuleGroup } from "../rule.ts";

const dataset = defineRule("dataset", "error", {
  summary: "`agent eval` would refuse a dataset.",
  explanation: "Datasets in `evals/` and `tests/evals/`, of the project and of each skill, are read as " +
    "`agent eval` reads them: syntax, evaluators and their arguments, skill names and fixture files.",
});

const misspeltTool = defineRule("dataset-tool", "warning", {
  summary: "A dataset misspells a tool's name.",
  explanation:
    "`ToolNotCalled` then ends in an error, and the other checks always fail. Only a near miss of a " +
    "built-in tool, or of one that a skill's code spells out, is reported.",
});

const bundledSkill = defineRule("dataset-skill", "note", {
  summary: "A dataset names a bundled skill that no skill of the project requires.",
  explanation: "`agent eval` refuses it, unless it is given `--include-skills bundled`.",
});

const doubtful = defineRule("dataset-doubt", "note", {
  summary: "A dataset may not test what its author thinks.",
  explanation:
    "YAML may cut a text at ` #`, a check names a tool that nothing has, or a prompt is still a placeholder.",
});

const USE_BUNDLED =
  "It is a bundled skill. Name one of yours, or run agent eval with --include-skills bundled.";

function asProblem(rule: Rule, { message, hint, file, line, column }: DatasetProblem): Problem {
  return { rule, at: { file, line, column }, message, hint };
}

/** The dataset reader does the checking, so that `validate` and `eval` cannot disagree. */
export const datasets: RuleGroup = {
  title: "Datasets",
  rules: [dataset, misspeltTool, bundledSkill, doubtful],
  async checkCollection(collection) {
    if (collection.datasets.length === 0) return [];
    const { checkDatasetFiles } = await import("../../eval/dataset/read.ts");
    const checks = checkDatasetFiles(collection.datasets, collection.registry(), collection.workingFolder);
    return checks.flatMap((check) => [
      ...check.problems.map((problem) => asProblem(dataset, problem)),
      ...check.cautions.map((one) => asProblem(one.kind === "misspelt_tool" ? misspeltTool : doubtful, one)),
      ...check.needBundled.map((problem) => asProblem(bundledSkill, { ...problem, hint: USE_BUNDLED })),
    ]);
  },
};
