import { shownFrom } from "../../report/validate/report.ts";
import { counted, listed } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { isAboutSafety } from "../../validate/rules/all.ts";
import type { Inspection } from "../../validate/validate.ts";
import type { ChosenRules } from "./rules.ts";
import type { Request, Subject } from "./subject.ts";

const MOST_NAMED = 5;

function some(names: string[]): string {
  const all = [...new Set(names)];
  return all.slice(0, MOST_NAMED).join(", ") + (all.length > MOST_NAMED ? ", …" : "");
}

/** Settings that the user did not name may be the work of whoever wrote the skills, and blind an audit. It then fails. */
export function hiddenFromAudit(
  { paths, flags, settings, rules }: Request,
  { file, byFlag }: ChosenRules,
  { scope }: Subject,
  inspection: Inspection,
): string[] {
  if (!flags.audit) return [];
  const shown = (path: string): string => shownFrom(settings.workingFolder, path);
  const warnings: string[] = [];
  const ignored = scope.skillFiles.filter(rules.ignores);
  const muted = inspection.muted.filter(({ rule, severity, file }) =>
    isAboutSafety(rule) && severity !== "note" && (!byFlag.has(rule) || rules.ignores(file))
  );
  if (file && flags.config === undefined && ignored.length + muted.length > 0) {
    const effects = [
      ignored.length > 0 &&
      `kept ${counted(ignored.length, "skill")} from the audit (${some(ignored.map(shown))})`,
      muted.length > 0 &&
      `hid or lowered ${counted(muted.length, "finding")} (${some(muted.map(({ rule }) => rule))})`,
    ].filter((effect) => effect !== false);
    warnings.push(
      `${shown(file)} ${listed(effects)}. If you wrote it, name it with --config; if not, add --no-config.`,
    );
  }
  if (paths.length === 0 && !flags.skillsDir && settings.fromDotEnv.has("SKILLS_DIR")) {
    warnings.push(
      `.env sets SKILLS_DIR, so only ${some(settings.skillsDirs.map(shown))} was audited. ` +
        "Give the folder to audit.",
    );
  }
  return warnings.map((text) => oneLine(text));
}
