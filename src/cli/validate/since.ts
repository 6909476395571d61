import { join, resolve } from "node:path";
import { type Narrowing, shownFrom } from "../../report/validate/report.ts";
import { isArchive } from "../../skill/archive.ts";
import { statOrNothing } from "../../support/files.ts";
import { changesSince } from "../../support/git.ts";
import type { Finding } from "../../validate/rule.ts";
import { affectedBy } from "../../validate/since/affected.ts";
import type { EarlierTree } from "../../validate/since/earlier_tree.ts";
import { unitsOf } from "../../validate/units.ts";
import { inspect, type Inspection } from "../../validate/validate.ts";
import { type Request, subjectOf } from "./subject.ts";

export interface Coverage {
  covers(file: string): boolean;
  since?: Narrowing;
}

/** The same request, with each of its paths moved to the other tree. */
async function inspectEarlier(request: Request, { there, here }: EarlierTree): Promise<Finding[]> {
  const { flags, settings, rules } = request;
  // An archive is not opened again, so all that is found in one counts as new.
  const thatWere = (paths: string[]): string[] =>
    paths.map((path) => there(resolve(settings.workingFolder, path))).filter((path) =>
      statOrNothing(path) && !isArchive(path)
    );
  const [paths, skillsDirs] = [thatWere(request.paths), thatWere(settings.skillsDirs)];
  // With none left, a run would fall back on the project's skills.
  if (paths.length === 0 && request.paths.length > 0) return [];
  if (skillsDirs.length === 0 && settings.skillsDirs.length > 0) return [];
  const { scope, options } = await subjectOf({
    paths,
    flags,
    settings: { ...settings, skillsDirs, workingFolder: there(settings.workingFolder) },
    rules: {
      ...rules,
      ignores: (file) => rules.ignores(here(file)),
      levelOf: (rule, file) => rules.levelOf(rule, here(file)),
    },
  });
  return (await inspect(scope, options)).findings;
}

/** Asks git at once, so that a wrong ref is refused before any work. `settings` decide what is reported. */
export async function narrowerFor(
  ref: string,
  request: Request,
  settings: string[],
): Promise<(inspection: Inspection, open: Finding[]) => Promise<Coverage>> {
  const { workingFolder } = request.settings;
  const changes = await changesSince(ref, workingFolder);
  return async (inspection, open) => {
    const affected = await affectedBy(inspection, {
      changes,
      // It may set SKILLS_DIR.
      settings: [...settings, join(workingFolder, ".env"), request.settings.dotEnvFile],
      open,
      inspectAgain: (tree) => inspectEarlier(request, tree),
    });
    const unitOf = unitsOf(inspection);
    const covers = (file: string): boolean => "everything" in affected || affected.units.has(unitOf(file));
    const uncovered = (files: string[]): string[] =>
      files.filter((file) => !covers(file)).map((file) => shownFrom(workingFolder, file));
    const leftOut = {
      skills: uncovered(inspection.skillFiles),
      datasets: uncovered(inspection.datasets),
      findings: open.filter(({ file }) => !covers(file)).length,
    };
    const everything = "everything" in affected ? affected.everything : undefined;
    return { covers, since: { ref, everything, left_out: leftOut } };
  };
}
