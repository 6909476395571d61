import type { SkillToolContext } from "../../src/tools/skill_tool_api.ts";
import { shorten, sqlName, type SqlValue } from "./text.ts";

const MAX_LISTED = 1000;
const MAX_DETAILED = 20;
/** Counting reads a whole table and a view may run for ever, so one slow table must not cost the schema. */
const PEEK_MS = 1000;
const ALL_PEEKS_MS = 12_000;

const TABLES = `SELECT name, type FROM sqlite_master
  WHERE type IN ('table', 'view') AND substr(name, 1, 7) <> 'sqlite_' ORDER BY name`;
const COLUMNS = `SELECT c.name, c.type, c.pk, f."table", f."to"
  FROM pragma_table_xinfo(?1) AS c LEFT JOIN pragma_foreign_key_list(?1) AS f ON f."from" = c.name
  WHERE c.hidden <> 1 GROUP BY c.cid ORDER BY c.cid`;

interface Entry {
  name: string;
  type: string;
}

export async function listTables(path: string, ctx: SkillToolContext): Promise<Entry[]> {
  const { rows } = await ctx.querySqlite(path, TABLES, { maxRows: MAX_LISTED });
  return rows.map(([name, type]) => ({ name: String(name), type: String(type) }));
}

export async function listColumns(path: string, table: string, ctx: SkillToolContext): Promise<SqlValue[][]> {
  return (await ctx.querySqlite(path, COLUMNS, { parameters: [table], maxRows: MAX_LISTED })).rows;
}

export function namesOf(tables: Entry[]): string {
  return tables.map(({ name }) => sqlName(name)).join(", ");
}

export async function describeDatabase(
  path: string,
  only: string | undefined,
  ctx: SkillToolContext,
): Promise<object> {
  const all = await listTables(path, ctx);
  if (all.length === 0) throw new Error(`${path} holds no tables.`);
  const wanted = only?.trim().toLowerCase();
  const chosen = all.filter(({ name }) =>
    !wanted || [name, sqlName(name)].some((each) => each.toLowerCase() === wanted)
  );
  if (chosen.length === 0) throw new Error(`There is no table ${only}. The tables are ${namesOf(all)}.`);

  const deadline = Date.now() + ALL_PEEKS_MS;
  const tables = [];
  for (const entry of chosen.slice(0, MAX_DETAILED)) {
    tables.push(await describeTable(path, entry, deadline, ctx));
  }
  const rest = chosen.slice(MAX_DETAILED);
  const cut = all.length === MAX_LISTED ? ` Only the first ${MAX_LISTED} are listed.` : "";
  return {
    tables,
    ...(rest.length > 0 && { note: `Set table to see one of the others: ${namesOf(rest)}.${cut}` }),
  };
}

async function describeTable(
  path: string,
  entry: Entry,
  deadline: number,
  ctx: SkillToolContext,
): Promise<object> {
  const name = sqlName(entry.name);
  const description: Record<string, unknown> = { name, ...(entry.type === "view" && { view: true }) };
  try {
    description.columns = (await listColumns(path, entry.name, ctx)).map(describeColumn);
    if (Date.now() > deadline) return { ...description, note: "Set table to see its rows." };
    const peek = async (sql: string): Promise<SqlValue[] | undefined> =>
      (await ctx.querySqlite(path, sql, { timeoutMs: PEEK_MS })).rows[0];
    description.example = (await peek(`SELECT * FROM ${name} LIMIT 1`))?.map((value) => shorten(value, 40));
    description.rows = (await peek(`SELECT count(*) FROM ${name}`))?.[0];
  } catch (error) {
    description.note = `Not read in full: ${(error as Error).message}`;
  }
  return description;
}

function describeColumn([name, type, primary, table, target]: SqlValue[]): string {
  const reference = table &&
    `REFERENCES ${sqlName(String(table))}${target ? `(${sqlName(String(target))})` : ""}`;
  return [sqlName(String(name)), type, primary && "PRIMARY KEY", reference].filter(Boolean).join(" ");
}
