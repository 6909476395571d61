import type { Caution, DatasetProblem } from "../../eval/dataset/dataset.ts";
import type { Problem, Rule, RuleGroup } from "../rule.ts";

const dataset: Rule = {
  id: "dataset",
  severity: "error",
  summary: "`agent eval` would refuse a dataset.",
  explanation: "Datasets in `evals/` and `tests/evals/`, of the project and of each skill, are read as " +
    "`agent eval` reads them: syntax, evaluators and their arguments, skill names and fixture files.",
};

const misspeltTool: Rule = {
  id: "dataset-tool",
  severity: "warning",
  summary: "A dataset misspells a tool's name.",
  explanation:
    "`ToolNotCalled` then ends in an error, and the other checks always fail. Only a near miss of a " +
    "built-in tool, or of one that a skill's code spells out, is reported.",
};

const bundledSkill: Rule = {
  id: "dataset-skill",
  severity: "note",
  summary: "A dataset names a bundled skill that no skill of the project requires.",
  explanation: "`agent eval` refuses it, unless it is given `--include-skills bundled`.",
};

const doubtful: Rule = {
  id: "dataset-doubt",
  severity: "note",
  summary: "A dataset may not test what its author thinks.",
  explanation:
    "YAML may cut a text at ` #`, a check names a tool that nothing has, or a prompt is still a placeholder.",
};

function ruleOf({ kind }: Caution): Rule {
  return kind === "misspelt_tool" ? misspeltTool : doubtful;
}

function asProblem(
  rule: Rule,
  { message, hint, file, line, column }: DatasetProblem,
  remedy: string = hint,
): Problem {
  return { rule, at: { file, line, column }, message, hint: remedy };
}

export const datasets: RuleGroup = {
  title: "Datasets",
  rules: [dataset, misspeltTool, bundledSkill, doubtful],
  async checkCollection(collection): Promise<Problem[]> {
    if (collection.datasets.length === 0) return [];
    const { checkDatasetFiles } = await import("../../eval/dataset/read.ts");
    const remedy =
      "It is a bundled skill. Name one of yours, or run agent eval with --include-skills bundled.";
    return checkDatasetFiles(collection.datasets, collection.registry()).flatMap((check) => [
      ...check.problems.map((problem) => asProblem(dataset, problem)),
      ...check.cautions.map((caution) => asProblem(ruleOf(caution), caution)),
      ...check.needBundled.map((problem) => asProblem(bundledSkill, problem, remedy)),
    ]);
  },
};
