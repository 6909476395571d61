/** Whether a run would have met a baseline's entry, if its finding were still there. */
import { dirname, join, resolve } from "node:path";
import { asArchived } from "../../skill/archive.ts";
import { SKILL_FILE } from "../../skill/folders.ts";
import { isInside, statOrNothing } from "../../support/files.ts";
import { isOf } from "../findings.ts";
import { DEFAULT_RULES } from "../rule_config.ts";
import { RULES } from "../rules/all.ts";
import { audit } from "../rules/audit.ts";
import { overflowing } from "../rules/targets.ts";
import { tools } from "../rules/tools.ts";
import { unitsOf, upwardsFrom } from "../units.ts";
import type { Inspection, ValidateOptions } from "../validate.ts";
import type { Entry } from "./file.ts";

export interface Reach {
  inspection: Inspection;
  options: ValidateOptions;
  /** The files and folders that the run was asked to check. */
  asked: string[];
}

function wasLookedFor({ rule, target }: Entry, options: ValidateOptions): boolean {
  if (target !== undefined) return options.targets?.some((name) => name === target) ?? false;
  if (isOf(audit, rule) && !options.audit) return false;
  // This one needs only the front matter.
  if (isOf(tools, rule) && rule !== "unknown-tool") return options.runTools ?? false;
  return RULES.some(({ id }) => id === rule);
}

export function withinReach(
  { inspection, options, asked }: Reach,
  folder: string,
): (entry: Entry) => boolean {
  const { rules = DEFAULT_RULES } = options;
  const [skillFiles, datasets] = [inspection.skillFiles.map(asArchived), inspection.datasets.map(asArchived)];
  const unitOf = unitsOf({ skillFiles, datasets });
  const units = new Set([...skillFiles, ...datasets]);
  const wasAsked = (file: string): boolean => asked.some((path) => isInside(asArchived(path), file));

  function wasRead(file: string): boolean {
    if (rules.ignores(file)) return false;
    const unit = unitOf(file);
    if (!units.has(unit)) return wasAsked(file);
    // A skill that is nested in a checked one need not have been checked with it.
    const between = upwardsFrom(dirname(file)).slice(0, -upwardsFrom(dirname(unit)).length);
    return !between.some((path) => statOrNothing(join(path, SKILL_FILE)));
  }

  return (entry) => {
    const file = resolve(folder, entry.file);
    const rival = entry.rival && resolve(folder, entry.rival);
    return wasLookedFor(entry, options) && rules.levelOf(entry.rule, file) !== "off" && wasRead(file) &&
      (!rival || wasRead(rival)) &&
      // It takes the whole collection to fill a list.
      (entry.rule !== overflowing.id || wasAsked(dirname(dirname(file))));
  };
}
