import { basename, dirname, isAbsolute, join, posix, resolve } from "node:path";
import type { Static } from "@sinclair/typebox";
import { datasetFilesIn, homeOf, isRecording, MAX_DATASET_BYTES } from "../../project/dataset_files.ts";
import { messageOf } from "../../support/errors.ts";
import { isInside, readText, statOrNothing } from "../../support/files.ts";
import { sortedEntries } from "../../support/walk.ts";
import { scratchPath } from "../files/paths.ts";
import type { CaseFile, HttpMock } from "./dataset.ts";
import type { FilesSchema, MockSchema } from "./schema.ts";
import type { Path, Source } from "./source.ts";

const MAX_FILES = 2_000;

function isOffLimits(source: Source, file: string): boolean {
  const real = Deno.realPathSync(file);
  return !isInside(Deno.realPathSync(homeOf(source.file)), real) || basename(real) === ".env";
}

/** Looks beside the dataset, then from the top of its skill or project. */
function locate(source: Source, written: string, path: Path): string | undefined {
  const found = [dirname(source.file), homeOf(source.file)]
    .map((folder) => resolve(folder, written.replaceAll("\\", "/")))
    .find((candidate) => statOrNothing(candidate));
  if (!found) {
    source.report(path, `There is no file "${written}".`, "Give its path from the dataset's folder.");
  } else if (isOffLimits(source, found)) {
    source.report(
      path,
      `"${written}" is out of bounds.`,
      `Use a file inside ${homeOf(source.file)}, and not .env.`,
    );
  } else {
    source.named.push(found);
    return found;
  }
}

/** A link that stays within the copied folder, `top`, stays a link. Any other is replaced by what it leads to. */
function* filesBelow(source: Source, from: string, path: string, top = from): Generator<CaseFile> {
  if (!Deno.statSync(from).isDirectory) return yield { path, from };
  const entries = sortedEntries(from);
  // The datasets beside this one hold answers too.
  const datasets = from === dirname(source.file) ? [source.file, ...datasetFilesIn(from)] : [];
  if (entries.length === 0) yield { path, folder: true };
  for (const { name, isSymlink } of entries) {
    const [child, target] = [join(from, name), posix.join(path, name)];
    const info = statOrNothing(child);
    if (datasets.includes(child) || isRecording(child) || (info && isOffLimits(source, child))) continue;
    const link = isSymlink ? Deno.readLinkSync(child) : undefined;
    if (link !== undefined && !isAbsolute(link) && isInside(top, resolve(from, link))) {
      yield { path: target, link, ...info?.isFile && { from: child } };
    } else if (
      info?.isFile || (info?.isDirectory && !isInside(Deno.realPathSync(child), Deno.realPathSync(from)))
    ) {
      yield* filesBelow(source, child, target, isSymlink ? child : top);
    }
  }
}

/** Where a file that is only listed lands in the scratch folder. */
export function targetOf(written: string): string {
  return scratchPath(written) ?? basename(written);
}

export function readFiles(source: Source, files: Static<typeof FilesSchema>, path: Path): CaseFile[] {
  const copy = (written: string, target: string, at: Path): CaseFile[] => {
    const from = locate(source, written, at);
    const found = from ? filesBelow(source, from, target).take(MAX_FILES + 1).toArray() : [];
    if (found.length > MAX_FILES) {
      source.report(at, `"${written}" holds over ${MAX_FILES} files.`, "Copy fewer.");
    }
    return found;
  };
  if (Array.isArray(files)) {
    return files.flatMap((file, index) => copy(file, targetOf(file), [...path, index]));
  }
  return Object.entries(files).flatMap(([written, content]) => {
    const [target, at] = [scratchPath(written), [...path, written]];
    if (target === undefined) {
      source.report(
        at,
        `"${written}" is outside the scratch folder.`,
        'Use a relative path without "..".',
        "key",
      );
      return [];
    }
    return typeof content === "string" ? [{ path: target, text: content }] : copy(content.from, target, at);
  });
}

export function readMocks(source: Source, mocks: Static<typeof MockSchema>[], path: Path): HttpMock[] {
  return mocks.map(({ url, method, status = 200, headers = {}, json, body, file }, index) => {
    const at = [...path, index];
    if (!/^(https?:\/\/|\*)/.test(url)) {
      source.report([...at, "url"], `"${url}" is not a URL.`, "Start it with https://, http:// or *.");
    }
    if ([json, body, file].filter((part) => part !== undefined).length > 1) {
      source.report(at, "This mock has more than one reply.", 'Keep one of "json", "body" and "file".');
    }
    const from = file === undefined ? undefined : locate(source, file, [...at, "file"]);
    const mock = {
      url,
      method: method?.toUpperCase(),
      status,
      headers,
      body: body ?? JSON.stringify(json) ?? "",
    };
    try {
      const isJson = json !== undefined || from?.endsWith(".json");
      const all = new Headers(headers);
      if (isJson && !all.has("content-type")) all.set("content-type", "application/json");
      mock.headers = Object.fromEntries(all);
      if (from) mock.body = readText(from, MAX_DATASET_BYTES);
    } catch (error) {
      source.report(at, messageOf(error), "Fix the mock's headers or file.");
    }
    return mock;
  });
}
