/** A baseline accepts the findings of an earlier run, so that only new ones are reported. */
import { basename, dirname, join, resolve } from "node:path";
import { SKILL_FILE } from "../../skill/files.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { isInside, statOrNothing, whileLocked } from "../../support/files.ts";
import { counted } from "../../support/numbers.ts";
import { option } from "../../support/options.ts";
import { realPathOrNothing, upwardsFrom } from "../../support/paths.ts";
import { oneLine } from "../../support/terminal_text.ts";
import type { FullFinding } from "../findings.ts";
import type { Checks, Inspection } from "../inspect.ts";
import { shownFrom, unitsOf } from "../paths.ts";
import { isOf, type RuleConfig } from "../rule.ts";
import { getRule, RULES } from "../rules/all.ts";
import { audit } from "../rules/audit.ts";
import { overflowing } from "../rules/targets.ts";
import { credentials } from "../rules/text.ts";
import { tools, unknownTool } from "../rules/tools.ts";
import type { Scope } from "../scope.ts";
import { type Entry, readBaseline, writeBaseline } from "./file.ts";
import { type Match, matchEntries } from "./match.ts";

/** What a baseline did for a run. Paths are absolute. */
export interface BaselineUse {
  file: string;
  /** How many findings it accepts. They are in no list and no count. */
  accepted: number;
  /** The entries that the run looked for and did not find, each with a description. */
  stale: (Entry & { message: string })[];
}

type Covers = (file: string) => boolean;

function describe({ rule, target, subject, message }: Entry): string {
  const details = [target, subject, message].filter(Boolean).join(", ");
  return getRule(rule).summary + (details && ` (${details})`);
}

export class Baseline {
  readonly file: string;
  /** The paths in the file start from this folder. */
  readonly #folder: string;
  #entries: Entry[];

  constructor(
    named: string,
    private readonly scope: Scope,
    private readonly rules: RuleConfig,
    private readonly options: Checks & { updateBaseline?: boolean },
  ) {
    const { workingFolder } = scope.project;
    this.file = resolve(workingFolder, named);
    if (!statOrNothing(this.file) && !options.updateBaseline) {
      const remedy = `Check the path, or add ${option("updateBaseline")} to write it.`;
      throw new InputError(`The baseline ${named} does not exist. ${remedy}`);
    }
    this.#entries = readBaseline(this.file);
    // The working folder is a real path, while $PWD may lead there through a symlink.
    const folder = dirname(this.file);
    const isAsTyped = scope.paths.some((path) => isInside(folder, resolve(workingFolder, path)));
    this.#folder = isAsTyped ? folder : realPathOrNothing(folder) ?? folder;
  }

  /** A baseline inside a skill quotes what it accepts, so each update would give it new findings of its own. */
  isAboutItself({ file, rule }: FullFinding): boolean {
    return file === join(this.#folder, basename(this.file)) && !isOf(credentials, rule);
  }

  match(findings: FullFinding[]): Match {
    return matchEntries(findings, this.#entries, this.#folder, this.scope.archives);
  }

  /** Updates the file if that was asked for, and says what it accepts among the files that `covers` keeps. */
  finish(
    match: Match,
    inspection: Inspection,
    covers: Covers,
  ): { accepted: Set<FullFinding>; use: BaselineUse } {
    const { updateBaseline } = this.options;
    const accepted = updateBaseline ? this.#update(inspection, covers) : match.accepted;
    const stale = (updateBaseline ? [] : this.#staleIn(match, inspection, covers))
      .map((entry) => ({ ...entry, file: resolve(this.#folder, entry.file), message: describe(entry) }));
    const count = [...accepted].filter(({ file }) => covers(file)).length;
    return { accepted, use: { file: this.file, accepted: count, stale } };
  }

  /** Returns the findings that the new file accepts. */
  #update(inspection: Inspection, covers: Covers): Set<FullFinding> {
    const { workingFolder, listener } = this.scope.project;
    const name = shownFrom(workingFolder, this.file);
    try {
      return whileLocked(this.file, () => {
        // Another run may have updated the file since this one read it.
        this.#entries = readBaseline(this.file);
        const match = this.match(inspection.findings);
        const stale = this.#staleIn(match, inspection, covers);
        const pairs = match.pairs.filter(({ finding }) => covers(finding.file));
        const dropped = new Set([...stale, ...pairs.flatMap(({ stored }) => stored)]);
        const kept = this.#entries.filter((entry) => !dropped.has(entry));
        writeBaseline(this.file, [...kept, ...pairs.flatMap(({ fresh }) => fresh)]);

        const added = pairs.map(({ finding }) => finding).filter((finding) => !match.accepted.has(finding));
        const others = kept.length > 0 ? `, and ${kept.length} kept that this run did not check` : "";
        listener?.remark(`Wrote ${oneLine(name)}: ${added.length} added, ${stale.length} removed${others}.`);
        const errors = added.filter(({ severity }) => severity === "error").map(({ rule }) => rule);
        const hidden = `${counted(errors.length, "error")} (${[...new Set(errors)].sort().join(", ")})`;
        if (errors.length > 0) {
          listener?.warn(`The baseline now hides ${hidden}. Read them before you commit it.`);
        }
        return match.accepted.union(new Set(added));
      });
    } catch (error) {
      throw error instanceof InputError ? error : new InputError(`${name}: ${messageOf(error)}`);
    }
  }

  /** An unused entry is stale only if this run would have met its finding, had that still been there. */
  #staleIn({ unused }: Match, inspection: Inspection, covers: Covers): Entry[] {
    const { rules, scope } = this;
    const { asArchived } = scope.archives;
    const [skillFiles, datasets] = [
      inspection.skillFiles.map(asArchived),
      inspection.datasets.map(asArchived),
    ];
    const unitOf = unitsOf({ skillFiles, datasets });
    const units = new Set([...skillFiles, ...datasets]);
    const wasAsked = (file: string): boolean => scope.asked.some((path) => isInside(asArchived(path), file));

    function wasRead(file: string): boolean {
      if (rules.ignores(file)) return false;
      const unit = unitOf(file);
      if (!units.has(unit)) return wasAsked(file);
      // A skill that is nested in a checked one need not have been checked with it.
      const between = upwardsFrom(dirname(file)).slice(0, -upwardsFrom(dirname(unit)).length);
      return !between.some((path) => statOrNothing(join(path, SKILL_FILE)));
    }

    return unused.filter((entry) => {
      const file = resolve(this.#folder, entry.file);
      if (!covers(file) || !this.#ranRule(entry) || rules.levelOf(entry.rule, file) === "off") return false;
      if (entry.rival && !wasRead(resolve(this.#folder, entry.rival))) return false;
      // Whether a runtime's list overflows is known only if the whole collection was checked.
      return wasRead(file) && (entry.rule !== overflowing.id || wasAsked(dirname(dirname(file))));
    });
  }

  #ranRule({ rule, target }: Entry): boolean {
    if (!RULES.some(({ id }) => id === rule)) return false;
    if (target !== undefined) return this.options.targets?.some((name) => name === target) ?? false;
    if (isOf(audit, rule)) return this.options.audit ?? false;
    // Of the rules for tools, only one needs no more than the front matter.
    return !isOf(tools, rule) || rule === unknownTool.id || (this.options.runTools ?? false);
  }
}
