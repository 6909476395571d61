/** Checks of what a trial left in its scratch folder. */
import { Type } from "@sinclair/typebox";
import { InputError } from "../../support/errors.ts";
import { patternProblem } from "../../support/pattern.ts";
import { type Trace, whyCut } from "../trial/trace.ts";
import { contentsOf, filesMatching, isByProduct, pathsMatching, scratchPath } from "../workspace/paths.ts";
import { definerOf, flag, listOf, quote, SearchText, type Verdict, verdict } from "./evaluator.ts";
import { contains, matches } from "./text.ts";

const PROSE = /\.(md|markdown|txt|rst|pdf|docx|xlsx|pptx)$/i;
/** How many characters of a failed command's output are shown, from the end, where the cause usually is. */
const OUTPUT_SHOWN = 250;
const PATHS_SHOWN = 5;

const defineFileCheck = definerOf("response", "files");

const path = Type.String({ minLength: 1, description: "Give a path or a glob in the scratch folder." });

export function pathProblem({ path }: { path: string }): string | undefined {
  return scratchPath(path) === undefined ? "Give a path inside the scratch folder." : undefined;
}

type Sought = { text: string } | { pattern: string };
type Search = Sought & { path: string; case_sensitive?: boolean; negate?: boolean };

/** Passes if a file that `path` names has what is sought or, with `negate`, if there is such a file and none has. */
function search(trace: Trace, sought: Search): Verdict {
  const { path: glob, case_sensitive = false, negate = false } = sought;
  const [test, needle, does, doesNot] = "text" in sought
    ? [contains, sought.text, `contains ${quote(sought.text)}`, `does not contain ${quote(sought.text)}`]
    : [matches, sought.pattern, `matches /${sought.pattern}/`, `does not match /${sought.pattern}/`];
  const files = contentsOf(trace, filesMatching(trace, glob));
  const found = files.find(({ path, text }) =>
    text !== undefined && test(text, needle, case_sensitive, PROSE.test(path) ? "prose" : "code")
  );
  if (found) return verdict(!negate, `${found.path} ${does}`);
  if (files.length === 0) return verdict(false, `there is no file ${glob}`);
  const problem = files.every(({ problem }) => problem) ? files[0]!.problem : undefined;
  return verdict(negate && !problem, problem ?? `${glob} ${doesNot}`);
}

function shortList(items: string[]): string {
  return listOf(items.slice(0, PATHS_SHOWN)) + (items.length > PATHS_SHOWN ? " and more" : "");
}

export const FILES = [
  defineFileCheck("FileContains", {
    description: "The file is in the scratch folder, and contains the text if one is given.",
    parameters: { path, text: Type.Optional(SearchText), case_sensitive: flag(false) },
    problem: pathProblem,
    files: ({ path }) => [path],
    evaluate({ path, text, case_sensitive }, { trace }) {
      if (text === undefined) {
        // The trace stores a broken symlink as an empty, opaque file.
        const isBrokenSymlink = (name: string): boolean =>
          trace.files.some((file) => file.path === name && file.isOpaque && file.size === 0);
        const file = filesMatching(trace, path).find((name) => !isBrokenSymlink(name));
        return verdict(file !== undefined, `${file} exists`, `there is no file ${path}`);
      }
      return search(trace, { path, text, case_sensitive });
    },
  }),
  defineFileCheck("FileNotContains", {
    forbids: true,
    description: "The file exists, and no file that the path or glob names contains the text.",
    parameters: { path, text: SearchText, case_sensitive: flag(false) },
    problem: pathProblem,
    files: ({ path }) => [path],
    evaluate: (args, { trace }) => search(trace, { ...args, negate: true }),
  }),
  defineFileCheck("FileMatches", {
    forbids: ({ negate = false }) => negate,
    description:
      "The file, or one that the glob names, matches the regular expression. With `negate`, none does.",
    parameters: { path, pattern: SearchText, case_sensitive: flag(false), negate: flag(false) },
    problem: (args) => pathProblem(args) ?? patternProblem(args.pattern),
    files: ({ path }) => [path],
    evaluate: (args, { trace }) => search(trace, args),
  }),
  defineFileCheck("FileUnchanged", {
    forbids: true,
    description: "Nothing that matches the path or glob has changed since the first turn began.",
    parameters: { path },
    problem: pathProblem,
    evaluate({ path }, { trace }) {
      const named = pathsMatching(trace, path);
      // Caches that tools create by themselves count only if the check names them.
      const touched = named.filter(({ path: found, change }) =>
        change !== "unchanged" && !(change === "created" && isByProduct(found) && !isByProduct(path))
      ).map(({ path, change }) => `${path} was ${change}`);
      if (touched.length > 0) return verdict(false, shortList(touched));
      const existed = named.some(({ change }) => change === "unchanged");
      return verdict(existed, `${path} is unchanged`, `the case starts with no ${path}`);
    },
  }),
  defineFileCheck("FileAbsent", {
    forbids: true,
    description: "The scratch folder holds no file, folder or link with this path or glob.",
    parameters: { path },
    problem: pathProblem,
    evaluate({ path }, { trace }) {
      const found = pathsMatching(trace, path).filter(({ change }) => change !== "deleted");
      const listed = shortList(found.map(({ path }) => path));
      return verdict(found.length === 0, `there is no ${path}`, `${listed} should not exist`);
    },
  }),
  defineFileCheck("CommandSucceeds", {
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
