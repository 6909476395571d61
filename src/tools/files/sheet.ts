import { InputError, messageOf } from "../../support/errors.ts";
import { formatBytes } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { type Cell, type Sheet, Workbook } from "../../support/workbook.ts";
import type { SheetValues } from "../skill_tool_api.ts";

/** One sheet of a workbook: the one named, or else the first that is visible and not empty. */
export function readSheet(bytes: Uint8Array, shown: string, wanted?: string): SheetValues {
  const book = open(bytes, shown);
  const sheets = book.sheets.map(({ name }) => name);
  const isCandidate = ({ name, hidden }: Sheet): boolean =>
    wanted === undefined ? !hidden : name.trim().toLowerCase() === wanted.trim().toLowerCase();
  const candidates = book.sheets.filter(isCandidate);
  for (const { name, cells } of candidates) {
    const rows = rowsOf(book, cells(), shown);
    if (rows.length > 0) return { sheet: name, sheets, rows };
  }
  if (candidates[0]) return { sheet: candidates[0].name, sheets, rows: [] };
  const missing = wanted === undefined ? "visible sheet" : `sheet ${JSON.stringify(wanted)}`;
  throw new InputError(`${shown} has no ${missing}. Its sheets are ${JSON.stringify(sheets)}.`);
}

function open(bytes: Uint8Array, shown: string): Workbook {
  try {
    return new Workbook(bytes);
  } catch (error) {
    throw new InputError(
      `${shown} does not open as a workbook: ${
        messageOf(error)
      }. Save it as CSV, or as .xlsx with no password.`,
    );
  }
}

function rowsOf(book: Workbook, cells: Cell[], shown: string): SheetValues["rows"] {
  const rows: SheetValues["rows"] = [];
  let size = 0;
  for (const cell of cells) {
    const value = cell.uncalculated ? `=${cell.formula}` : book.valueOf(cell);
    if (value === "") continue;
    // Far cells and shared strings let a small file stand for a huge table.
    const gap = Math.max(0, cell.row - rows.length) +
      Math.max(0, cell.column - (rows[cell.row]?.length ?? 0));
    size += 3 * gap + String(value).length + 3;
    if (!(size <= LIMITS.wholeFileBytes)) {
      throw new InputError(
        `${shown} has a sheet of over ${formatBytes(LIMITS.wholeFileBytes)}. Save it as CSV.`,
      );
    }
    while (rows.length <= cell.row) rows.push([]);
    const row = rows[cell.row] ?? [];
    while (row.length < cell.column) row.push("");
    row[cell.column] = value;
  }
  return rows;
}
