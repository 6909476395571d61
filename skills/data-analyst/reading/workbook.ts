import type { SkillToolContext } from "../../../src/tools/skill_tool_api.ts";
import { quote } from "./cell.ts";
import { CsvRows } from "./csv.ts";
import type { Table } from "./table.ts";

/** A sheet is named in the path, as in book.xlsx#Costs, which spares every tool an argument. */
export const WORKBOOK_PATH = /^(.*\.xls[xm])(?:#(.+))?$/i;

/** Gives what fills a table with the sheet, as often as is needed. */
export async function openWorkbook(path: string, ctx: SkillToolContext): Promise<(table: Table) => void> {
  const [, file, wanted] = WORKBOOK_PATH.exec(path)!;
  const { sheet, sheets, rows } = await ctx.readSheet(file!, { sheet: wanted });
  const others = sheets.filter((name) => name !== sheet);
  const end = rows.reduce((end, row) => Math.max(end, row.length), 0);
  const start = rows.reduce(
    (start, row) => row.length > 0 ? Math.min(start, row.findIndex((cell) => cell !== "")) : start,
    end,
  );
  return (table) => {
    if (others.length > 0) {
      table.sheet = `Only the sheet ${quote(sheet)} was read, not ${others.map(quote).join(", ")}. ` +
        `For another, give a path such as ${JSON.stringify(`${file}#${others[0]}`)}.`;
    }
    // A sheet has the titles, totals and footnotes that its export as CSV would have.
    const sorter = new CsvRows(table);
    rows.forEach((row, index) => {
      if (row.length === 0) return;
      const values = Array.from({ length: end - start }, (_, at) => {
        const value = row[start + at] ?? "";
        return typeof value === "string" ? value.trim() : value;
      });
      sorter.add([{ line: index + 1, cells: values.map(String), values }]);
    });
    sorter.finish();
  };
}
