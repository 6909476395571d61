import { type Static, Type } from "@sinclair/typebox";
import { isRecord } from "../../support/json.ts";
import { nearest } from "../../support/text.ts";
import { EVALUATORS } from "../evaluators/all.ts";
import { unchecked } from "../evaluators/unchecked.ts";
import { readCheck, type ReadContext } from "./checks.ts";
import { conform } from "./conform.ts";
import type { Case, Check, Dataset } from "./dataset.ts";
import { readFiles, readMocks } from "./fixtures.ts";
import { caseSchema, datasetSchema } from "./schema.ts";
import type { Path } from "./source.ts";

/** As `skills new` writes it. */
const PLACEHOLDER = /^<fill in\b.*>$/is;

const CaseSchema = caseSchema(Type.Unknown());
const DatasetSchema = datasetSchema(Type.Unknown(), Type.Unknown());

/** Python datasets often wrap the prompt in a model with one field. A larger one is sent as JSON. */
function turnsOf(inputs: Static<typeof CaseSchema>["inputs"]): string[] {
  if (typeof inputs === "string") return [inputs];
  if (Array.isArray(inputs)) return inputs;
  const [only, ...others] = Object.values(inputs);
  return [typeof only === "string" && others.length === 0 ? only : JSON.stringify(inputs)];
}

/** A program's own evaluator may read the answer, whatever its group. */
function readsWork({ evaluator }: Check): boolean {
  return (EVALUATORS.get(evaluator)?.group ?? "response") === "response";
}

/** Our own format, which is that of pydantic-evals with a few more keys. */
export function readNative(context: ReadContext): Partial<Dataset> {
  const { source } = context;
  if (isRecord(source.value) && nearest("cases", Object.keys(source.value)) === undefined) {
    const hint =
      'List them under "cases", each with "inputs". If the file is for another tool, move it to a folder named files.';
    source.report([], "This looks like a dataset, but has no cases in a format that can be read.", hint);
    return {};
  }
  const dataset = conform(source, DatasetSchema, source.value, []);
  if (!dataset) return {};
  const readParts = (owner: Pick<typeof dataset, "evaluators" | "http">, path: Path) => ({
    checks: (owner.evaluators ?? []).flatMap((item, index) =>
      readCheck(context, item, [...path, "evaluators", index])
    ),
    http: owner.http && readMocks(source, owner.http, [...path, "http"]),
  });
  const shared = { ...readParts(dataset, []), sources: source.named.splice(0) };

  const names = new Set<string>();
  const cases = dataset.cases.flatMap((written, index): Case[] => {
    const path = ["cases", index];
    const item = conform(source, CaseSchema, written, path);
    if (!item) return [];
    const name = item.name ?? `Case ${index + 1}`;
    if (names.has(name)) {
      source.report([...path, "name"], `Duplicate case name "${name}".`, "Give each case its own name.");
    }
    names.add(name);
    const own = readParts(item, path);
    const turns = turnsOf(item.inputs);
    const isUnfilled = turns.some((turn) => PLACEHOLDER.test(turn));
    if (isUnfilled) {
      source.caution("unfilled", [...path, "inputs"], "This prompt is a placeholder.", "Fill it in.");
    }
    const checks = [...own.checks, ...shared.checks];
    if (item.expected_output !== undefined && !item.selection_only && !checks.some(readsWork)) {
      checks.push(
        unchecked("expected_output", "add EqualsExpected, or LLMJudge with include_expected_output"),
      );
    }
    if (dataset.report_evaluators?.length) {
      checks.push(unchecked("report_evaluators", "only pydantic-evals runs these", item.selection_only));
    }
    return [{
      name,
      turns,
      isTrigger: item.selection_only,
      unfilled: isUnfilled ? "its prompt is a placeholder: fill it in" : undefined,
      setup: item.setup === undefined ? undefined : [item.setup].flat(),
      expectedOutput: item.expected_output ?? undefined,
      metadata: item.metadata ?? undefined,
      files: item.files ? readFiles(source, item.files, [...path, "files"]) : [],
      sources: [...source.named.splice(0), ...shared.sources],
      http: own.http || shared.http ? [...own.http ?? [], ...shared.http ?? []] : undefined,
      env: { ...dataset.env, ...item.env },
      checks,
    }];
  });
  return { name: dataset.name, cases };
}
