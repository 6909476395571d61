import CliTable from "cli-table3";
import { basename, dirname } from "node:path";
import stringWidth from "string-width";
import { counted } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";
import type { Portability } from "../../validate/portability/check.ts";
import { style, terminalWidth } from "../../cli/output.ts";

/** "ignores a" and "ignores b" become "ignores a, b". */
function cellOf(briefs: string[]): string {
  const ignored = briefs.flatMap((brief) => /^ignores (.*)/s.exec(brief)?.[1] ?? []);
  const lines = briefs.filter((brief) => !brief.startsWith("ignores "));
  if (ignored.length > 0) lines.push(`ignores ${ignored.join(", ")}`);
  return lines.map((line) => oneLine(line)).join("\n") || "ok";
}

/** Skills by targets. Those that all targets take as written are only counted. */
export function portabilityTable(rows: Portability[]): string {
  const differing = rows.filter(({ differences }) => Object.values(differences).flat().length > 0);
  const rest = `Nothing differs for ${counted(rows.length - differing.length, "skill")}.\n`;
  if (differing.length === 0) return rest;
  const head = ["Skill", ...Object.keys(rows[0]!.differences)];
  const nameOf = ({ file }: Portability): string => basename(dirname(file));
  const namesakes = Map.groupBy(rows, nameOf);
  const cells = differing.map((row) => [
    oneLine(namesakes.get(nameOf(row))!.length > 1 ? dirname(row.file) : nameOf(row)),
    ...Object.values(row.differences).map(cellOf),
  ]);
  // Lines wrap between words, so no column is narrower than its longest.
  const colWidths = head.map((title, column) => {
    const texts = [title, ...cells.map((row) => row[column]!)];
    const longest = (separator: RegExp): number =>
      texts.flatMap((text) => text.split(separator)).reduce(
        (most, part) => Math.max(most, stringWidth(part)),
        0,
      );
    return Math.max(longest(/\s/), Math.min(longest(/\n/), Math.floor(terminalWidth() / head.length) - 3)) +
      2;
  });
  const table = new CliTable({
    head: head.map((title) => style.bold(title)),
    colWidths,
    wordWrap: true,
    style: { head: [], border: [] },
  });
  for (const row of cells) table.push(row);
  return `${table}\n${differing.length < rows.length ? rest : ""}`;
}
