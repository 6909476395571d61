/** Knows other tools' suites by their files: those that we import, and those that we only name. */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readFolder } from "../skill/files.ts";
import { statOrNothing, textOrNothing } from "../support/files.ts";
import { isRecord } from "../support/json.ts";
import { LIMITS } from "../support/limits.ts";
import { walk } from "../support/walk.ts";

/** The search for suites stays this shallow and short, since a repository may be huge. */
const MAX_DEPTH = 5;
const MAX_ENTRIES = 20_000;

/** Whether a file stands for a case of `claude plugin eval`. A folder with both files is known by its case.yaml. */
export function isPluginCase(file: string): boolean {
  const [name, folder] = [basename(file), dirname(file)];
  if (name !== "prompt.md" && name !== "case.yaml") return false;
  const hasGraders = statOrNothing(join(folder, "graders"))?.isDirectory === true;
  if (name === "prompt.md") return hasGraders && !isPluginCase(join(folder, "case.yaml"));
  // Other programs use this name too, so it takes two signs.
  const text = textOrNothing(file, LIMITS.sourceBytes);
  const keys = text?.match(/^(schema_version|execution|graders)\s*:/gm) ?? [];
  const signs = keys.length + Number(hasGraders) + Number(existsSync(join(folder, "prompt.md")));
  return text !== undefined && signs >= 2 && !/^cases\s*:/m.test(text);
}

export function isWazaSuite(value: unknown): boolean {
  if (!isRecord(value)) return false;
  const listsFiles = Array.isArray(value.tasks) &&
    value.tasks.some((task) => typeof task === "string" && /\.ya?ml$/.test(task));
  return listsFiles || ("skill" in value && ("tasks_from" in value || ("tasks" in value && "name" in value)));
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
    const isSuite = /^(evals|eval_queries|trigger[-_](evals?|queries))\.json$/.test(name) ||
      otherToolOf(fullPath) || isPluginCase(fullPath) ||
      (name === "eval.yaml" && existsSync(join(dirname(fullPath), "tasks")));
    if (isSuite) found.push(fullPath);
  }
  return found;
}
