/** The checks that a judge model decides, and the evidence that it is shown, which is never truncated. */
import { type Static, type TObject, Type } from "@sinclair/typebox";
import { ModelError } from "../../model/model.ts";
import { formatBytes } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { lineOf } from "../dataset/dataset.ts";
import { promptOf } from "../trial/identity.ts";
import { type Call, type Evidence, saidIn, type Trace } from "../trial/trace.ts";
import { contentsOf, isFile, ownChanges, pathsMatching, pathsOf, writtenFiles } from "../workspace/paths.ts";
import { findRuling, type Question, type Ruling } from "./ask_judge.ts";
import {
  type CheckContext,
  defineEvaluator,
  flag,
  onAnswer,
  quote,
  skipped,
  type Verdict,
  verdict,
} from "./evaluator.ts";
import { pathProblem } from "./files.ts";

const Rubric = Type.String({ minLength: 1, description: "Say what a good answer does." });
const PythonOnly = Type.Unknown({ description: "Accepted from pydantic-evals, with no effect." });

const SHARED_PARAMETERS = {
  model: Type.Optional(Type.String({ description: "By default --judge-model, else the model under test." })),
  include_input: flag(false),
  include_expected_output: flag(false),
  include_transcript: flag(false),
  include_files: Type.Optional(Type.Union([Type.Boolean(), Type.Array(Type.String()), Type.String()], {
    description: "Paths or globs, or false for none. By default, every file that the case wrote.",
  })),
  model_settings: Type.Optional(PythonOnly),
};
type SharedArgs = Static<TObject<typeof SHARED_PARAMETERS>>;
type ShownFiles = NonNullable<Question["files"]>;

function namedFiles({ include_files }: SharedArgs): string[] {
  return typeof include_files === "boolean" ? [] : [include_files ?? []].flat();
}

const SHARED = {
  group: "response" as const,
  needs: ({ include_transcript, include_files }: SharedArgs): Evidence[] => [
    "answer",
    ...include_transcript ? ["tool_calls" as const] : [],
    ...include_files ? ["files" as const] : [],
  ],
  problem: (args: SharedArgs) => namedFiles(args).map((path) => pathProblem({ path })).find(Boolean),
  files: namedFiles,
  judgeCalls: (): number => 1,
};

function filesShown(args: SharedArgs, trace: Trace): ShownFiles {
  // Files that the agent wrote are shown by default, or the judge would miss mistakes in them.
  const wroteFiles = trace.paths ? writtenFiles(trace.paths).length > 0 : trace.files.length > 0;
  const isWanted = args.include_files ?? (args.include_transcript || wroteFiles);
  if (!isWanted || !trace.observed.includes("files")) return [];
  const describe = (paths: string[]): ShownFiles =>
    contentsOf(trace, paths).map(({ path, size, text, problem }) =>
      text === undefined ? { path, note: `${formatBytes(size)}. ${problem}` } : { path, text }
    );
  if (namedFiles(args).length === 0) {
    const deleted = ownChanges(pathsOf(trace)).filter(({ change }) => change === "deleted");
    const notes = deleted.map(({ path }) => ({ path, note: "The agent deleted it." }));
    return [...describe(writtenFiles(pathsOf(trace))), ...notes];
  }
  const files = namedFiles(args).flatMap((pattern) => {
    const paths = pathsMatching(trace, pattern).filter(isFile).map(({ path }) => path);
    return paths.length > 0 ? describe(paths) : [{ path: pattern, note: "There is no such file." }];
  });
  return [...new Map(files.map((file) => [file.path, file])).values()];
}

function describeCall({ name, arguments: args, ok, result }: Call, files: ShownFiles): string {
  // The text of a file that the judge is shown anyway is left out, so that it does not fill the window twice.
  const replacer = (key: string, value: unknown): unknown => {
    const file = key === "content" ? files.find(({ text }) => text === value) : undefined;
    return file ? `(the text of ${file.path}, under "files")` : value;
  };
  return `${name} ${JSON.stringify(args, replacer)} ${ok ? "gave" : "failed"}: ${result}`;
}

/** The conversation and its calls in the order they happened, without the answer, which has a field of its own. */
function describeActions({ transcript, calls, answer }: Trace, files: ShownFiles): string {
  const unlisted = calls.filter(({ implied }) => !implied);
  const lines = transcript.flatMap(({ kind, name, text }, index) => {
    if (kind === "call" && unlisted.length > 0) return describeCall(unlisted.shift()!, files);
    if (kind === "skill") return `The skill ${name} was loaded.`;
    const isAnswer = index === transcript.length - 1 && text === answer;
    return kind === "user" || (kind === "assistant" && !isAnswer)
      ? lineOf({ role: kind, content: text })
      : [];
  });
  return [...lines, ...unlisted.map((call) => describeCall(call, files))].join("\n").toWellFormed() || "none";
}

/** The written prompts or, where a model played the user, all that were sent. */
function describeInput({ testCase, trace }: CheckContext): string {
  const sent = trace.transcript.filter(({ kind, delegated }) => kind === "user" && !delegated);
  return promptOf(testCase.user ? { turns: sent.map(({ text }) => text) } : testCase);
}

/** Adds the evidence that the `include_*` arguments ask for, and sends the question to the judge. */
async function ask(asked: Question, args: SharedArgs, context: CheckContext): Promise<Ruling> {
  const { testCase, testCase: { expectedOutput }, trace } = context;
  const files = filesShown(args, trace);
  const expected = typeof expectedOutput === "string" ? expectedOutput : JSON.stringify(expectedOutput);
  const earlier = args.include_transcript ? [] : saidIn(trace).slice(1);
  const afterHistory = (text: string): string => [...testCase.history?.map(lineOf) ?? [], text].join("\n");
  const question = {
    ...asked,
    model: args.model,
    earlier: earlier.length > 0 ? earlier : undefined,
    input: args.include_input ? afterHistory(describeInput(context)) : undefined,
    expected: args.include_expected_output ? expected : undefined,
    actions: args.include_transcript ? afterHistory(describeActions(trace, files)) : undefined,
    files: files.length > 0 ? files : undefined,
  };
  const reply = await context.askJudge(question);
  const ruling = findRuling(reply, question);
  if (ruling) return ruling;
  const message = `The judge's verdict is unreadable: ${quote(reply)}. Try another ${option("judge")}.`;
  throw new ModelError("bad_reply", message);
}

function abstention(reason: string): Verdict {
  return skipped(`the judge abstained. ${reason} Use an exact check, or a larger ${option("judge")}.`);
}

export const JUDGED = [
  defineEvaluator({
    ...SHARED,
    name: "LLMJudge",
    description: "A model finds that the answer meets the rubric.",
    parameters: {
      rubric: Rubric,
      ...SHARED_PARAMETERS,
      score: Type.Optional(PythonOnly),
      assertion: Type.Optional(Type.Unknown({ description: "With false, the check is skipped." })),
    },
    judgeCalls: ({ assertion }) => Number(assertion !== false),
    evaluate: onAnswer(async ({ rubric, assertion, ...args }, answer, context) => {
      if (assertion === false) {
        return { ...skipped("with assertion: false, it gives no verdict"), requested: true };
      }
      const { pass, reason } = await ask({ rubric, answer }, args, context);
      const why = `${reason} (rubric: ${quote(rubric)})`;
      return pass === null ? abstention(why) : verdict(pass!, why);
    }),
  }),
  defineEvaluator({
    ...SHARED,
    name: "StructuredJudge",
    description: "A model answers yes to the question, or finds that each named rubric is met.",
    parameters: { questions: Type.Union([Rubric, Type.Record(Type.String(), Rubric)]), ...SHARED_PARAMETERS },
    problem: (args) =>
      Object.keys(args.questions).length === 0 ? "Ask at least one question." : SHARED.problem(args),
    judgeCalls: ({ questions }) => typeof questions === "string" ? 1 : Object.keys(questions).length,
    evaluate: onAnswer(async ({ questions, ...args }, answer, context) => {
      const rubrics: [string, string][] = typeof questions === "string"
        ? [[quote(questions), `The answer to this question is yes: ${questions}`]]
        : Object.entries(questions);
      const met: string[] = [];
      const unmet: string[] = [];
      const undecided: string[] = [];
      // Each question is a call of its own, so that no verdict sways another.
      for (const [name, rubric] of rubrics) {
        const { pass, reason } = await ask({ rubric, answer }, args, context);
        (pass === null ? undecided : pass ? met : unmet).push(`${name}: ${reason}`);
      }
      if (unmet.length === 0 && undecided.length > 0) return abstention(undecided.join(" "));
      return verdict(unmet.length === 0, met.join(" "), unmet.join(" "));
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
      return fits ? SHARED.problem(args) : `Give a min_score from ${low + 1} to ${high}.`;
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
