import { kindOf, quote } from "./cell.ts";
import type { CsvRecord } from "./csv_records.ts";

export interface Header {
  names: string[];
  /** The index of the first record of data. */
  dataStart: number;
  notes: string[];
}

const YEAR = /^(?:19|20)\d\d$/;

const isValue = (cell: string): boolean => ["number", "date"].includes(kindOf(cell));
const hasValues = (record?: CsvRecord): boolean => record?.cells.some(isValue) ?? false;
const isNames = ({ cells }: CsvRecord): boolean => cells.every((cell) => !isValue(cell) || YEAR.test(cell));

/** The filled cells. The corner above row labels is often blank, and counts if the rest is filled. */
function breadth({ cells }: CsvRecord): number {
  const filled = cells.filter((cell) => cell !== "").length;
  return cells[0] === "" && filled === cells.length - 1 ? cells.length : filled;
}

/** Finds the column names among the first non-empty records, below any title and above any row of units. */
export function findHeader(records: CsvRecord[]): Header {
  const index = headerIndex(records);
  const [header, next, afterNext] = records.slice(index) as [CsvRecord, ...CsvRecord[]];
  const notes = [];
  if (index > 0) {
    const title = quote(records[0]!.cells.filter(Boolean).join(" "));
    notes.push(`The table starts at line ${header.line}. The text above it (${title}) was left out.`);
  }
  if (!isNames(header) && header.cells.every((cell, at) => isLike(cell, next?.cells[at]))) {
    notes.push(
      `Line ${header.line} looks like data, so the columns are named column_1, column_2 and so on. ` +
        "If it is the header, give the columns names that are not numbers or dates.",
    );
    return { names: header.cells.map(() => ""), dataStart: index, notes };
  }
  const hasUnits = next && afterNext && isUnitsRow(next, afterNext);
  if (hasUnits) {
    notes.push(`Line ${next.line} (${quote(next.cells.join(" ").trim())}) holds units and was left out.`);
  }
  return { names: header.cells, dataStart: index + (hasUnits ? 2 : 1), notes };
}

function headerIndex(records: CsvRecord[]): number {
  const breadths = records.map(breadth);
  // The upper quartile, so that one overlong row does not set the width.
  const width = breadths.toSorted((a, b) => a - b)[Math.ceil((breadths.length - 1) * 0.75)]!;
  const isSetApart = (index: number): boolean =>
    (records[index]?.line ?? 0) > (records[index - 1]?.line ?? Infinity) + 1;
  // Words alone could be names, but not if they are a comment on other names, or a blank line parts them from those.
  const isRemark = (index: number): boolean => {
    const next = records[index + 1];
    if (!next || !isNames(next)) return false;
    return /^(?:# |```)/.test(records[index]!.cells[0]!) ||
      (isSetApart(index + 1) && !isSetApart(index + 2) && !hasValues(next) && hasValues(records[index + 2]));
  };
  const isWide = (index: number): boolean => breadths[index]! > width / 2 && !isRemark(index);
  const firstWide = Math.max(0, records.findIndex((_, index) => isWide(index)));
  const index = records.findIndex((record, index) => {
    if (!isWide(index) || breadths[index]! < width || !isNames(record)) return false;
    if (!hasValues(records[index + 1]) && (isSetApart(index + 2) || !hasValues(records[index + 2]))) {
      return false;
    }
    if (hasValues(record)) return index === firstWide;
    // Above the names may stand group names, or "Exported, 2024-01-05" pairs, but no row of data.
    const isPreamble = (above: CsvRecord, at: number): boolean =>
      !isWide(at) || !hasValues(above) ||
      (breadths[at] === 2 && (isSetApart(index) || above.cells.length < width));
    return records.slice(0, index).every(isPreamble);
  });
  return index === -1 ? firstWide : index;
}

function isLike(cell: string, below = ""): boolean {
  const kinds = [kindOf(cell), kindOf(below)];
  return kinds[0] === kinds[1] || kinds.includes("missing");
}

function isUnitsRow(record: CsvRecord, below: CsvRecord): boolean {
  const isUnit = (cell: string, at: number): boolean =>
    cell === "-" || (kindOf(cell) === "text" && cell.length <= 12 && isValue(below.cells[at] ?? ""));
  return record.cells.length > 1 && record.cells.every((cell, at) => cell === "" || isUnit(cell, at));
}
