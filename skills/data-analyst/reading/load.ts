import type { SkillToolContext } from "../../../src/tools/skill_tool_api.ts";
import { readCsv } from "./csv.ts";
import { readJson } from "./json.ts";
import { Table, type TableOptions } from "./table.ts";
import { openWorkbook, WORKBOOK_PATH } from "./workbook.ts";

const MAX_CSV_BYTES = 500 * 2 ** 20;
const MAX_JSON_BYTES = 50 * 2 ** 20;

export async function loadTable(path: string, options: TableOptions, ctx: SkillToolContext): Promise<Table> {
  return (await openFile(path, ctx))(new Table(options));
}

/** Gives what reads the file into an empty table. */
export async function openFile(
  path: string,
  ctx: SkillToolContext,
): Promise<(table: Table) => Promise<Table>> {
  const fill = await readerOf(path, ctx);
  return async (table) => {
    await fill(table);
    table.finish();
    if (table.rows > 0 && table.columns.length > 0) return table;
    const fault = table.columns.length === 0
      ? "is empty: it holds no data. Export it again."
      : "has column names but no rows of data.";
    throw new Error(`${path} ${fault} ${table.sheet ?? ""}`.trim());
  };
}

async function readerOf(
  path: string,
  ctx: SkillToolContext,
): Promise<(table: Table) => void | Promise<void>> {
  if (WORKBOOK_PATH.test(path)) return await openWorkbook(path, ctx);
  if (/\.(?:xlsb?|ods|numbers|parquet)$/i.test(path)) {
    throw new Error(
      `${path} is in a format that cannot be read. Save it as .xlsx or CSV and give that file.`,
    );
  }
  return /\.(?:json|jsonl|ndjson)$/i.test(path)
    ? (table) => readJson(ctx.readChunks(path, { maxBytes: MAX_JSON_BYTES }), table)
    : (table) => readCsv(ctx.readChunks(path, { maxBytes: MAX_CSV_BYTES }), table);
}
