import { renderDatasetSchema } from "../../src/eval/dataset/native.ts";
import { BUDGETS } from "../../src/eval/evaluators/budget.ts";
import { COMMANDS } from "../../src/eval/evaluators/commands.ts";
import { FILES } from "../../src/eval/evaluators/files.ts";
import { JUDGED } from "../../src/eval/evaluators/judge.ts";
import { RESPONSE } from "../../src/eval/evaluators/response.ts";
import { SKILLS } from "../../src/eval/evaluators/skills.ts";
import { TOOL_CALLS } from "../../src/eval/evaluators/tool_calls.ts";
import { keysOf, page, type Schema, table } from "./markdown.ts";

const EVALUATOR_GROUPS = {
  "Skills": SKILLS,
  "The answer": RESPONSE,
  "Tools and commands": [...TOOL_CALLS, ...COMMANDS],
  "Files": FILES,
  "The judge": JUDGED,
  "Budgets": BUDGETS,
};

/** The text of docs/evaluators.md. */
export function renderEvaluators(): string {
  return page(
    "Evaluators",
    "These are the checks that a [dataset](evals.md) can use, and [How checks work](checks.md) has their common rules.",
    "Write a check as `Name`, as `Name: first_argument`, or as `Name: { argument: value }`. Below, `?` marks an " +
      "optional argument, and the first value after `=` is the default. Every check also takes `evaluation_name`, " +
      "a label for reports.",
    ...Object.entries(EVALUATOR_GROUPS).flatMap(([title, evaluators]) => [
      `## ${title}`,
      table(
        ["Evaluator", "Arguments", "Passes when"],
        evaluators.map(({ name, parameters, description }) => [
          `\`${name}\``,
          keysOf(parameters, ["evaluation_name"]),
          description,
        ]),
      ),
    ]),
  );
}

/** The text of docs/dataset-keys.md. */
export function renderDatasetKeys(): string {
  const ofDataset: Record<string, Schema> = JSON.parse(renderDatasetSchema()).properties;
  const ofCase = ofDataset.cases!.items!.properties!;
  const tableOf = (keys: Record<string, Schema>, isListed: (name: string) => boolean): string =>
    table(
      ["Key", "Meaning", "Its own keys"],
      Object.entries(keys).filter(([name, { description }]) => description && isListed(name))
        .map(([name, schema]) => [`\`${name}\``, schema.description!, keysOf(schema.items ?? schema)]),
    );
  const isShared = (name: string): boolean => name !== "name" && name in ofCase && name in ofDataset;
  return page(
    "Dataset keys",
    "[Evals](evals.md) and [Conversations and mocks](conversations.md) show these keys in use. A `?` marks an optional one.",
    "## On a case",
    tableOf(ofCase, (name) => !isShared(name)),
    "## On a case, or on the dataset for all its cases",
    tableOf(ofCase, isShared),
    "## On the dataset",
    tableOf(ofDataset, (name) => !isShared(name)),
  );
}
