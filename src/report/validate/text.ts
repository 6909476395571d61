/** A validation as text for a terminal. The table library loads only for a report that has a table. */
import { basename, dirname } from "node:path";
import { redact } from "../../support/masker.ts";
import { counted, number } from "../../support/numbers.ts";
import { oneLine, plain, type Terminal } from "../../support/terminal_text.ts";
import type { Portability } from "../../validate/portability/check.ts";
import type { Finding } from "../../validate/rule.ts";
import { sourceLines } from "../../validate/text_files.ts";
import { auditText } from "./audit.ts";
import { countsByRule, remarksOn, type Shown, summaryLine } from "./shown.ts";

const COLOURS = { error: "red", warning: "yellow", note: "cyan" } as const;
const HIDDEN = /[\p{Cc}\p{Cf}\u{e0100}-\u{e01ef}]/gu;
const WIDE = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uff01-\uff60]|\p{Emoji_Presentation}/gu;
const COMBINING = /\p{M}/gu;
/** Masking reads this far past the excerpt, so that it recognises a credential that the excerpt's edge cuts. */
const LONGEST_CREDENTIAL = 400;

const visible = (text: string): string => text.replaceAll("\t", " ").replace(HIDDEN, "\ufffd");

/** The part of a line around `column`, and how many cells of the screen lie to the left of that column. */
function excerpt(line: string, column: number, width: number): [text: string, indent: number] {
  const characters = [...redact(line.slice(0, 2 * column + width + LONGEST_CREDENTIAL))];
  const start = column > width - 10 ? column - Math.floor(width / 2) : 0;
  const left = (start > 0 ? "…" : "") + visible(characters.slice(start, column - 1).join(""));
  const right = visible(characters.slice(column - 1, start + width).join(""));
  const cells = [...left.replace(WIDE, "  ").replace(COMBINING, "")].length;
  return [left + right + (characters.length > start + width ? "…" : ""), cells];
}

function findingBlock(finding: Finding, lines: string[], { style, width }: Terminal): string {
  const { rule, severity, file, line, column, message, hint } = finding;
  const colour = style[COLOURS[severity]];
  const place = style.bold(`${oneLine(file)}:${line}:${column}`);
  const rows = [`${place}: ${colour(severity)}: ${plain(message)} ${style.dim(`[${rule}]`)}`];
  const gutter = " ".repeat(`${line}`.length + 2);
  const source = lines[line - 1]?.trimEnd();
  if (source) {
    const [text, indent] = excerpt(source, column, Math.max(40, width - 12));
    rows.push(`${style.dim(`  ${line} |`)} ${text}`);
    rows.push(`${gutter}${style.dim(" |")} ${" ".repeat(indent)}${colour("^")}`);
  }
  rows.push(`${gutter} ${style.dim("hint:")} ${plain(hint)}`);
  return `${rows.join("\n")}\n`;
}

/** "ignores a" and "ignores b" become "ignores a, b". */
function portabilityCell(briefs: string[]): string {
  const ignored = briefs.flatMap((brief) => /^ignores (.*)/s.exec(brief)?.[1] ?? []);
  const lines = briefs.filter((brief) => !brief.startsWith("ignores "));
  if (ignored.length > 0) lines.push(`ignores ${ignored.join(", ")}`);
  return lines.map((line) => oneLine(line)).join("\n") || "ok";
}

/** A table of skills by targets. The skills that every target takes as written are only counted. */
async function portabilityTable(skills: Portability[], { style, width }: Terminal): Promise<string> {
  const differing = skills.filter(({ differences }) => Object.values(differences).flat().length > 0);
  const rest = `Nothing differs for ${counted(skills.length - differing.length, "skill")}.\n`;
  if (differing.length === 0) return rest;
  const { tableLines, widest } = await import("../table.ts");
  const nameOf = ({ file }: Portability): string => basename(dirname(file));
  const byName = Map.groupBy(skills, nameOf);
  const head = ["Skill", ...Object.keys(skills[0]!.differences)];
  const rows = differing.map((skill) => [
    oneLine(byName.get(nameOf(skill))!.length > 1 ? dirname(skill.file) : nameOf(skill)),
    ...Object.values(skill.differences).map(portabilityCell),
  ]);
  // The columns share the width, but none is narrower than its longest word.
  const widths = head.map((title, column) => {
    const texts = [title, ...rows.map((row) => row[column]!)];
    return Math.max(widest(texts, /\s/), Math.min(widest(texts), Math.floor(width / head.length) - 3));
  });
  const lines = tableLines([head.map(style.bold), ...rows], { widths, borders: true });
  return `${lines.join("\n")}\n${differing.length < skills.length ? rest : ""}`;
}

async function detailBlocks(shown: Shown, terminal: Terminal): Promise<string[]> {
  const { findings, sources, portability = [], abilities = [] } = shown;
  const blocks = [...Map.groupBy(findings, ({ file }) => file)].flatMap(([file, inFile]) => {
    const lines = sourceLines(sources.get(file)!);
    return inFile.map((finding) => findingBlock(finding, lines, terminal));
  });
  const targets = Object.keys(portability[0]?.differences ?? {});
  if (targets.length > 1) blocks.push(await portabilityTable(portability, terminal));
  if (abilities.length > 0) blocks.push(auditText(abilities, terminal));
  return blocks;
}

async function ruleLines(shown: Shown, { style }: Terminal): Promise<string[]> {
  const rows = countsByRule(shown).map(({ rule, severity, findings, files, fixable }) => [
    `${findings}`,
    style[COLOURS[severity]](severity),
    style.bold(rule),
    `in ${counted(files, "file")}${fixable > 0 ? `, ${fixable} fixable` : ""}`,
  ]);
  if (rows.length === 0) return [];
  return [...(await import("../table.ts")).tableLines(rows, { isRight: (column) => column === 0 }), ""];
}

export async function validationText(shown: Shown, terminal: Terminal): Promise<string> {
  const blocks = await (shown.summary ? ruleLines : detailBlocks)(shown, terminal);
  blocks.push(terminal.style.bold(summaryLine(shown)), ...remarksOn(shown));
  const { descriptions, bodies, files } = shown.tokens;
  const tokens = `Tokens, estimated: ${number(descriptions)} in descriptions (level 1), ` +
    `${number(bodies)} in bodies (level 2), ${number(files)} in files (level 3).`;
  if (shown.skillFiles.length > 0) blocks.push(tokens);
  const fixable = shown.findings.filter((finding) => finding.fixable).length;
  if (fixable > 0) blocks.push(`--fix can fix ${counted(fixable, "problem")}.`);
  return `${blocks.join("\n")}\n`;
}
