import type { SkillToolContext } from "../../../src/tools/skill_tool_api.ts";
import { readCsv } from "./csv.ts";
import { readJson } from "./json.ts";
import { Table, type TableOptions } from "./table.ts";

export async function loadTable(path: string, options: TableOptions, ctx: SkillToolContext): Promise<Table> {
  if (/\.(?:xls[xmb]?|ods|numbers|parquet)$/i.test(path)) {
    throw new Error(`${path} is not a text file. Export it as "CSV UTF-8" and give that file.`);
  }
  const table = new Table(options);
  const read = /\.(?:json|jsonl|ndjson)$/i.test(path) ? readJson : readCsv;
  await read(ctx.readChunks(path), table);
  table.finish();
  if (table.columns.length === 0) throw new Error(`${path} is empty: it holds no data. Export it again.`);
  if (table.rows === 0) throw new Error(`${path} has column names but no rows of data.`);
  return table;
}
