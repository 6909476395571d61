import { counted } from "../../support/numbers.ts";
import { oneLine, toJson } from "../../support/terminal_text.ts";
import type { Abilities } from "../../validate/audit/abilities.ts";
import type { BaselineUse } from "../../validate/baseline/baseline.ts";
import type { Tokens } from "../../validate/check_skill.ts";
import { shownFrom } from "../../validate/paths.ts";
import type { Portability } from "../../validate/portability/check.ts";
import { failsRun, type Finding, LEVELS, type Severity } from "../../validate/rule.ts";
import type { Validation } from "../../validate/validate.ts";
import { AUDIT_CAVEAT } from "./audit.ts";

export interface Narrowing {
  ref: string;
  /** Why nothing could be left out. */
  everything?: string;
  left_out: { skills: string[]; datasets: string[]; findings: number };
}

/** A validation as it is shown. Paths have forward slashes, and are relative when inside the working folder. */
export interface Report {
  passed: boolean;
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
  baseline?: BaselineUse;
  since?: Narrowing;
  /** What blinded an audit. */
  warnings: string[];
  /** With `--summary`. */
  byRuleOnly: boolean;
  /** Where to read each file that has a finding. That of an archive is elsewhere. */
  sources: Map<string, string>;
  /** Whether a finding fails the run. */
  fails(finding: Finding): boolean;
}

export function createReport(
  validation: Validation,
  workingFolder: string,
  flags: { strict?: boolean; quiet?: boolean; summary?: boolean },
): Report {
  const { passed, warnings, baseline, since } = validation;
  const shown = (path: string): string => shownFrom(workingFolder, path);
  const fails = (finding: Finding): boolean => failsRun(finding, flags.strict);
  const counts = { error: 0, warning: 0, note: 0 };
  for (const { severity } of validation.findings) counts[severity]++;
  return {
    skillFiles: validation.skillFiles.map(shown),
    datasets: validation.datasets.map(shown),
    findings: validation.findings.filter((finding) => !flags.quiet || fails(finding))
      .map((finding) => ({ ...finding, file: shown(finding.file) })),
    counts,
    tokens: validation.tokens,
    fixed: [...validation.fixed].map(([file, count]) =>
      `Fixed ${counted(count, "problem")} in ${oneLine(shown(file))}`
    ),
    portability: flags.quiet
      ? undefined
      : validation.portability?.map((row) => ({ ...row, file: shown(row.file) })),
    abilities: validation.abilities?.flatMap((row) => flags.quiet ? [] : { ...row, file: shown(row.file) }),
    passed,
    warnings,
    baseline: baseline && {
      ...baseline,
      file: shown(baseline.file),
      stale: baseline.stale.map((entry) => ({ ...entry, file: shown(entry.file) })),
    },
    since: since && {
      ref: since.ref,
      everything: since.everything,
      left_out: {
        ...since.leftOut,
        skills: since.leftOut.skills.map(shown),
        datasets: since.leftOut.datasets.map(shown),
      },
    },
    byRuleOnly: !!flags.summary,
    sources: new Map([...validation.sources].map(([file, source]) => [shown(file), source])),
    fails,
  };
}

export function summaryLine({ skillFiles, datasets, counts, baseline }: Report): string {
  const checked = counted(skillFiles.length, "skill") +
    (datasets.length > 0 ? ` and ${counted(datasets.length, "dataset")}` : "");
  const found = Object.entries(counts).filter(([, count]) => count > 0).map(([noun, count]) =>
    counted(count, noun)
  );
  return `Checked ${checked}: ${
    found.join(", ") || (baseline?.accepted ? "no new problems" : "no problems")
  }.`;
}

export interface RuleCount {
  rule: string;
  severity: Severity;
  findings: number;
  files: number;
  fixable: number;
}

/** The gravest first, then the most frequent. A rule has a row for each severity that the project gives it. */
export function countsByRule({ findings }: Report): RuleCount[] {
  const rank = ({ severity }: RuleCount): number => LEVELS.indexOf(severity);
  return [...Map.groupBy(findings, ({ rule, severity }) => rule + severity).values()].map((alike) => ({
    rule: alike[0]!.rule,
    severity: alike[0]!.severity,
    findings: alike.length,
    files: new Set(alike.map(({ file }) => file)).size,
    fixable: alike.filter(({ fixable }) => fixable).length,
  })).sort((a, b) => rank(b) - rank(a) || b.findings - a.findings || (a.rule < b.rule ? -1 : 1));
}

function abilitiesJson({ onLoad, mcpServers, allowedTools, otherHosts, links, ...rest }: Abilities): unknown {
  return {
    ...rest,
    on_load: onLoad,
    mcp_servers: mcpServers,
    allowed_tools: allowedTools,
    other_hosts: otherHosts,
    links: links.map(({ leadsOut, ...link }) => ({ ...link, leads_out: leadsOut })),
  };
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
    audit: abilities?.map(abilitiesJson),
    audit_caveat: abilities && AUDIT_CAVEAT,
    rules: report.byRuleOnly ? countsByRule(report) : undefined,
    baseline: report.baseline,
    since: report.since,
    warnings: report.warnings.length > 0 ? report.warnings : undefined,
  }, 2);
}
