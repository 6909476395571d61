/** Reads what a case is given to work with: the files for its scratch folder. */
import { basename, dirname, isAbsolute, posix, resolve } from "node:path";
import { type Static, Type } from "@sinclair/typebox";
import { datasetFilesIn, datasetsOf, isRecording, isSkill } from "../../project/dataset_files.ts";
import { isInside, statOrNothing } from "../../support/files.ts";
import { CLOSED } from "../../support/json_schema.ts";
import { sortedEntries, walk } from "../../support/walk.ts";
import { scratchPath } from "../workspace/paths.ts";
import { conform } from "./conform.ts";
import { type Case, type CaseFile, type Path, sourcesOf } from "./dataset.ts";
import type { ReadContext } from "./source.ts";

const MAX_FILES = 2_000;

export const FilesSchema = Type.Union([
  Type.Array(Type.String()),
  Type.Record(Type.String(), Type.Union([Type.String(), Type.Object({ from: Type.String() }, CLOSED)])),
], {
  description:
    "Put in the case's scratch folder: a list of paths beside the dataset, or a map from path to text or {from: path}.",
});

const InlineFile = Type.Object({ path: Type.String(), content: Type.Optional(Type.String()) });
const Attached = Type.Union([
  Type.Array(Type.Union([Type.String(), InlineFile])),
  Type.Record(Type.String(), Type.String()),
]);

/** A dataset may come with somebody else's skill, so it must not copy the user's other files or keys. */
export function isOffLimits({ home, registry, workingFolder }: ReadContext, file: string): boolean {
  const real = Deno.realPathSync(file);
  const holdsIt = (folder: string): boolean => isInside(Deno.realPathSync(folder), real);
  if (basename(real) === ".env") return true;
  if (holdsIt(home)) return false;
  // It may also use a skill's files: from a skill, those of the skills beside it, and otherwise any of the project's.
  const around = isSkill(home) ? dirname(home) : workingFolder;
  const isNear = (folder: string): boolean => isSkill(home) ? dirname(folder) === around : folder !== around;
  return !holdsIt(around) || !registry.skills.some(({ folder }) => isNear(folder) && holdsIt(folder));
}

/** A path may start at the dataset's folder, at the root of its skill, or at that of the project. */
function candidatesFor({ source, home, workingFolder }: ReadContext, written: string): string[] {
  return [dirname(source.file), home, workingFolder].map((folder) =>
    resolve(folder, written.replaceAll("\\", "/"))
  );
}

export function locate(context: ReadContext, written: string, path: Path): string | undefined {
  const { source, home } = context;
  const found = candidatesFor(context, written).find(statOrNothing);
  if (!found) {
    source.report(path, `There is no file "${written}".`, "Give its path from the dataset's folder.");
  } else if (isOffLimits(context, found)) {
    source.report(path, `"${written}" is out of bounds.`, `Use a file inside ${home}, and not .env.`);
  } else {
    context.fixtures.push(found);
    return found;
  }
}

/** A symlink to something inside the copied folder is kept. Any other is replaced by its target. */
function* filesAt(context: ReadContext, top: string, target: string): Generator<CaseFile> {
  if (!Deno.statSync(top).isDirectory) return yield { path: target, from: top };
  if (sortedEntries(top).length === 0) yield { path: target, folder: true };
  const { file } = context.source;
  // Datasets are not copied, because they hold the expected answers.
  const datasets = isInside(top, file) ? [file, ...datasetFilesIn(dirname(file))] : [];
  if (!isInside(context.home, top)) datasets.push(...datasetsOf(top), ...datasetFilesIn(top));
  for (const entry of walk(top)) {
    const from = entry.fullPath;
    const path = posix.join(target, entry.path);
    const info = statOrNothing(from);
    const link = entry.isSymlink ? Deno.readLinkSync(from) : undefined;
    if (datasets.includes(from) || isRecording(from) || (info && isOffLimits(context, from))) {
      entry.enter = false;
    } else if (link !== undefined && !isAbsolute(link) && isInside(top, resolve(dirname(from), link))) {
      yield { path, link, ...info?.isFile && { from } };
    } else if (info?.isFile) {
      yield { path, from };
    } else if (entry.isDirectory) {
      if (sortedEntries(from).length === 0) yield { path, folder: true };
    } else if (info?.isDirectory && !isInside(Deno.realPathSync(from), Deno.realPathSync(dirname(from)))) {
      yield* filesAt(context, from, path);
    }
  }
}

/** The path in the scratch folder for a file that is listed without a destination. */
function targetOf(written: string): string {
  return scratchPath(written) ?? basename(written);
}

function copy(context: ReadContext, written: string, target: string, at: Path): CaseFile[] {
  const from = locate(context, written, at);
  const found = from ? filesAt(context, from, target).take(MAX_FILES + 1).toArray() : [];
  if (found.length > MAX_FILES) {
    context.source.report(at, `"${written}" holds over ${MAX_FILES} files.`, "Copy fewer.");
  }
  return found;
}

export function readFiles(context: ReadContext, files: Static<typeof FilesSchema>, path: Path): CaseFile[] {
  const { source } = context;
  if (Array.isArray(files)) {
    return files.flatMap((file, at) => copy(context, file, targetOf(file), [...path, at]));
  }
  return Object.entries(files).flatMap(([written, content]) => {
    const target = scratchPath(written);
    const at = [...path, written];
    if (target !== undefined) {
      return typeof content === "string"
        ? [{ path: target, text: content }]
        : copy(context, content.from, target, at);
    }
    source.reportKey(at, `"${written}" is outside the scratch folder.`, 'Use a relative path without "..".');
    return [];
  });
}

/** Reads the files that a case of an evals.json lists, each with the path that it gets in the scratch folder. */
export function readAttached(context: ReadContext, value: unknown, path: Path): [string, CaseFile[]][] {
  const given = conform(context.source, Attached, value, path) ?? [];
  const files: Static<typeof InlineFile>[] = Array.isArray(given)
    ? given.map((file) => typeof file === "string" ? { path: file } : file)
    : Object.entries(given).map(([path, content]) => ({ path, content }));
  return files.map(({ path: written, content }, index) => {
    const target = targetOf(written);
    if (content !== undefined) return [target, [{ path: target, text: content }]];
    // Authors often start a path at a folder of their own machine, or at the skill's earlier name.
    const [inEvals = written] = /(?<=^[^.].*\/)evals\/.*/.exec(written) ?? [];
    const from = [written, inEvals].find((one) => candidatesFor(context, one).some(statOrNothing));
    return [target, copy(context, from ?? written, target, [...path, index])];
  });
}

/** A folder is copied without the hidden files in it. One that `files` names by itself is meant to be seen. */
export function readCaseFiles(
  context: ReadContext,
  written: { files?: Static<typeof FilesSchema>; hidden_files?: Static<typeof FilesSchema> },
  path: Path,
): Pick<Case, "files" | "hiddenFiles"> {
  const files = readFiles(context, written.files ?? [], [...path, "files"]);
  const named = new Set(context.fixtures);
  const hidden = readFiles(context, written.hidden_files ?? [], [...path, "hidden_files"]);
  const withheld = new Set(sourcesOf(hidden)).difference(named);
  return {
    files: files.filter((file) => !("from" in file && withheld.has(file.from))),
    hiddenFiles: hidden.length > 0 ? hidden : undefined,
  };
}
