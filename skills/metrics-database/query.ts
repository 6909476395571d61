import type { SkillToolContext } from "../../src/tools/skill_tool_api.ts";
import { listColumns, listTables, namesOf } from "./schema.ts";
import { shorten, sqlName, type SqlValue } from "./text.ts";

export const DEFAULT_ROWS = 50;
export const MAX_ROWS = 500;
const TIMEOUT_MS = 10_000;
const MAX_CELL = 500;
const MAX_CHARACTERS = 24_000;

export async function runQuery(
  path: string,
  given: string,
  maxRows: number,
  ctx: SkillToolContext,
): Promise<object> {
  const sql = given.trim().replace(/^```(?:sqlite|sql)?([^]*)```$/i, "$1").trim();
  if (sql === "") throw new Error("sql is empty. Give one SELECT statement.");
  const result = await ctx.querySqlite(path, sql, { maxRows, timeoutMs: TIMEOUT_MS }).catch(
    async (error: Error) => {
      throw new Error(error.message + await namesToUse(path, sql, error.message, ctx));
    },
  );

  const rows: SqlValue[][] = [];
  let characters = 0;
  for (const row of result.rows) {
    if (characters > MAX_CHARACTERS) break;
    rows.push(row.map(tidy));
    characters += JSON.stringify(rows.at(-1)).length;
  }
  const advice = rows.length < result.rows.length
    ? "Select fewer columns"
    : `Raise max_rows (up to ${MAX_ROWS})`;
  const note = result.truncated || rows.length < result.rows.length
    ? `Only the first ${rows.length} rows are shown. ${advice}, page with LIMIT and OFFSET, or let SQL count and add.`
    : rows.length === 0 && "No row matches. Check how values are spelled, with SELECT DISTINCT.";
  return { columns: result.columns, rows, ...(note && { note }) };
}

/** A sum of prices should read 0.3, not 0.30000000000000004. */
function tidy(value: SqlValue): SqlValue {
  const hasDecimals = typeof value === "number" && !Number.isInteger(value);
  return hasDecimals ? Number(value.toPrecision(15)) : shorten(value, MAX_CELL);
}

/** After a wrong name, the right ones, which saves the model a look at the schema. */
async function namesToUse(
  path: string,
  sql: string,
  message: string,
  ctx: SkillToolContext,
): Promise<string> {
  if (!/no such (?:table|column)|syntax error/.test(message)) return "";
  const tables = await listTables(path, ctx);
  const mentioned = tables.filter(({ name }) => sql.toLowerCase().includes(name.toLowerCase()));
  let advice = `\nThe tables are ${namesOf(tables)}.`;
  if (message.includes("no such table")) return advice;
  for (const { name } of mentioned.slice(0, 5)) {
    // A broken view has no columns to list, and its error is the one being reported.
    const columns = await listColumns(path, name, ctx).catch(() => []);
    if (columns.length === 0) continue;
    advice += `\n${sqlName(name)} has the columns ${
      columns.map(([column]) => sqlName(String(column))).join(", ")
    }.`;
  }
  return advice;
}
