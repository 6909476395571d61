import { toJson } from "../../output.ts";
import type { Report } from "./report.ts";

export function jsonReport({ skillFiles, datasets, findings, counts, tokens }: Report): string {
  const summary = { errors: counts.error, warnings: counts.warning, notes: counts.note };
  return toJson({
    version: 1,
    skills: skillFiles.length,
    datasets: datasets.length,
    findings: findings.map(({ end: _end, edits: _edits, ...finding }) => finding),
    summary,
    tokens,
  }, 2);
}
