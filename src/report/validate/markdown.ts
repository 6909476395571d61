import { oneLine, plain } from "../../support/terminal_text.ts";
import { LEVELS } from "../../validate/rule_config.ts";
import { auditText } from "./audit.ts";
import { remarksOn } from "./remarks.ts";
import { countsByRule, hasFailed, type Report, summaryLine } from "./report.ts";

/** With these, a page stays under the 1 MB above which GitHub drops a job summary. */
const MOST_FINDINGS = 100;
const MOST_CHARACTERS = 400;
const MOST_AUDIT_CHARACTERS = 100_000;

/** An entity is never markup. Empty comments break up what would become a link, a mention or an emoji. */
function asText(text: string): string {
  return oneLine(text, MOST_CHARACTERS).replace(
    /[\\`*_~$|&<>[\]]|([@#:](?=\S)|(?<=www)\.|\/(?=\/))/gi,
    (mark, startsLink) => startsLink ? `<!---->${mark}<!---->` : `&#${mark.charCodeAt(0)};`,
  );
}

function table(head: string[], rows: (string | number)[][]): string[] {
  const lines = [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  return rows.length > 0 ? [lines.join("\n")] : [];
}

/** Indented, so that it is code whatever it holds. */
function abilitiesOf({ abilities = [] }: Report): string[] {
  if (abilities.length === 0) return [];
  const text = plain(auditText(abilities)).trimEnd();
  const shown = text.slice(0, MOST_AUDIT_CHARACTERS).toWellFormed().replace(/^/gm, "    ");
  const rest = text.length > MOST_AUDIT_CHARACTERS ? ["Run `agent validate --audit` for the rest."] : [];
  return ["### What the skills can do", shown, ...rest];
}

/** A job summary. The gravest findings come first, so that the cap never hides what fails the run. */
export function markdownReport(report: Report): string {
  const findings = report.byRuleOnly
    ? []
    : report.findings.toSorted((a, b) => LEVELS.indexOf(b.severity) - LEVELS.indexOf(a.severity));
  const more = findings.length - MOST_FINDINGS;
  return [
    `## Validation ${hasFailed(report) ? "failed" : "passed"}`,
    summaryLine(report),
    ...report.warnings.map((text) => `> **Warning:** ${asText(text)}`),
    ...remarksOn(report).map(asText),
    ...table(
      ["Rule", "Severity", "Findings", "Files"],
      countsByRule(report).map((
        { rule, severity, findings, files },
      ) => [`\`${rule}\``, severity, findings, files]),
    ),
    ...table(
      ["Severity", "Place", "Rule", "Finding"],
      findings.slice(0, MOST_FINDINGS).map((
        { severity, file, line, rule, message, hint },
      ) => [severity, `${asText(file)}:${line}`, `\`${rule}\``, `${asText(message)} ${asText(hint)}`]),
    ),
    ...more > 0 ? [`And ${more} more. Run \`agent validate\` to see them all.`] : [],
    ...abilitiesOf(report),
  ].join("\n\n") + "\n";
}
