/** Refuses an `--output` that would replace something which the command reads or keeps. */
import { dirname, join, resolve } from "node:path";
import type { Dataset } from "../../eval/dataset/dataset.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath, isInside, readChunks, statOrNothing } from "../../support/files.ts";
import { realPath } from "../../tools/policy/paths.ts";
import type { EvalFlags } from "./flags.ts";

/** How each format of ours starts. */
const REPORT_START =
  /^(Model: |Runtime: |## (\S+, )?[\d,]+ cases?: |## Side by side|## Comparison|\{\s+"version": 1,\s+"(runtime|model|runs|cases)")|<title>agent eval|<testsuites name="agent eval"/;

function isSameFile(first: string, second: string): boolean {
  const [a, b] = [statOrNothing(first), statOrNothing(second)];
  // A device such as /dev/stdout loses nothing, and hard links have different paths.
  if (a && b) return a.isFile && a.ino === b.ino && a.dev === b.dev;
  return realPath(resolve(first)) === realPath(resolve(second));
}

function isReport(file: string): boolean {
  const [start] = readChunks(file);
  return !start || REPORT_START.test(new TextDecoder().decode(start.subarray(0, 1000)));
}

/** In `folders`, an earlier report may be replaced, and no other file. */
function refuse({ output = [] }: EvalFlags, files: string[], folders: string[] = []): void {
  for (const [at, target] of output.entries()) {
    const places = [realPath(resolve(target)), join(realPath(dirname(resolve(target))), "file")];
    const isHeld = (folder: string): boolean =>
      places.some((place) => isInside(realPath(resolve(folder)), place));
    const lost = [...files, ...output.slice(0, at)].find((file) => isSameFile(file, target)) ??
      (statOrNothing(target)?.isFile && folders.some(isHeld) && !isReport(target) ? target : undefined);
    if (lost === undefined) continue;
    throw new InputError(
      `--output ${target} would replace ${
        displayPath(resolve(lost))
      }, which this run reads or writes. Name another file.`,
    );
  }
}

export function protectNamedFiles(flags: EvalFlags): void {
  const { log, resume, regrade, merge, compare, mcpConfig, record, replay } = flags;
  const files = [log, resume, regrade, merge, compare, mcpConfig, ".env"].flat();
  refuse(flags, files.filter((file) => typeof file === "string"), [record ?? replay ?? []].flat());
}

export function protectDatasets<S extends { dataset: Dataset; registry: SkillRegistry }>(
  flags: EvalFlags,
  suites: S[],
): S[] {
  if (!flags.output) return suites;
  const sources = new Set(
    suites.flatMap(({ dataset }) => dataset.cases.flatMap(({ sources = [] }) => sources)),
  );
  const skills = [...new Set(suites.map(({ registry }) => registry))].flatMap(({ skills, problems }) => [
    ...skills.map(({ folder }) => folder),
    ...problems.map(({ file }) => dirname(file)),
  ]);
  refuse(flags, [...suites.map(({ dataset }) => dataset.file), ...sources], [...skills, ...sources]);
  return suites;
}
