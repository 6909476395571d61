/** Our own dataset format, which is that of pydantic-evals with a few more keys. */
import { type TSchema, Type } from "@sinclair/typebox";
import { isRecord } from "../../support/json.ts";
import { CLOSED } from "../../support/json_schema.ts";
import { nearest } from "../../support/text.ts";
import { EVALUATORS, unchecked } from "../evaluators/all.ts";
import type { Evaluator } from "../evaluators/evaluator.ts";
import { ChecksSchema, readCheck } from "./checks.ts";
import { checkedLater, conform, Prompt } from "./conform.ts";
import { CONVERSATION_KEYS, readConversation } from "./conversation.ts";
import type { Check, Path } from "./dataset.ts";
import { FilesSchema, readCaseFiles } from "./fixtures.ts";
import { MOCK_KEYS, readMocks } from "./mocks.ts";
import { claimName, type ReadContext } from "./source.ts";

/** The prompt that `agent skills new` writes for the author to replace. */
const PLACEHOLDER = /^<fill in\b.*>$/is;

/** Keys that can be set on one case, or on the dataset for all its cases. */
const { properties: SHARED_KEYS } = Type.Partial(Type.Object({
  evaluators: ChecksSchema,
  ...MOCK_KEYS,
  env: Type.Record(Type.String(), Type.String(), {
    description: "Values for the variables that skills declare.",
  }),
}));

const CaseSchema = Type.Object({
  name: Type.Optional(Type.String({ description: "Unique in the dataset." })),
  ...CONVERSATION_KEYS,
  expected_output: Type.Optional(Type.Unknown({ description: "For EqualsExpected and LLMJudge." })),
  metadata: Type.Optional(Type.Unknown({ description: "Free-form. --filter KEY=VALUE selects by it." })),
  files: Type.Optional(FilesSchema),
  hidden_files: Type.Optional(Type.Union(FilesSchema.anyOf, {
    description: 'As "files", but copied in after the last turn, for CommandSucceeds.',
  })),
  setup: Type.Optional(Type.Union([Type.Array(Prompt), Prompt], {
    description: "Commands to run in the scratch folder before the first turn.",
  })),
  selection_only: Type.Optional(Type.Boolean({ description: "End the case once its selection is known." })),
  ...SHARED_KEYS,
}, CLOSED);

const DatasetSchema = Type.Object({
  $schema: Type.Optional(Type.String()),
  name: Type.Optional(Type.String({ description: "By default, the file's name." })),
  description: Type.Optional(Type.String({ description: "A note for readers." })),
  cases: Type.Array(
    checkedLater({ ...CaseSchema, oneOf: [{ required: ["inputs"] }, { required: ["turns"] }] }),
    {
      description: 'List the cases under "cases", each with "inputs".',
    },
  ),
  ...SHARED_KEYS,
  report_evaluators: Type.Optional(
    Type.Array(Type.Unknown(), { description: "Not run: each case gets a skipped check." }),
  ),
}, CLOSED);

/** The schemas of the forms that this evaluator accepts: `Name`, `Name: first_argument`, `Name: {arguments}`. */
function writtenForms({ name, description, parameters }: Evaluator): TSchema[] {
  const required = parameters.required?.length ?? 0;
  const first = Object.values(parameters.properties)[0]!;
  const value = Type.Union([parameters, ...required <= 1 ? [first] : []], { description });
  const keyed = Type.Object({ [name]: value }, CLOSED);
  return required === 0 ? [Type.Literal(name, { description }), keyed] : [keyed];
}

/** The text of docs/dataset.schema.json, which gives editors completion and checks. */
export function renderDatasetSchema(): string {
  const schema = {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Dataset for agent eval",
    ...DatasetSchema,
    definitions: { evaluator: { anyOf: [...EVALUATORS.values()].flatMap(writtenForms) } },
  };
  return `${JSON.stringify(schema, null, 2)}\n`;
}

/** Whether a check reads the answer or the files. A custom evaluator is assumed to. */
function readsWork({ evaluator }: Check): boolean {
  return (EVALUATORS.get(evaluator)?.group ?? "response") === "response";
}

export function readNative(context: ReadContext): void {
  const { source, dataset } = context;
  if (isRecord(source.value) && nearest("cases", Object.keys(source.value)) === undefined) {
    const message = "This looks like a dataset, but has no cases in a format that can be read.";
    const otherwise = "If the file is for another tool, move it to a folder named files.";
    return source.report([], message, `List them under "cases", each with "inputs". ${otherwise}`);
  }
  const top = conform(source, DatasetSchema, source.value, []);
  if (!top) return;
  dataset.name = top.name ?? dataset.name;
  const readChecks = (written: unknown[] = [], path: Path): Check[] =>
    written.flatMap((item, at) => readCheck(context, item, [...path, "evaluators", at]) ?? []);
  const mocks = readMocks(context, top, []);
  const shared = { checks: readChecks(top.evaluators, []), sources: context.fixtures.splice(0) };

  for (const [index, written] of top.cases.entries()) {
    const path = ["cases", index];
    const item = conform(source, CaseSchema, written, path);
    if (!item) continue;
    const name = item.name ?? `Case ${index + 1}`;
    claimName(context, name, path, "name");
    const conversation = readConversation(context, item, path);
    const isUnfilled = conversation.turns.some((turn) => PLACEHOLDER.test(turn));
    if (isUnfilled) {
      const at = [...path, item.turns ? "turns" : "inputs"];
      source.caution("unfilled", at, "This prompt is a placeholder.", "Fill it in.");
    }
    const checks = [...conversation.checks, ...readChecks(item.evaluators, path), ...shared.checks];
    if (item.expected_output !== undefined && !item.selection_only && !checks.some(readsWork)) {
      const remedy = "add EqualsExpected, or LLMJudge with include_expected_output";
      checks.push(unchecked("expected_output", remedy));
    }
    if (top.report_evaluators?.length) {
      checks.push(unchecked("report_evaluators", "only pydantic-evals runs these", item.selection_only));
    }
    dataset.cases.push({
      name,
      ...conversation,
      isTrigger: item.selection_only,
      unfilled: isUnfilled ? "its prompt is not filled in" : undefined,
      setup: item.setup === undefined ? undefined : [item.setup].flat(),
      expectedOutput: item.expected_output ?? undefined,
      metadata: item.metadata ?? undefined,
      ...readCaseFiles(context, item, path),
      ...readMocks(context, item, path, mocks),
      sources: [...context.fixtures.splice(0), ...shared.sources],
      env: { ...top.env, ...item.env },
      checks,
    });
  }
}
