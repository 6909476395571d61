import { resolve } from "node:path";
import { Changes, type EarlierTree } from "../../project/changes.ts";
import { type Narrowing, shownFrom } from "../../report/validate/report.ts";
import { isArchive } from "../../skill/archive.ts";
import { statOrNothing } from "../../support/files.ts";
import type { Finding } from "../../validate/rule.ts";
import { coverageSince } from "../../validate/since.ts";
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
  const { scope, options } = subjectOf({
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
  const changes = await Changes.since(ref, workingFolder);
  return async (inspection, open) => {
    const { covers, since: { everything, leftOut } } = await coverageSince(changes, inspection, {
      configFiles: settings,
      workingFolder,
      open,
      inspectEarlier: (tree) => inspectEarlier(request, tree),
    });
    const shown = (files: string[]): string[] => files.map((file) => shownFrom(workingFolder, file));
    const left_out = { ...leftOut, skills: shown(leftOut.skills), datasets: shown(leftOut.datasets) };
    return { covers, since: { ref, everything, left_out } };
  };
}
