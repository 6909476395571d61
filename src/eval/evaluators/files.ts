/** Checks of what a trial left in its scratch folder. */
import { Type } from "@sinclair/typebox";
import { InputError } from "../../support/errors.ts";
import { patternProblem } from "../../support/pattern.ts";
import { type Trace, whyCut } from "../trial/trace.ts";
import { contentsOf, filesMatching, isByProduct, pathsMatching, scratchPath } from "../workspace/paths.ts";
import { definerOf, flag, listOf, quote, SearchText, type Verdict, verdict } from "./evaluator.ts";
import { contains, matches, type TextKind } from "./text.ts";

const PROSE = /\.(md|markdown|txt|rst|pdf|docx|xlsx|pptx)$/i;
/** A failed command is shown by the end of its output, which is where the cause usually is. */
const OUTPUT_SHOWN = 250;
const PATHS_SHOWN = 5;

const defineFileCheck = definerOf("response", "files");

const path = Type.String({ minLength: 1, description: "Give a path or a glob in the scratch folder." });

export function pathProblem({ path }: { path: string }): string | undefined {
  return scratchPath(path) === undefined ? "Give a path inside the scratch folder." : undefined;
}

/** Passes if any file that `pattern` matches passes `test`. */
function searchFiles(
  trace: Trace,
  pattern: string,
  test: (text: string, kind: TextKind) => boolean,
  [found, notFound]: [string, string],
): Verdict {
  const files = contentsOf(trace, filesMatching(trace, pattern));
  if (files.length === 0) return verdict(false, `there is no file ${pattern}`);
  const file = files.find(({ path, text }) =>
    text !== undefined && test(text, PROSE.test(path) ? "prose" : "code")
  );
  if (file) return verdict(true, `${file.path} ${found}`);
  return verdict(false, (files.length === 1 && files[0]!.problem) || `${pattern} ${notFound}`);
}

function firstOf(items: string[]): string {
  return listOf(items.slice(0, PATHS_SHOWN)) + (items.length > PATHS_SHOWN ? " and more" : "");
}

export const FILES = [
  defineFileCheck({
    name: "FileContains",
    description: "The file is in the scratch folder, and contains the text if one is given.",
    parameters: { path, text: Type.Optional(SearchText), case_sensitive: flag(false) },
    problem: pathProblem,
    files: ({ path }) => [path],
    evaluate({ path, text, case_sensitive = false }, { trace }) {
      if (text === undefined) {
        // The trace has a link that leads to no file as an empty file with no text.
        const isDeadLink = (name: string): boolean =>
          trace.files.some((file) => file.path === name && file.isOpaque && file.size === 0);
        const file = filesMatching(trace, path).find((name) => !isDeadLink(name));
        return verdict(file !== undefined, file ? `${file} exists` : `there is no file ${path}`);
      }
      return searchFiles(trace, path, (content, kind) => contains(content, text, case_sensitive, kind), [
        `contains ${quote(text)}`,
        `does not contain ${quote(text)}`,
      ]);
    },
  }),
  defineFileCheck({
    name: "FileMatches",
    description: "The file, or one that the glob names, matches the regular expression.",
    parameters: { path, pattern: SearchText, case_sensitive: flag(false) },
    problem: (args) => pathProblem(args) ?? patternProblem(args.pattern),
    files: ({ path }) => [path],
    evaluate: ({ path, pattern, case_sensitive }, { trace }) =>
      searchFiles(trace, path, (content, kind) => matches(content, pattern, case_sensitive, kind), [
        `matches /${pattern}/`,
        `does not match /${pattern}/`,
      ]),
  }),
  defineFileCheck({
    name: "FileUnchanged",
    forbids: true,
    description: "What the path or glob names is as it was when the first turn began.",
    parameters: { path },
    problem: pathProblem,
    evaluate({ path }, { trace }) {
      const named = pathsMatching(trace, path);
      // Caches that tools create by themselves count only if the check names them.
      const touched = named.filter(({ path: found, change }) =>
        change !== "unchanged" && !(change === "created" && isByProduct(found) && !isByProduct(path))
      );
      if (touched.length > 0) {
        return verdict(false, firstOf(touched.map(({ path, change }) => `${path} was ${change}`)));
      }
      const existed = named.some(({ change }) => change === "unchanged");
      return verdict(existed, existed ? `${path} is unchanged` : `the case starts with no ${path}`);
    },
  }),
  defineFileCheck({
    name: "FileAbsent",
    forbids: true,
    description: "The scratch folder holds no file, folder or link with this path or glob.",
    parameters: { path },
    problem: pathProblem,
    evaluate({ path }, { trace }) {
      const found = pathsMatching(trace, path).filter(({ change }) => change !== "deleted");
      return found.length === 0
        ? verdict(true, `there is no ${path}`)
        : verdict(false, `${firstOf(found.map(({ path }) => path))} should not exist`);
    },
  }),
  defineFileCheck({
    name: "CommandSucceeds",
    description: "The command, run in the scratch folder afterwards, exits 0.",
    parameters: {
      command: Type.String({ pattern: "\\S", title: "a command" }),
      output_contains: Type.Optional(SearchText),
      timeout: Type.Optional(Type.Number({ minimum: 0.1, description: "In seconds; by default 120." })),
    },
    command: ({ command, timeout }) => ({ command, timeout }),
    evaluate({ command, timeout, output_contains }, { trace }) {
      const result = trace.commands?.find((run) => run.command === command && run.timeout === timeout);
      if (!result && whyCut(trace)) return verdict(false, `${quote(command)} was not run: ${whyCut(trace)}`);
      if (!result) throw new InputError(`${quote(command)} was not run in this trial. Run the case again.`);
      const { output } = result;
      const end = output.length > OUTPUT_SHOWN ? `…${output.slice(-OUTPUT_SHOWN).toWellFormed()}` : output;
      if (result.failure) return verdict(false, `${quote(command)}: ${result.failure}\n${end}`.trimEnd());
      return output_contains === undefined || contains(output, output_contains, true, "code")
        ? verdict(true, `${quote(command)} succeeded`)
        : verdict(false, `${quote(command)} did not print ${quote(output_contains)}, but:\n${end}`);
    },
  }),
];
