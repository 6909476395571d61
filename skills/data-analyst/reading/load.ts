import type { SkillToolContext } from "../../../src/tools/skill_tool_api.ts";
import { readCsv } from "./csv.ts";
import { readJson } from "./json.ts";
import { Table, type TableOptions } from "./table.ts";

const MAX_CSV_BYTES = 500 * 2 ** 20;
const MAX_JSON_BYTES = 50 * 2 ** 20;

export async function loadTable(path: string, options: TableOptions, ctx: SkillToolContext): Promise<Table> {
  if (/\.(?:xls[xmb]?|ods|numbers|parquet)$/i.test(path)) {
    throw new Error(`${path} is not a text file. Export it as "CSV UTF-8" and give that file.`);
  }
  const table = new Table(options);
  if (/\.(?:json|jsonl|ndjson)$/i.test(path)) {
    await readJson(ctx.readChunks(path, { maxBytes: MAX_JSON_BYTES }), table);
  } else await readCsv(ctx.readChunks(path, { maxBytes: MAX_CSV_BYTES }), table);
  table.finish();
  if (table.columns.length === 0) throw new Error(`${path} is empty: it holds no data. Export it again.`);
  if (table.rows === 0) throw new Error(`${path} has column names but no rows of data.`);
  return table;
}
