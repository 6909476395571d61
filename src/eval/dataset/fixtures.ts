import { basename, dirname, isAbsolute, join, posix, resolve } from "node:path";
import type { Static } from "@sinclair/typebox";
import { messageOf } from "../../support/errors.ts";
import { isInside, readText, statOrNothing } from "../../support/files.ts";
import type { CaseFile, HttpMock } from "./dataset.ts";
import { MAX_DATASET_BYTES, owningSkillFolder } from "./find.ts";
import type { FilesSchema, MockSchema } from "./schema.ts";
import type { Path, Source } from "./source.ts";

const MAX_FILES = 2_000;

/** A dataset may come with somebody else's skill, so it reaches no further than its skill or project. */
function homeOf(file: string): string {
  const folder = dirname(file);
  if (basename(folder) !== "evals") return owningSkillFolder(file) ?? folder;
  const parent = dirname(folder);
  return basename(parent) === "tests" ? dirname(parent) : parent;
}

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
  } else return found;
}

function* filesBelow(source: Source, from: string, path: string): Generator<CaseFile> {
  if (Deno.statSync(from).isFile) return yield { path, from };
  for (const { name, isSymlink } of [...Deno.readDirSync(from)].sort((a, b) => a.name < b.name ? -1 : 1)) {
    const child = join(from, name);
    if (isSymlink && !statOrNothing(child)?.isFile) continue;
    if (!isOffLimits(source, child)) yield* filesBelow(source, child, posix.join(path, name));
  }
}

function scratchPath(written: string): string | undefined {
  const path = posix.normalize(written.replaceAll("\\", "/"));
  return isAbsolute(path) || path.split("/")[0] === ".." ? undefined : path;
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
    return files.flatMap((file, index) => copy(file, scratchPath(file) ?? basename(file), [...path, index]));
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
