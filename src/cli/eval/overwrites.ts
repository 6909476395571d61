/** Refuses an `--output` that would replace something which the command reads or keeps. */
import { dirname, resolve } from "node:path";
import type { Case } from "../../eval/dataset/dataset.ts";
import { evalsFolderOf } from "../../project/dataset_files.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath, isInside, readChunks, statOrNothing } from "../../support/files.ts";
import { isSameFile, realPath } from "../../support/paths.ts";
import type { EvalFlags } from "./flags.ts";

/** How each format of ours starts. */
const REPORT_START =
  /^(Model: |Runtime: |## (\S+, )?[\d,]+ cases?: |## Side by side|## Comparison|\{\s+"version": 1,\s+"(runtime|model|runs|cases)")|<title>agent eval|<testsuites name="agent eval"/;

function isReport(file: string): boolean {
  const [start] = readChunks(file);
  return !start || REPORT_START.test(new TextDecoder().decode(start.subarray(0, 1000)));
}

/** In `folders`, an earlier report may be replaced, and no other file. */
function refuse({ output = [] }: EvalFlags, files: string[], folders: string[] = []): void {
  for (const [at, target] of output.entries()) {
    // A link counts both where it lies and where it leads.
    const places = [realPath(resolve(target)), realPath(dirname(resolve(target)))];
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

/** `datasets` are all that were read, even those of which a filter leaves no case. */
export function protectDatasets(
  flags: EvalFlags,
  datasets: { file: string; registry: SkillRegistry }[],
  cases: Case[],
): void {
  const files = datasets.map(({ file }) => file);
  const fixtures = new Set(cases.flatMap(({ sources = [] }) => sources));
  const skills = [...new Set(datasets.map(({ registry }) => registry))].flatMap(({ skills, problems }) => [
    ...skills.map(({ folder }) => folder),
    ...problems.map(({ file }) => dirname(file)),
  ]);
  const evalsFolders = files.flatMap((file) => evalsFolderOf(dirname(file)) ?? []);
  refuse(flags, [...files, ...fixtures], [...skills, ...fixtures, ...evalsFolders]);
}
