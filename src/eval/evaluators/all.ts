import { BUDGET } from "./budget.ts";
import type { Evaluator } from "./evaluator.ts";
import { FILES } from "./files.ts";
import { JUDGED } from "./judge.ts";
import { LOADING } from "./loading.ts";
import { RESPONSE } from "./response.ts";
import { SELECTION } from "./selection.ts";
import { TOOL_CALLS } from "./tool_calls.ts";

export const EVALUATORS: ReadonlyMap<string, Evaluator> = new Map(
  [...SELECTION, ...LOADING, ...TOOL_CALLS, ...RESPONSE, ...FILES, ...JUDGED, ...BUDGET]
    .map((evaluator) => [evaluator.name, evaluator]),
);
