import { type Cell, quote, shorten } from "../reading/cell.ts";
import { type Column, MAX_DISTINCT } from "../reading/column.ts";
import { formatDate } from "../reading/dates.ts";
import { listNames, type Table } from "../reading/table.ts";
import { AmbiguityError, valuesOf } from "../reading/values.ts";
import { extent } from "./statistics.ts";

const MAX_SHOWN_COLUMNS = 50;
const MAX_SAMPLE_CELLS = 150;

export function profile(table: Table, sampleRows: number): object {
  const shown = table.columns.slice(0, MAX_SHOWN_COLUMNS);
  const rest = table.columns.slice(MAX_SHOWN_COLUMNS);
  if (rest.length > 0) table.notes.push(`Not shown: the columns ${listNames(rest)}.`);
  const columns = shown.map((column) => describeColumn(table, column));
  for (const column of table.columns) warnOfGaps(table, column);
  warnOfDuplicates(table);
  const markers = new Set(table.columns.flatMap((column) => [...column.markers]));
  if (markers.size > 0) table.notes.push(`Counted as missing: ${[...markers].map(quote).join(", ")}.`);
  const sample = table.sample.slice(0, Math.min(sampleRows, Math.ceil(MAX_SAMPLE_CELLS / shown.length)))
    .map((cells) => Object.fromEntries(shown.map(({ name }, at) => [name, showCell(cells[at])])));
  return { rows: table.rows, duplicate_rows: table.duplicates, columns, sample, ...table.remarks() };
}

function describeColumn(table: Table, column: Column): object {
  const missing = missingIn(table, column);
  const basics = {
    name: column.name,
    type: column.type,
    missing,
    missing_percent: percent(missing, table.rows),
  };
  if (column.type === "empty") return basics;
  if (column.type === "text") {
    const { size } = column.texts;
    // Only texts are remembered, so the count is known only if the column holds nothing else.
    if (column.textCount < column.filled) return basics;
    return { ...basics, distinct: size > MAX_DISTINCT ? `over ${MAX_DISTINCT}` : size };
  }
  try {
    const { kind, values, unit } = valuesOf(table, column);
    const [min, max] = extent(values).map((value) => kind === "date" ? formatDate(value) : value);
    return { ...basics, type: kind, min, max, ...(unit && { unit }) };
  } catch (error) {
    if (!(error instanceof AmbiguityError)) throw error;
    table.warnings.push(error.message);
    return basics;
  }
}

function missingIn(table: Table, column: Column): number {
  const { type } = column;
  return table.rows - (type === "number" || type === "date" ? column[type].count : column.filled);
}

export function warnOfGaps(table: Table, column: Column): void {
  const missing = missingIn(table, column);
  if (missing * 10 <= table.rows) return;
  table.warnings.push(
    `${quote(column.name)} is missing in ${missing} of ${table.rows} rows (${
      percent(missing, table.rows)
    }%), over 10%.`,
  );
}

export function warnOfDuplicates(table: Table): void {
  if (table.duplicates === 0) return;
  const found =
    `Duplicate rows: ${table.duplicates}, the first at ${table.placeName} ${table.firstDuplicate}.`;
  if (table.options.drop_duplicates) table.notes.push(`${found} They were left out.`);
  else table.warnings.push(`${found} They are counted, unless compute_stats is given drop_duplicates.`);
}

function percent(part: number, whole: number): number {
  return Math.round(part / whole * 1000) / 10;
}

/** As written, so that 007 keeps its zeros. */
function showCell(cell: Cell = ""): Cell | null {
  if (cell === "") return null;
  const number = Number(cell);
  return Number.isFinite(number) && String(number) === String(cell) ? number : shorten(String(cell));
}
