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
import { ownerFinder, shownFrom } from "../paths.ts";
import { isInGroup, type RuleConfig } from "../rule.ts";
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

function wasChecked({ rule, target }: Entry, { targets = [], audit: audits, runTools }: Checks): boolean {
  if (target !== undefined) return targets.some((name) => name === target);
  // `unknownTool` is the only tool rule that runs without `runTools`.
  const needsTools = isInGroup(tools, rule) && rule !== unknownTool.id;
  return Boolean(isInGroup(audit, rule) ? audits : !needsTools || runTools);
}

export class Baseline {
  readonly file: string;
  /** The paths in the file are relative to this folder. */
  readonly #folder: string;
  #entries: Entry[];

  constructor(
    named: string,
    private readonly scope: Scope,
    private readonly rules: RuleConfig,
    private readonly options: Checks & { updateBaseline?: boolean },
  ) {
    this.file = resolve(scope.project.workingFolder, named);
    if (!statOrNothing(this.file) && !options.updateBaseline) {
      const remedy = `Check the path, or add ${option("updateBaseline")} to write it.`;
      throw new InputError(`The baseline ${named} does not exist. ${remedy}`);
    }
    this.#entries = readBaseline(this.file);
    // The working folder is a real path, while $PWD may lead there through a symlink.
    const folder = dirname(this.file);
    const isAsTyped = scope.paths.length > 0 && scope.asked.some((path) => isInside(folder, path));
    this.#folder = isAsTyped ? folder : realPathOrNothing(folder) ?? folder;
  }

  match(findings: FullFinding[]): Match {
    // A baseline inside a skill quotes what it accepts, so its own findings are ignored, or each update would add more.
    const itself = join(this.#folder, basename(this.file));
    const others = findings.filter(({ file, rule }) => file !== itself || isInGroup(credentials, rule));
    return matchEntries(others, this.#entries, this.#folder, this.scope.archives);
  }

  /** Takes out the findings that the file accepts, after updating it if that was asked for. */
  apply(inspection: Inspection, covers: Covers): { findings: FullFinding[]; baseline: BaselineUse } {
    if (this.options.updateBaseline) this.#update(inspection, covers);
    const { accepted, open, unused } = this.match(inspection.findings);
    const stale = this.#staleAmong(unused, inspection, covers)
      .map((entry) => ({ ...entry, file: resolve(this.#folder, entry.file), message: describe(entry) }));
    const count = [...accepted].filter(({ file }) => covers(file)).length;
    return { findings: open, baseline: { file: this.file, accepted: count, stale } };
  }

  #update(inspection: Inspection, covers: Covers): void {
    const { workingFolder, listener } = this.scope.project;
    const name = shownFrom(workingFolder, this.file);
    try {
      whileLocked(this.file, () => {
        // Another run may have updated the file since this one read it.
        this.#entries = readBaseline(this.file);
        const match = this.match(inspection.findings);
        const stale = this.#staleAmong(match.unused, inspection, covers);
        const pairs = match.pairs.filter(({ finding }) => covers(finding.file));
        const dropped = new Set([...stale, ...pairs.flatMap(({ stored }) => stored)]);
        const kept = this.#entries.filter((entry) => !dropped.has(entry));
        this.#entries = [...kept, ...pairs.flatMap(({ fresh }) => fresh)];
        writeBaseline(this.file, this.#entries);

        const added = pairs.map(({ finding }) => finding).filter((finding) => !match.accepted.has(finding));
        const others = kept.length > 0 ? `, and ${kept.length} kept that this run did not check` : "";
        listener?.remark(`Wrote ${oneLine(name)}: ${added.length} added, ${stale.length} removed${others}.`);
        const errors = added.filter(({ severity }) => severity === "error").map(({ rule }) => rule);
        if (errors.length === 0) return;
        const hidden = `${counted(errors.length, "error")} (${[...new Set(errors)].sort().join(", ")})`;
        listener?.warn(`The baseline now hides ${hidden}. Read them before you commit it.`);
      });
    } catch (error) {
      throw error instanceof InputError ? error : new InputError(`${name}: ${messageOf(error)}.`);
    }
  }

  /** An unused entry is stale only if this run did the check that would have reported it. */
  #staleAmong(unused: Entry[], inspection: Inspection, covers: Covers): Entry[] {
    const { rules, options, scope: { asked, archives: { asArchived } } } = this;
    const skillFiles = inspection.skillFiles.map(asArchived);
    const datasets = inspection.datasets.map(asArchived);
    const ownerOf = ownerFinder({ skillFiles, datasets });
    const owners = new Set([...skillFiles, ...datasets]);
    const wasAsked = (file: string): boolean => asked.some((path) => isInside(asArchived(path), file));

    function wasRead(file: string): boolean {
      if (rules.ignores(file)) return false;
      const owner = ownerOf(file);
      if (!owners.has(owner)) return wasAsked(file);
      // A skill that is nested in a checked one need not have been checked with it.
      const between = upwardsFrom(dirname(file)).slice(0, -upwardsFrom(dirname(owner)).length);
      return !between.some((path) => statOrNothing(join(path, SKILL_FILE)));
    }

    return unused.filter((entry) => {
      const file = resolve(this.#folder, entry.file);
      const isOn = RULES.some(({ id }) => id === entry.rule) && rules.levelOf(entry.rule, file) !== "off";
      if (!covers(file) || !isOn || !wasChecked(entry, options)) return false;
      if (entry.rival && !wasRead(resolve(this.#folder, entry.rival))) return false;
      // Whether a runtime's list overflows is known only if the whole collection was checked.
      return wasRead(file) && (entry.rule !== overflowing.id || wasAsked(dirname(dirname(file))));
    });
  }
}
