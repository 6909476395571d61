import type { SkillToolContext } from "../../../src/tools/skill_tool_api.ts";
import { type Cell, quote } from "../reading/cell.ts";
import { loadTable, openFile } from "../reading/load.ts";
import { listNames, Table, type TableOptions } from "../reading/table.ts";
import { FILTER_HELP, parseFilter } from "./parse.ts";
import { selectRows } from "./select.ts";

export interface Filtered {
  table: Table;
  /** For the result, so that nobody takes a part for the whole. */
  applied?: { filter: string; rows_in_file: number };
}

/** Reads the file twice, since only all of it shows which rows are totals and how numbers and dates are written. */
export async function loadFiltered(
  path: string,
  written: string | undefined,
  options: TableOptions,
  ctx: SkillToolContext,
): Promise<Filtered> {
  if (!written?.trim()) return { table: await loadTable(path, options, ctx) };
  const filter = parseFilter(written);
  const read = await openFile(path, ctx);
  const conventions = { decimal: options.decimal, date_order: options.date_order };
  const whole = await read(
    new Table({ ...conventions, labelled: filter?.flat().map(({ column }) => column) }),
  );
  const unknown = filter?.flat().find(({ column }) => !whole.lookUp(column));
  if (!filter || unknown) {
    throw new Error(
      `The filter ${quote(written)} ${
        unknown ? `names ${quote(unknown.column)}, which is` : "compares"
      } no column. ` +
        `The columns are ${listNames(whole.columns)}. ${FILTER_HELP} For all rows, leave it out. ${
          whole.sheet ?? ""
        }`.trim(),
    );
  }
  const { rows, text } = selectRows(whole, filter);
  const table = new Table(options);
  await read(new Sieve(rows, table));
  table.finish();
  table.inherit(whole);
  return { table, applied: { filter: text, rows_in_file: whole.rows } };
}

/** A table that hands its chosen rows on to another. */
class Sieve extends Table {
  constructor(private chosen: Uint8Array, private part: Table) {
    super({});
  }

  override addColumn(heading: string): number {
    this.part.addColumn(heading);
    return super.addColumn(heading);
  }

  override addRow(cells: Cell[], place: number): void {
    if (this.chosen[this.rows]) this.part.addRow(cells, place);
    super.addRow(cells, place);
  }
}
