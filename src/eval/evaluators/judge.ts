/** The checks in which a model, the judge, gives the verdict. */
import { Type } from "@sinclair/typebox";
import { readRuling, type Ruling } from "../judge/ask.ts";
import { type Included, materialOf, namedFiles } from "../judge/material.ts";
import type { Evidence } from "../trial/trace.ts";
import {
  type CheckContext,
  defineEvaluator,
  flag,
  type Question,
  quote,
  skipped,
  verdict,
} from "./evaluator.ts";
import { pathProblem } from "./files.ts";
import { onAnswer } from "./response.ts";

const Rubric = Type.String({ minLength: 1, description: "Say what a good answer does." });
const PythonOnly = Type.Optional(
  Type.Unknown({ description: "Accepted from pydantic-evals, with no effect." }),
);

const SHARED_PARAMETERS = {
  model: Type.Optional(Type.String({ description: "By default --judge-model, else the model under test." })),
  include_input: flag(false),
  include_expected_output: flag(false),
  include_transcript: flag(false),
  include_files: Type.Optional(Type.Union([Type.Boolean(), Type.Array(Type.String()), Type.String()], {
    description: "Paths or globs, or false for none. By default, every file that the case wrote.",
  })),
  model_settings: PythonOnly,
};

function filesProblem(args: Included): string | undefined {
  return namedFiles(args).map((path) => pathProblem({ path })).find(Boolean);
}

const SHARED = {
  group: "response" as const,
  needs: ({ include_transcript, include_files }: Included): Evidence[] => [
    "answer",
    ...include_transcript ? ["tool_calls" as const] : [],
    ...include_files ? ["files" as const] : [],
  ],
  problem: filesProblem,
  files: namedFiles,
  judgeCalls: (): number => 1,
};

async function ask(
  asked: Pick<Question, "rubric" | "answer" | "scale">,
  args: Included & { model?: string },
  context: CheckContext,
): Promise<Ruling> {
  const question = { ...asked, model: args.model, ...materialOf(args, context) };
  return readRuling(await context.askJudge(question), question);
}

export const JUDGED = [
  defineEvaluator({
    ...SHARED,
    name: "LLMJudge",
    description: "A model finds that the answer meets the rubric.",
    parameters: {
      rubric: Rubric,
      ...SHARED_PARAMETERS,
      score: PythonOnly,
      assertion: Type.Optional(Type.Unknown({ description: "With false, the check is skipped." })),
    },
    judgeCalls: ({ assertion }) => Number(assertion !== false),
    evaluate: onAnswer(async ({ rubric, assertion, ...args }, answer, context) => {
      if (assertion === false) {
        return { ...skipped("with assertion: false, it gives no verdict"), requested: true };
      }
      const { pass, reason } = await ask({ rubric, answer }, args, context);
      return verdict(pass!, `${reason} (rubric: ${quote(rubric)})`);
    }),
  }),
  defineEvaluator({
    ...SHARED,
    name: "StructuredJudge",
    description: "A model answers yes to the question, or finds that each named rubric is met.",
    parameters: {
      questions: Type.Union([Rubric, Type.Record(Type.String(), Rubric)]),
      ...SHARED_PARAMETERS,
    },
    problem: (args) =>
      Object.keys(args.questions).length === 0 ? "Ask at least one question." : filesProblem(args),
    judgeCalls: ({ questions }) => typeof questions === "string" ? 1 : Object.keys(questions).length,
    evaluate: onAnswer(async ({ questions, ...args }, answer, context) => {
      const rubrics: [string, string][] = typeof questions === "string"
        ? [[quote(questions), `The answer to this question is yes: ${questions}`]]
        : Object.entries(questions);
      const rulings: Ruling[] = [];
      // Each question is a call of its own, so that no verdict sways another.
      for (const [name, rubric] of rubrics) {
        const { pass, reason } = await ask({ rubric, answer }, args, context);
        rulings.push({ pass, reason: `${name}: ${reason}` });
      }
      const failed = rulings.filter(({ pass }) => !pass);
      const reasons = (failed.length > 0 ? failed : rulings).map(({ reason }) => reason);
      return verdict(failed.length === 0, reasons.join(" "));
    }),
  }),
  defineEvaluator({
    ...SHARED,
    name: "GEval",
    description: "A model follows the steps, and gives a score of at least min_score.",
    parameters: {
      criteria: Rubric,
      evaluation_steps: Type.Array(Rubric, { minItems: 1 }),
      score_range: Type.Optional(Type.Array(Type.Integer(), { default: [1, 5] })),
      min_score: Type.Optional(
        Type.Integer({ description: "By default, the first above the middle of the range." }),
      ),
      ...SHARED_PARAMETERS,
    },
    problem({ score_range = [1, 5], min_score, ...args }) {
      const [low = 0, high = 0] = score_range;
      if (score_range.length !== 2 || low >= high) return "Give score_range as [lowest, highest].";
      const fits = min_score === undefined || (min_score > low && min_score <= high);
      return fits ? filesProblem(args) : `Give a min_score from ${low + 1} to ${high}.`;
    },
    evaluate: onAnswer(async (args, answer, context) => {
      const [low, high] = (args.score_range ?? [1, 5]) as [number, number];
      const least = args.min_score ?? Math.floor((low + high) / 2) + 1;
      const steps = args.evaluation_steps.map((step, index) => `${index + 1}. ${step}`);
      const rubric = [args.criteria, "Follow these steps:", ...steps].join("\n");
      const { score, reason } = await ask({ rubric, answer, scale: [low, high] }, args, context);
      const scored = `scored ${score} of ${high}; the minimum is ${least}.`;
      return { ...verdict(score! >= least, `${scored} ${reason}`), score };
    }),
  }),
];
