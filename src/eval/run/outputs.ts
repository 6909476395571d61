/** Refuses, before anything is paid for, a report, log or recording that would be written in the wrong place. */
import { dirname, join, resolve } from "node:path";
import { evalsFolderOf } from "../../project/dataset_files.ts";
import type { Skill, SkillRegistry } from "../../skill/skill.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { displayPath, isInside, readStart, statOrNothing } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { isSameFile, realPath } from "../../support/paths.ts";
import type { Case } from "../dataset/dataset.ts";
import type { RunConfig } from "./config.ts";

/** How a report starts, in each of our formats. */
const REPORT_START =
  /^(Part +Lines |Model: |Runtime: |## (\S+, )?[\d,]+ (cases?:|regressions? against) |## Side by side|## Comparison|\{\s+"version": 1,\s+"(runtime|model|runs|cases)")|<title>agent (eval|skills ablate)|<testsuites name="agent eval"/;

function isReport(file: string): boolean {
  const start = readStart(file).subarray(0, 1000);
  return start.length === 0 || REPORT_START.test(new TextDecoder().decode(start));
}

/** No output may replace one of `files`, or a file in `folders` that is not an earlier report. */
function protect(outputs: string[], files: string[], folders: string[]): void {
  for (const [at, output] of outputs.entries()) {
    // For a symlink, both its own location and its target are checked.
    const places = [realPath(resolve(output)), realPath(dirname(resolve(output)))];
    const holdsIt = (folder: string): boolean =>
      places.some((place) => isInside(realPath(resolve(folder)), place));
    const lost = [...files, ...outputs.slice(0, at)].find((file) => isSameFile(file, output)) ??
      (statOrNothing(output)?.isFile && folders.some(holdsIt) && !isReport(output) ? output : undefined);
    if (lost === undefined) continue;
    throw new InputError(
      `${option("outputs", output)} would replace ${displayPath(resolve(lost))}, ` +
        "which this run reads or writes. Name another file.",
    );
  }
}

/** Checks the outputs against the other files that the config names, and makes their folders. */
export function prepareOutputs(config: RunConfig): void {
  const { outputs = [], log, resume, regrade, merge, compare, mcpConfig, record, replay } = config;
  for (const file of outputs) {
    const named = option("outputs", file);
    if (statOrNothing(file)?.isDirectory) throw new InputError(`${named} is a folder. Name a file.`);
    try {
      Deno.mkdirSync(dirname(file), { recursive: true });
    } catch (error) {
      throw new InputError(`${named} cannot be written: ${messageOf(error)}`);
    }
  }
  const files = [log, resume, regrade, merge, compare, mcpConfig, ".env"].flat();
  protect(outputs, files.filter((file) => typeof file === "string"), [record ?? replay ?? []].flat());
  if (log !== undefined && regrade !== undefined && realPath(resolve(log)) === realPath(resolve(regrade))) {
    throw new InputError(
      `${option("log")} would write over the run that ${option("regrade")} reads. Name another file.`,
    );
  }
}

/** `datasets` are all that were read, even those of which a filter leaves no case. */
export function protectDatasets(
  outputs: string[],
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
  protect(outputs, [...files, ...fixtures], [...skills, ...fixtures, ...evalsFolders]);
}

export function checkRecordFolder(record: string, skills: readonly Skill[]): void {
  const named = option("record", record);
  if (statOrNothing(record)?.isFile) throw new InputError(`${named} is a file. Name a folder.`);
  // The model is shown a skill's files, so a recording among them would make itself stale.
  const holder = skills.find(({ folder }) =>
    isInside(folder, resolve(record)) && !isInside(join(folder, "evals"), resolve(record))
  );
  if (holder) throw new InputError(`${named} is inside the skill ${holder.name}. Use its evals folder.`);
}
