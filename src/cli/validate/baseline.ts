import { basename, dirname, join, resolve } from "node:path";
import { type BaselineUse, shownFrom } from "../../report/validate/report.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { isInside, statOrNothing, whileLocked } from "../../support/files.ts";
import { counted } from "../../support/numbers.ts";
import { realPathOrNothing } from "../../support/paths.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { type Entry, readBaseline, writeBaseline } from "../../validate/baseline/file.ts";
import { type Match, matchBaseline } from "../../validate/baseline/match.ts";
import { type Reach, withinReach } from "../../validate/baseline/reach.ts";
import { type FullFinding, isOf } from "../../validate/findings.ts";
import { credentials } from "../../validate/rules/credentials.ts";
import { remark, warn } from "../output.ts";
import type { Request } from "./subject.ts";

/** The file of `--baseline`, for one run. */
export class Baseline {
  readonly file: string;
  readonly #folder: string;
  #entries: Entry[];

  constructor(named: string, private readonly request: Request) {
    this.file = resolve(request.settings.workingFolder, named);
    const exists = statOrNothing(this.file) !== undefined;
    if (!exists && !request.flags.updateBaseline) {
      throw new InputError(
        `The baseline ${named} does not exist. Check the path, or add --update-baseline to write it.`,
      );
    }
    this.#entries = exists ? readBaseline(this.file) : [];
    // The working folder is a real path, while $PWD may lead there through a symlink.
    const folder = dirname(this.file);
    const isAsTyped = request.paths.some((path) => isInside(folder, resolve(path)));
    this.#folder = isAsTyped ? folder : realPathOrNothing(folder) ?? folder;
  }

  /** A baseline that lies within a skill quotes what it accepts, and would be flagged for that without end. */
  isEcho = ({ file, rule }: FullFinding): boolean =>
    file === join(this.#folder, basename(this.file)) && !isOf(credentials, rule);

  match(findings: FullFinding[]): Match {
    return matchBaseline(findings, this.#entries, this.#folder);
  }

  /** Says what the baseline did for the files that `covers` keeps. On request, it first takes in their findings. */
  settle(match: Match, reach: Reach, covers: (file: string) => boolean): BaselineUse {
    const { flags, settings } = this.request;
    const fileOf = (entry: Entry): string => resolve(this.#folder, entry.file);
    const shown = (file: string): string => shownFrom(settings.workingFolder, file);
    const staleIn = ({ unused }: Match): Entry[] =>
      unused.filter(withinReach(reach, this.#folder)).filter((entry) => covers(fileOf(entry)));
    if (flags.updateBaseline) {
      try {
        whileLocked(this.file, () => {
          // Another run may have updated the file since this one read it.
          this.#entries = statOrNothing(this.file) ? readBaseline(this.file) : [];
          const latest = this.match(reach.inspection.findings);
          this.#update(latest, staleIn(latest), covers, shown(this.file));
          for (const finding of latest.accepted) match.accepted.add(finding);
        });
      } catch (error) {
        throw error instanceof InputError
          ? error
          : new InputError(`${shown(this.file)}: ${messageOf(error)}`);
      }
    }
    return {
      file: shown(this.file),
      accepted: [...match.accepted].filter(({ file }) => covers(file)).length,
      stale: flags.updateBaseline
        ? []
        : staleIn(match).map((entry) => ({ ...entry, file: shown(fileOf(entry)) })),
    };
  }

  #update(
    { accepted, renewals }: Match,
    stale: Entry[],
    covers: (file: string) => boolean,
    name: string,
  ): void {
    const renewed = [...renewals].filter(([{ file }]) => covers(file));
    const dropped = new Set([...stale, ...renewed.flatMap(([, { old }]) => old)]);
    const kept = this.#entries.filter((entry) => !dropped.has(entry));
    writeBaseline(this.file, [...kept, ...renewed.flatMap(([, { fresh }]) => fresh)]);

    const added = renewed.map(([finding]) => finding).filter((finding) => !accepted.has(finding));
    for (const finding of added) accepted.add(finding);
    const others = kept.length > 0 ? `, and ${kept.length} kept that this run did not check` : "";
    remark(`Wrote ${oneLine(name)}: ${added.length} added, ${stale.length} removed${others}.`);
    const errors = added.filter(({ severity }) => severity === "error");
    if (errors.length === 0) return;
    const rules = [...new Set(errors.map(({ rule }) => rule))].sort().join(", ");
    warn(
      `The baseline now hides ${counted(errors.length, "error")} (${rules}). Read them before you commit it.`,
    );
  }
}
