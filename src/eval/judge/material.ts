/** Chooses what the judge is shown of a trial. Nothing that it is shown is shortened. */
import { formatBytes } from "../../support/files.ts";
import type { CheckContext, Question } from "../evaluators/evaluator.ts";
import { promptOf } from "../trial/identity.ts";
import { type Call, saidIn, type Trace } from "../trial/trace.ts";
import { contentsOf, isFile, ownChanges, pathsMatching, pathsOf, writtenFiles } from "../workspace/paths.ts";

export interface Included {
  include_input?: boolean;
  include_expected_output?: boolean;
  include_transcript?: boolean;
  /** True stands for every file that the case wrote. It is the default. */
  include_files?: boolean | string | string[];
}

type ShownFiles = NonNullable<Question["files"]>;

export function namedFiles({ include_files }: Included): string[] {
  return typeof include_files === "boolean" ? [] : [include_files ?? []].flat();
}

function describeFiles(trace: Trace, paths: string[]): ShownFiles {
  return contentsOf(trace, paths).map(({ path, size, text, problem }) =>
    text === undefined ? { path, note: `${formatBytes(size)}. ${problem}` } : { path, text }
  );
}

function filesShown(included: Included, trace: Trace): ShownFiles {
  // A judge who is not shown a file cannot find fault with it.
  const wroteFiles = trace.paths ? writtenFiles(trace.paths).length > 0 : trace.files.length > 0;
  const isWanted = included.include_files ?? (included.include_transcript || wroteFiles);
  if (!isWanted || !trace.observed.includes("files")) return [];
  const named = namedFiles(included);
  if (named.length === 0) {
    const deleted = ownChanges(pathsOf(trace)).filter(({ change }) => change === "deleted");
    const notes = deleted.map(({ path }) => ({ path, note: "The agent deleted it." }));
    return [...describeFiles(trace, writtenFiles(pathsOf(trace))), ...notes];
  }
  const files = named.flatMap((pattern) => {
    const paths = pathsMatching(trace, pattern).filter(isFile).map(({ path }) => path);
    return paths.length > 0
      ? describeFiles(trace, paths)
      : [{ path: pattern, note: "There is no such file." }];
  });
  return [...new Map(files.map((file) => [file.path, file])).values()];
}

function describeCall({ name, arguments: args, ok, result }: Call, files: ShownFiles): string {
  // The text of a file that the judge is shown anyway is left out, so that it does not fill the window twice.
  const once = (key: string, value: unknown): unknown => {
    const file = key === "content" && files.find(({ text }) => text === value);
    return file ? `(the text of ${file.path}, under "files")` : value;
  };
  return `${name} ${JSON.stringify(args, once)} ${ok ? "gave" : "failed"}: ${result}`;
}

/** The conversation and its calls in the order they happened, without the answer, which has a field of its own. */
function describeActions({ transcript, calls, answer }: Trace, files: ShownFiles): string {
  const unlisted = calls.filter(({ implied }) => !implied);
  const lines = transcript.flatMap(({ kind, name, text }, index) => {
    if (kind === "call" && unlisted.length > 0) return describeCall(unlisted.shift()!, files);
    if (kind === "skill") return `The skill ${name} was loaded.`;
    const isAnswer = index === transcript.length - 1 && text === answer;
    return kind === "user" || (kind === "assistant" && !isAnswer) ? `${kind}: ${JSON.stringify(text)}` : [];
  });
  return [...lines, ...unlisted.map((call) => describeCall(call, files))].join("\n").toWellFormed() || "none";
}

export function materialOf(
  included: Included,
  { testCase, trace }: CheckContext,
): Pick<Question, "earlier" | "input" | "expected" | "actions" | "files"> {
  const { expectedOutput } = testCase;
  const files = filesShown(included, trace);
  const expected = typeof expectedOutput === "string" ? expectedOutput : JSON.stringify(expectedOutput);
  const earlier = included.include_transcript ? [] : saidIn(trace).slice(1);
  return {
    earlier: earlier.length > 0 ? earlier : undefined,
    input: included.include_input ? promptOf(testCase) : undefined,
    expected: included.include_expected_output ? expected : undefined,
    actions: included.include_transcript ? describeActions(trace, files) : undefined,
    files: files.length > 0 ? files : undefined,
  };
}
