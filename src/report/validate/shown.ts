/** Prepares a validation for display, and holds the wording that all formats share. */
import { RUNTIMES } from "../../runtimes/table.ts";
import { counted, listed } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";
import type { Abilities } from "../../validate/audit/abilities.ts";
import { shownFrom } from "../../validate/paths.ts";
import { failsRun, type Finding, LEVELS, type Severity } from "../../validate/rule.ts";
import type { Narrowing } from "../../validate/since.ts";
import type { Validation } from "../../validate/validate.ts";
import { AUDIT_CAVEAT } from "./audit.ts";

const MOST_STALE_LISTED = 20;

export interface ShowOptions {
  /** The paths inside this folder are shown relative to it. The default is the current folder. */
  workingFolder?: string;
  /** Lists only the findings that fail the run. The others are still counted. */
  quiet?: boolean;
  /** Leaves the notes out of the list. They are still counted. */
  hideNotes?: boolean;
  /** Gives a line for each rule, in `text`, `markdown` and `json`. */
  summary?: boolean;
}

/** A validation with its paths as they are shown, and with only the findings to list. */
export interface Shown extends Validation, Pick<ShowOptions, "summary"> {
  counts: Record<Severity, number>;
}

export function toShow(validation: Validation, options: ShowOptions): Shown {
  const { findings, portability, abilities, baseline, since, strict } = validation;
  const { workingFolder = Deno.cwd(), quiet, hideNotes, summary } = options;
  const path = (file: string): string => shownFrom(workingFolder, file);
  const withPath = <Row extends { file: string }>(row: Row): Row => ({ ...row, file: path(row.file) });
  const count = (level: Severity): number => findings.filter(({ severity }) => severity === level).length;
  const isListed = (finding: Finding): boolean =>
    quiet ? failsRun(finding, strict) : !hideNotes || finding.severity !== "note";
  const { skills = [], datasets = [] } = since?.leftOut ?? {};
  const leftOut = { skills: skills.map(path), datasets: datasets.map(path) };
  return {
    ...validation,
    summary,
    counts: { error: count("error"), warning: count("warning"), note: count("note") },
    skillFiles: validation.skillFiles.map(path),
    datasets: validation.datasets.map(path),
    findings: findings.filter(isListed).map(withPath),
    portability: quiet ? undefined : portability?.map(withPath),
    // The empty list still marks the run as an audit, so that its caveat is shown.
    abilities: abilities && (quiet ? [] : abilities.map(withPath)),
    baseline: baseline && { ...withPath(baseline), stale: baseline.stale.map(withPath) },
    since: since && { ...since, leftOut: { ...since.leftOut, ...leftOut } },
    sources: new Map([...validation.sources].map(([file, source]) => [path(file), source])),
  };
}

export function summaryLine({ skillFiles, datasets, counts, baseline }: Shown): string {
  const checked = counted(skillFiles.length, "skill") +
    (datasets.length > 0 ? ` and ${counted(datasets.length, "dataset")}` : "");
  const found = Object.entries(counts).flatMap(([noun, count]) => count > 0 ? counted(count, noun) : []);
  const none = baseline?.accepted ? "no new problems" : "no problems";
  return `Checked ${checked}: ${found.join(", ") || none}.`;
}

function sinceRemark({ ref, everything, leftOut: { skills, datasets, findings } }: Narrowing): string {
  if (everything) return `Since ${ref}, ${everything}, so nothing was left out.`;
  const some = (count: number, noun: string): string[] => count > 0 ? [counted(count, noun)] : [];
  const files = listed([...some(skills.length, "skill"), ...some(datasets.length, "dataset")]);
  const all = [files, ...some(findings, "older finding")].filter(Boolean).join(", with ");
  if (!all) return `The changes since ${ref} can affect every skill and dataset, so nothing was left out.`;
  return `Left out, as no change since ${ref} affects them: ${all}.`;
}

/** The lines that follow the summary. None starts with a user's text, which a CI server could take for a command. */
export function remarksOn(shown: Shown): string[] {
  const { since, baseline, abilities, skillFiles, datasets, findings } = shown;
  const { file, accepted = 0, stale = [] } = baseline ?? {};
  const listedStale = shown.summary ? [] : stale.slice(0, MOST_STALE_LISTED);
  const entries = stale.length === 1 ? "1 entry is" : `${stale.length} entries are`;
  const targets = shown.portability?.[0]?.differences ?? {};
  const unmeasured = Object.values(RUNTIMES).filter(({ name, version }) => name in targets && !version);
  return [
    since && skillFiles.length + datasets.length + findings.length === 0 &&
    "No skill or dataset is affected.",
    since && sinceRemark(since),
    accepted > 0 && `The baseline ${file} accepts ${counted(accepted, "finding")}.`,
    ...listedStale.map(({ file, message, rule }) => `Stale: ${file}: ${message} [${rule}]`),
    stale.length > 0 && `${entries} stale, and no longer needed. Run again with --update-baseline.`,
    ...unmeasured.map(({ title }) =>
      `${title} has not been measured, so only its folder and keys were checked.`
    ),
    abilities && AUDIT_CAVEAT,
  ].flatMap((line) => line ? oneLine(line) : []);
}

/** The most severe rules come first, then the most frequent. A rule has a row for each severity that it was given. */
export function countsByRule({ findings }: Shown) {
  const rank = ({ severity }: { severity: Severity }): number => LEVELS.indexOf(severity);
  return [...Map.groupBy(findings, ({ rule, severity }) => rule + severity).values()].map((alike) => ({
    rule: alike[0]!.rule,
    severity: alike[0]!.severity,
    findings: alike.length,
    files: new Set(alike.map(({ file }) => file)).size,
    fixable: alike.filter(({ fixable }) => fixable).length,
  })).sort((a, b) => rank(b) - rank(a) || b.findings - a.findings || (a.rule < b.rule ? -1 : 1));
}

function abilitiesJson({ onLoad, mcpServers, allowedTools, otherHosts, links, ...rest }: Abilities): unknown {
  const renamed = { on_load: onLoad, mcp_servers: mcpServers, allowed_tools: allowedTools };
  const shownLinks = links.map(({ leadsOut, ...link }) => ({ ...link, leads_out: leadsOut }));
  return { ...rest, ...renamed, other_hosts: otherHosts, links: shownLinks };
}

/** This is a documented format, so fields may be added but never changed. */
export function validationJson(shown: Shown): unknown {
  const { counts, abilities, since, warnings } = shown;
  return {
    version: 1,
    skills: shown.skillFiles.length,
    datasets: shown.datasets.length,
    findings: shown.findings.map(({ end: _end, edits: _edits, ...finding }) => finding),
    summary: { errors: counts.error, warnings: counts.warning, notes: counts.note },
    tokens: shown.tokens,
    portability: shown.portability,
    audit: abilities?.map(abilitiesJson),
    audit_caveat: abilities && AUDIT_CAVEAT,
    rules: shown.summary ? countsByRule(shown) : undefined,
    baseline: shown.baseline,
    since: since && { ref: since.ref, everything: since.everything, left_out: since.leftOut },
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}
