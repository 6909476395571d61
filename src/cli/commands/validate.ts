import { renderValidation } from "../../report/render.ts";
import { createReport, hasFailed, type Report } from "../../report/validate/report.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import { fixFiles, planFixes } from "../../validate/fix_files.ts";
import { inspect, type Inspection, validationOf } from "../../validate/validate.ts";
import { EXIT } from "../exit_codes.ts";
import { OutputClosed, remark, textOptions, warn, write } from "../output.ts";
import { loadSettings } from "../settings.ts";
import { refuseClashes, type ValidateFlags } from "../validate/flags.ts";
import { hiddenFromAudit } from "../validate/hidden.ts";
import { chooseRules, type ChosenRules, explain } from "../validate/rules.ts";
import type { Coverage } from "../validate/since.ts";
import { refuseEmpty, type Request, subjectOf } from "../validate/subject.ts";

export async function validateCommand(paths: string[], flags: ValidateFlags): Promise<number> {
  if (flags.explain !== undefined) return explain(flags.explain);
  refuseClashes(flags);
  const settings = loadSettings(flags);
  const chosen = await chooseRules(flags, settings.workingFolder);
  const { report, skillFiles } = await check({ paths, flags, settings, rules: chosen.rules }, chosen);
  const fixes = flags.diff ? planFixes(skillFiles, chosen.rules) : undefined;
  for (const line of report.fixed) remark(line);
  try {
    const text = await renderValidation(report, flags.format, textOptions());
    if (fixes) {
      write(text, Deno.stderr);
      (await import("../validate/patch.ts")).printPatch(fixes, settings.workingFolder);
    } else write(text);
  } catch (error) {
    // `agent validate | head` must not turn a failure into a pass.
    if (!(error instanceof OutputClosed)) throw error;
  }
  for (const text of report.warnings) warn(text);
  return hasFailed(report) ? EXIT.findings : EXIT.ok;
}

/** Every run checks all that it is given. The baseline and `--since` then choose what is reported. */
async function check(
  request: Request,
  chosen: ChosenRules,
): Promise<{ report: Report; skillFiles: string[] }> {
  const { flags, settings, rules } = request;
  const subject = subjectOf(request);
  refuseEmpty(request, subject);
  const baseline = flags.baseline === undefined
    ? undefined
    : new (await import("../validate/baseline.ts")).Baseline(flags.baseline, request);
  const decisive = [...chosen.candidates, ...baseline ? [baseline.file] : []];
  const narrow = flags.since === undefined
    ? undefined
    : await (await import("../validate/since.ts")).narrowerFor(flags.since, request, decisive);

  async function look() {
    const inspection = await inspect(subject.scope, subject.options);
    refuseAllIgnored(inspection, request, chosen);
    inspection.findings = inspection.findings.filter((finding) => !baseline?.isEcho(finding));
    const match = baseline?.match(inspection.findings);
    const open = () => inspection.findings.filter((finding) => !match?.accepted.has(finding));
    const coverage: Coverage = await narrow?.(inspection, open()) ?? { covers: () => true };
    return { inspection, match, open, ...coverage };
  }

  const toFix = flags.fix && !flags.diff ? subject.scope.skillFiles : [];
  const fixed = fixFiles(narrow && toFix.length > 0 ? toFix.filter((await look()).covers) : toFix, rules);
  const { inspection, match, open, covers, since } = await look();
  const use = match && baseline?.settle(match, { ...subject, inspection }, covers);
  const validation = { ...validationOf({ ...inspection, findings: open() }, covers), fixed };
  const warnings = hiddenFromAudit(request, chosen, subject, inspection);
  const report = createReport(validation, settings.workingFolder, flags, { baseline: use, since, warnings });
  return { report, skillFiles: validation.skillFiles };
}

/** Named paths may all be ignored, as when a hook passes a vendored file. A project, or an audit, may not. */
function refuseAllIgnored(
  { skillFiles, datasets, findings }: Inspection,
  { paths, flags }: Request,
  { file }: ChosenRules,
): void {
  if (
    !file || (paths.length > 0 && !flags.audit) || skillFiles.length + datasets.length + findings.length > 0
  ) return;
  throw new InputError(
    `Every skill is ignored, so nothing was checked. Narrow "ignore" in ${
      displayPath(file)
    }, or add --no-config.`,
  );
}
