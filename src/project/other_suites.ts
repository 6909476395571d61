/** Knows other tools' suites by their files: those that we import, and those that we only name. */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readFolder } from "../skill/files.ts";
import { textOrNothing } from "../support/files.ts";
import { LIMITS } from "../support/limits.ts";
import { walk } from "../support/walk.ts";

/** The search for suites stays this shallow and short, since a repository may be huge. */
const MAX_DEPTH = 5;
const MAX_ENTRIES = 20_000;

/** Whether a file stands for a case of `claude plugin eval`. A folder with both files is known by its case.yaml. */
export function isPluginCase(file: string): boolean {
  const hasBeside = (name: string): boolean => existsSync(join(dirname(file), name));
  if (basename(file) === "prompt.md") return hasBeside("graders") && !hasBeside("case.yaml");
  return basename(file) === "case.yaml" &&
    (hasBeside("graders") ||
      /^(schema_version|execution)\s*:/m.test(textOrNothing(file, LIMITS.sourceBytes) ?? ""));
}

/** The tool whose suite this file starts, if it is one that we do not run. */
export function otherToolOf(file: string): string | undefined {
  const name = basename(file);
  if (/^promptfooconfig\b.*\.(ya?ml|json|[cm]?[jt]s)$/.test(name)) return "promptfoo";
  const isTask = name === "task.toml" && existsSync(file) &&
    existsSync(join(dirname(file), "instruction.md"));
  return isTask ? "Harbor" : undefined;
}

/** The files below `folder` that start a suite of any tool, going by their names. */
export function suitesBelow(folder: string): string[] {
  const found: string[] = [];
  for (const entry of walk(folder, { list: readFolder, onError() {} }).take(MAX_ENTRIES)) {
    const { name, path, fullPath } = entry;
    entry.enter &&= path.split("/").length <= MAX_DEPTH && !/^(fixtures?|files|test-?data)$/.test(name);
    const isSuite = name === "evals.json" || otherToolOf(fullPath) || isPluginCase(fullPath) ||
      (name === "eval.yaml" && existsSync(join(dirname(fullPath), "tasks")));
    if (isSuite) found.push(fullPath);
  }
  return found;
}
