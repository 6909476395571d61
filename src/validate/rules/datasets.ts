import type { Problem, Rule, RuleGroup } from "../rule.ts";

const dataset: Rule = {
  id: "dataset",
  severity: "error",
  summary: "`agent eval` would refuse a dataset.",
  explanation:
    "Datasets in the project's `evals/` and `tests/evals/`, and in each skill's `evals/`, are read as " +
    "`agent eval` reads them: syntax, evaluators and their arguments, skill names and fixture files.",
};

export const datasets: RuleGroup = {
  title: "Datasets",
  rules: [dataset],
  async checkCatalogue(catalogue): Promise<Problem[]> {
    if (catalogue.datasets.length === 0) return [];
    const { checkDatasetFile } = await import("../../eval/dataset/check.ts");
    return catalogue.datasets
      .flatMap((file) => checkDatasetFile(file, catalogue.registry()))
      .map(({ message, hint, ...at }) => ({ rule: dataset, at, message, hint }));
  },
};
