import { Command } from "commander";
import { join } from "node:path";
import { renderDatasetSchema } from "../../src/eval/dataset/native.ts";
import { statOrNothing, writeAtomically } from "../../src/support/files.ts";
import { PROJECT } from "../project.ts";
import { renderCommandReference } from "./commands.ts";
import { renderDatasetKeys, renderEvaluators } from "./datasets.ts";
import { renderRuleReference } from "./rules.ts";
import { renderRuntimeTable } from "./runtime_table.ts";
import { renderBuiltInTools } from "./tools.ts";

const PAGES: Record<string, () => string> = {
  "docs/built-in-tools.md": renderBuiltInTools,
  "docs/commands.md": renderCommandReference,
  "docs/dataset-keys.md": renderDatasetKeys,
  "docs/dataset.schema.json": renderDatasetSchema,
  "docs/evaluators.md": renderEvaluators,
  "docs/rules.md": renderRuleReference,
  "docs/runtime-table.md": renderRuntimeTable,
};

const { check } = new Command("deno task docs")
  .description("Write the pages that are generated from the code.")
  .option("--check", "write nothing, and fail if a page is out of date")
  .parse(Deno.args, { from: "user" })
  .opts<{ check?: boolean }>();

for (const [page, render] of Object.entries(PAGES)) {
  const [path, text] = [join(PROJECT, page), render()];
  if (statOrNothing(path) && Deno.readTextFileSync(path) === text) {
    console.log(`${page} is up to date.`);
  } else if (check) {
    console.error(`error: ${page} is out of date. Run \`deno task docs\` and commit it.`);
    Deno.exitCode = 1;
  } else {
    writeAtomically(path, text);
    console.log(`Wrote ${page}.`);
  }
}
