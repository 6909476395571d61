import { style, terminalWidth } from "../../cli/output.ts";
import { counted } from "../../support/numbers.ts";
import { redact } from "../../support/secrets.ts";
import { oneLine, plain } from "../../support/terminal_text.ts";
import type { Finding } from "../../validate/rule.ts";
import { linesOf } from "../../validate/source_lines.ts";
import { remarksOn } from "./remarks.ts";
import { countsByRule, type Report, summaryLine } from "./report.ts";

const COLOURS = { error: style.red, warning: style.yellow, note: style.cyan };
const HIDDEN = /[\p{Cc}\p{Cf}\u{e0100}-\u{e01ef}]/gu;
const WIDE = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uff01-\uff60]|\p{Emoji_Presentation}/gu;
const COMBINING = /\p{M}/gu;
/** The longest credential, so that one cut by the excerpt's edge is still recognised. */
const CONTEXT = 400;

const visible = (text: string): string => text.replaceAll("\t", " ").replace(HIDDEN, "\ufffd");

/** The part of a line around `column`, and how many cells lie left of the caret. */
function excerpt(line: string, column: number, width: number): [text: string, indent: number] {
  const characters = [...redact(line.slice(0, 2 * column + width + CONTEXT))];
  const start = column > width - 10 ? column - Math.floor(width / 2) : 0;
  const left = (start > 0 ? "…" : "") + visible(characters.slice(start, column - 1).join(""));
  const right = visible(characters.slice(column - 1, start + width).join(""));
  const cells = [...left.replace(WIDE, "  ").replace(COMBINING, "")].length;
  return [left + right + (characters.length > start + width ? "…" : ""), cells];
}

function describe(finding: Finding, lines: string[], width: number): string {
  const { rule, severity, file, line, column, message, hint } = finding;
  const colour = COLOURS[severity];
  const place = style.bold(`${oneLine(file)}:${line}:${column}`);
  const rows = [`${place}: ${colour(severity)}: ${plain(message)} ${style.dim(`[${rule}]`)}`];
  const gutter = " ".repeat(`${line}`.length + 2);
  const source = lines[line - 1]?.trimEnd();
  if (source) {
    const [text, indent] = excerpt(source, column, width);
    rows.push(
      `${style.dim(`  ${line} |`)} ${text}`,
      `${gutter}${style.dim(" |")} ${" ".repeat(indent)}${colour("^")}`,
    );
  }
  rows.push(`${gutter} ${style.dim("hint:")} ${plain(hint)}`);
  return `${rows.join("\n")}\n`;
}

const grouped = (count: number): string => count.toLocaleString("en-US");

async function details(report: Report): Promise<string[]> {
  const width = Math.max(40, terminalWidth() - 12);
  const blocks = [...Map.groupBy(report.findings, ({ file }) => file)].flatMap(([file, findings]) => {
    const lines = linesOf(report.sources.get(file)!);
    return findings.map((finding) => describe(finding, lines, width));
  });
  if (Object.keys(report.portability?.[0]?.differences ?? {}).length > 1) {
    blocks.push((await import("./portability.ts")).portabilityTable(report.portability!));
  }
  if (report.abilities?.length) blocks.push((await import("./audit.ts")).auditText(report.abilities));
  return blocks;
}

function ruleLines(report: Report): string[] {
  const rows = countsByRule(report);
  const digits = Math.max(...rows.map(({ findings }) => `${findings}`.length));
  const width = Math.max(...rows.map(({ rule }) => rule.length));
  const lines = rows.map(({ rule, severity, findings, files, fixable }) =>
    [
      `${findings}`.padStart(digits),
      COLOURS[severity](severity.padEnd("warning".length)),
      style.bold(rule.padEnd(width)),
      `in ${counted(files, "file")}${fixable > 0 ? `, ${fixable} fixable` : ""}`,
    ].join("  ")
  );
  return lines.length > 0 ? [...lines, ""] : [];
}

export async function textReport(report: Report): Promise<string> {
  const blocks = report.byRuleOnly ? ruleLines(report) : await details(report);
  const { descriptions, bodies, files } = report.tokens;
  blocks.push(style.bold(summaryLine(report)), ...remarksOn(report));
  if (report.skillFiles.length > 0) {
    blocks.push(
      `Tokens, estimated: ${grouped(descriptions)} in descriptions (level 1), ${
        grouped(bodies)
      } in bodies (level 2), ` +
        `${grouped(files)} in files (level 3).`,
    );
  }
  const fixable = report.findings.filter((finding) => finding.fixable).length;
  if (fixable > 0) blocks.push(`--fix can mend ${counted(fixable, "problem")}.`);
  return blocks.join("\n");
}
