/** The tools that list and search the user's files. */
import { basename, dirname, isAbsolute, join, posix } from "node:path";
import { Type } from "@sinclair/typebox";
import picomatch from "picomatch";
import { InputError } from "../../support/errors.ts";
import { formatBytes, statOrNothing } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { compile, patternProblem } from "../../support/pattern.ts";
import { inSlices, Timeout } from "../../support/time.ts";
import { sortedEntries } from "../../support/walk.ts";
import { requireFolder } from "../files/access.ts";
import { cutNote, listPage, OFFSET } from "../files/pages.ts";
import { readLines } from "../files/text.ts";
import { projectFiles } from "../files/tree.ts";
import type { FilePolicy } from "../policy/files.ts";
import type { Policy } from "../policy/policy.ts";
import { defineTool, type Tool } from "../tool.ts";
import { noteRead } from "./files.ts";

const GLOB = Type.Optional(Type.String({ maxLength: 1000, description: "Such as **/*.py" }));
const CONTEXT = Type.Integer({ minimum: 0, maximum: 100, description: "Lines around each match" });
const LEFT_OUT = "Secret files, binary files and what .gitignore names are left out.";

/** A search yields undefined between results, so that a long one can be paused. */
type Steps = Iterable<Found | undefined>;

/** A file, or one of its lines. */
type Found = { real: string; shown: string };

export function searchTools({ files, options }: Policy): Tool[] {
  /** One page of results. The search ends as soon as the page is full. */
  async function pageOf(steps: Steps, offset: number, signal: AbortSignal) {
    const page: Found[] = [];
    let [seen, room, isCut] = [0, LIMITS.pageBytes, false];
    function* collect(): Generator<void> {
      for (const result of steps) {
        if (result !== undefined && seen++ >= offset) {
          isCut = page.length >= LIMITS.listedEntries || room < 0;
          if (isCut) return;
          page.push(result);
          room -= result.shown.length;
        }
        yield;
      }
    }
    using timeout = new Timeout("The search", options.toolTimeoutMs ?? LIMITS.searchMs, signal);
    await inSlices("The pattern", collect(), timeout.signal);
    timeout.signal.throwIfAborted();
    return { page, note: isCut ? cutNote(seen - 1, "more", "results") : "" };
  }

  return [
    defineTool({
      name: "list_files",
      description: "List one of the user's folders; by default the working folder.",
      parameters: Type.Object({ path: Type.Optional(Type.String()), glob: GLOB, offset: OFFSET }),
      readOnly: true,
      async run({ path = ".", glob, offset = 0 }, { signal }) {
        if (!glob) return listFolder(files, await files.readable(path, signal), path, offset);
        const { page, note } = await pageOf(await findFiles(files, path, glob, signal), offset, signal);
        return shownOf(page) + note || `[No file matches. ${LEFT_OUT}]`;
      },
    }),
    defineTool({
      name: "search_files",
      description: "Find the lines that match a regular expression, in the user's files.",
      parameters: Type.Object({
        pattern: Type.String({ minLength: 1, maxLength: 10_000 }),
        path: Type.Optional(Type.String()),
        glob: GLOB,
        ignore_case: Type.Optional(Type.Boolean()),
        context: Type.Optional(CONTEXT),
        offset: OFFSET,
      }),
      readOnly: true,
      async run({ pattern, path = ".", glob, ignore_case, context = 0, offset = 0 }, call) {
        const problem = patternProblem(pattern);
        if (problem) throw new InputError(`${problem} To find a character such as ( or [, put \\ before it.`);
        const found = await findFiles(files, path, glob, call.signal);
        const matches = matchingLines(found, compile(pattern, !ignore_case), context);
        const { page, note } = await pageOf(matches, offset, call.signal);
        for (const [real, lines] of Map.groupBy(page, ({ real }) => real)) {
          noteRead(call, files.skillHolding(real), real, shownOf(lines));
        }
        return shownOf(page) + note || `[No line matches. ${LEFT_OUT}]`;
      },
    }),
  ];
}

function shownOf(page: Found[]): string {
  return page.map(({ shown }) => shown).join("\n");
}

function listFolder(files: FilePolicy, folder: string, shown: string, offset: number): string {
  requireFolder(folder, shown);
  const entries = sortedEntries(folder).filter(({ name }) => !files.isWithheld(join(folder, name)));
  return listPage(entries, offset, ({ name, isDirectory, isSymlink }) => {
    if (isDirectory) return `${name}/`;
    return `${name} (${isSymlink ? "link" : formatBytes(statOrNothing(join(folder, name))?.size ?? 0)})`;
  });
}

/** The files at or below `path` that need no further approval. A glob with no slash matches at any depth. */
async function findFiles(files: FilePolicy, path: string, glob = "", signal: AbortSignal): Promise<Steps> {
  // A glob can point outside `path`, so its base folder is split off for the policy to check.
  if (isAbsolute(glob) || /^(\.\.|~)\//.test(glob)) {
    const parts = picomatch.scan(glob);
    const base = parts.isGlob ? parts.base : dirname(glob);
    [path, glob] = [base.startsWith("..") ? join(path, base) : base, `./${parts.glob || basename(glob)}`];
  }
  const root = await files.readable(path, signal);
  if (statOrNothing(root)?.isFile) return [{ real: root, shown: path }];
  requireFolder(root, path);
  const globs = glob.split(/,\s*(?![^{]*\})/).filter(Boolean)
    .map((one) => picomatch(one, { dot: true, basename: !one.includes("/") }));
  return projectFiles(root).map(({ path: name, isSymlink }) => {
    const fits = globs.length === 0 || globs.some((matches) => matches(name));
    const real = fits ? files.openWithin(root, name, isSymlink) : undefined;
    return real === undefined ? undefined : { real, shown: posix.join(path, name) };
  });
}

function* matchingLines(found: Steps, pattern: RegExp, context: number): Steps {
  for (const file of found) {
    yield;
    if (!file) continue;
    const result = (number: number, mark: ":" | "-", text: string): Found => ({
      real: file.real,
      shown: [file.shown, number, text].join(mark),
    });
    const before: string[] = [];
    let [number, showUntil] = [0, 0];
    try {
      for (const lines of readLines(file.real)) {
        for (const line of lines) {
          const at = line.search(pattern);
          number++;
          if (at >= 0) {
            yield* before.splice(0).map((text, index, all) => result(number - all.length + index, "-", text));
            yield result(number, ":", excerptOf(line, at));
            showUntil = number + context;
          } else if (number <= showUntil) yield result(number, "-", excerptOf(line, 0));
          else if (context > 0 && before.push(excerptOf(line, 0)) > context) before.shift();
        }
        yield;
      }
    } catch (error) {
      const { PermissionDenied, NotFound } = Deno.errors;
      if (!(error instanceof PermissionDenied || error instanceof NotFound)) throw error;
    }
  }
}

function excerptOf(line: string, at: number): string {
  if (line.length <= LIMITS.matchCharacters) return line;
  const start = Math.max(0, at - LIMITS.matchCharacters / 3);
  const end = start + LIMITS.matchCharacters;
  return `${start > 0 ? "…" : ""}${line.slice(start, end).toWellFormed()}${end < line.length ? "…" : ""}`;
}
