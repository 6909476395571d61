import { isAbsolute, sep } from "node:path";
import { counted } from "../../../support/numbers.ts";
import type { Abilities } from "../../../validate/audit/abilities.ts";
import { routeBetween } from "../../../validate/paths.ts";
import type { Portability } from "../../../validate/portability/check.ts";
import type { Finding, Severity } from "../../../validate/rule.ts";
import type { Tokens, Validation } from "../../../validate/validate.ts";
import { oneLine, toJson } from "../../output.ts";

/** A validation as it is shown. Paths have forward slashes, and are relative when inside the working folder. */
export interface Report {
  skillFiles: string[];
  datasets: string[];
  findings: Finding[];
  /** These count the findings that `--quiet` hides too. */
  counts: Record<Severity, number>;
  tokens: Tokens;
  /** A line for each file that `--fix` changed. */
  fixed: string[];
  /** With `--target`, and no `--quiet`. */
  portability?: Portability[];
  /** With `--audit`. Empty under `--quiet`, which keeps only the caveat. */
  abilities?: Abilities[];
  /** Whether a finding fails the run. */
  fails(finding: Finding): boolean;
}

export function createReport(
  validation: Validation,
  workingFolder: string,
  flags: { strict?: boolean; quiet?: boolean; fix?: boolean },
): Report {
  const shown = (path: string): string => {
    const route = routeBetween(workingFolder, path);
    return route.startsWith("../") || isAbsolute(route) ? path.replaceAll(sep, "/") : route || ".";
  };
  const fails = ({ severity }: Finding): boolean =>
    severity === "error" || (severity === "warning" && !!flags.strict);
  const counts = { error: 0, warning: 0, note: 0 };
  for (const { severity } of validation.findings) counts[severity]++;
  return {
    skillFiles: validation.skillFiles.map(shown),
    datasets: validation.datasets.map(shown),
    findings: validation.findings.filter((finding) => !flags.quiet || fails(finding))
      // What outlives --fix could not be fixed safely.
      .map((finding) => ({
        ...finding,
        file: shown(finding.file),
        ...flags.fix && { fixable: false, edits: [] },
      })),
    counts,
    tokens: validation.tokens,
    fixed: [...validation.fixed].map(([file, count]) =>
      `Fixed ${counted(count, "problem")} in ${oneLine(shown(file))}`
    ),
    portability: flags.quiet
      ? undefined
      : validation.portability?.map((row) => ({ ...row, file: shown(row.file) })),
    abilities: validation.abilities?.flatMap((row) => flags.quiet ? [] : { ...row, file: shown(row.file) }),
    fails,
  };
}

export function summaryLine({ skillFiles, datasets, counts }: Report): string {
  const checked = counted(skillFiles.length, "skill") +
    (datasets.length > 0 ? ` and ${counted(datasets.length, "dataset")}` : "");
  const found = Object.entries(counts).filter(([, count]) => count > 0).map(([noun, count]) =>
    counted(count, noun)
  );
  return `Checked ${checked}: ${found.join(", ") || "no problems"}.`;
}

export function jsonReport(report: Report): string {
  const { skillFiles, datasets, findings, counts, tokens, portability, abilities } = report;
  const summary = { errors: counts.error, warnings: counts.warning, notes: counts.note };
  return toJson({
    version: 1,
    skills: skillFiles.length,
    datasets: datasets.length,
    findings: findings.map(({ end: _end, edits: _edits, ...finding }) => finding),
    summary,
    tokens,
    portability,
    audit: abilities,
  }, 2);
}
