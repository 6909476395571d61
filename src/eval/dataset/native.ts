import { type Static, Type } from "@sinclair/typebox";
import { readCheck, type ReadContext } from "./checks.ts";
import { conform } from "./conform.ts";
import type { Case, Dataset } from "./dataset.ts";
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

/** Our own format, which is that of pydantic-evals with a few more keys. */
export function readNative(context: ReadContext): Partial<Dataset> {
  const { source } = context;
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
      checks: [...own.checks, ...shared.checks],
    }];
  });
  if (dataset.report_evaluators?.length) context.warnings.add("report_evaluators are not run.");
  return { name: dataset.name, cases };
}
