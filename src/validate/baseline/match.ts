import type { FullFinding } from "../findings.ts";
import { isLower } from "../rule_config.ts";
import type { Entry } from "./file.ts";
import { entriesFor, keyOf } from "./identity.ts";

export interface Match {
  /** The findings that the baseline holds, at their severity or a higher one. */
  accepted: Set<FullFinding>;
  /** The entries that no finding answers to. */
  unused: Entry[];
  /** For each finding, its entries as they would be written now, and those in the file that they replace. */
  renewals: Map<FullFinding, { fresh: Entry[]; old: Entry[] }>;
}

/** Pairs findings with the entries of a baseline in `folder`. An entry accepts one finding at most. */
export function matchBaseline(findings: FullFinding[], entries: Entry[], folder: string): Match {
  const waiting = Map.groupBy(entries, keyOf);
  const entriesOf = entriesFor(folder);
  const [accepted, renewals]: [Match["accepted"], Match["renewals"]] = [new Set(), new Map()];
  // The last of a list that was cut stands for any number of others, so nothing may accept it.
  for (const finding of findings.filter(({ isLastListed }) => !isLastListed)) {
    const fresh = entriesOf(finding);
    const old = fresh.flatMap((entry) => waiting.get(keyOf(entry))?.pop() ?? []);
    renewals.set(finding, { fresh, old });
    if (old.length === fresh.length && !old.some(({ severity }) => isLower(severity, finding.severity))) {
      accepted.add(finding);
    }
  }
  return { accepted, unused: [...waiting.values()].flat(), renewals };
}
