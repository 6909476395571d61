/**
 * The worker behind `ctx.querySqlite`. It has a process of its own, since only a kill stops a long query.
 * Reading a database in WAL mode can leave -wal and -shm files beside it.
 */
import { DatabaseSync, type StatementSync } from "node:sqlite";
import { connectToAgent, IN_WORKER } from "./rpc.ts";

type Cell = string | number | null;
type Query = { path: string; sql: string; parameters: Cell[]; maxRows: number };

const READ_ONLY = "The database is read-only. Give one SELECT statement.";
const BLANKS = /^(\s|;|--.*|\/\*[^]*?\*\/)*/;
const READING =
  /^(select|with|values|explain\s+(query\s+plan\s+)?(select|with)|pragma\s+(main\.)?(table_(x?info|list)|index_(x?info|list)|foreign_key_list|user_version))\b/i;

export const entry: string = import.meta.url;
if (IN_WORKER) connectToAgent((_method, [query]) => run(query as Query));

/** Three guards keep it to one file: the kind of statement, a read-only connection, and no write permission. */
function run({ path, sql, parameters, maxRows }: Query): unknown {
  const text = sql.replace(BLANKS, "");
  if (!READING.test(text)) throw new Error(READ_ONLY);
  const database = new DatabaseSync(path, { readOnly: true });
  try {
    database.exec("PRAGMA query_only = ON; PRAGMA trusted_schema = OFF; PRAGMA busy_timeout = 2000");
    const statement = database.prepare(text);
    const rest = text.slice(statement.sourceSQL.length).replace(BLANKS, "");
    if (rest !== "") throw new Error("Give one statement at a time.");
    const columns = statement.columns().map(({ name }) => name);
    if (columns.length === 0) throw new Error(READ_ONLY);
    // The limit goes into the query, because Deno's `iterate` treats an error as the end of the rows.
    const limited = /^(pragma|explain)/i.test(text)
      ? statement
      : database.prepare(`SELECT * FROM (${statement.sourceSQL.replace(/;$/, "")}\n) LIMIT ${maxRows + 1}`);
    const rows = readRows(limited, parameters);
    return { columns, rows: rows.slice(0, maxRows), truncated: rows.length > maxRows };
  } finally {
    database.close();
  }
}

function readRows(statement: StatementSync, parameters: Cell[]): Cell[][] {
  statement.setReadBigInts(true);
  // Rows as objects would reorder columns with names such as 2024. Deno's types lack this method.
  (statement as StatementSync & { setReturnArrays(on: boolean): void }).setReturnArrays(true);
  // A plain number would be bound as REAL, which compares unequal to text such as '7'.
  const values = parameters.map((value) => Number.isSafeInteger(value) ? BigInt(value!) : value);
  return statement.all(...values).map((row) => Object.values(row).map(toCell));
}

function toCell(value: unknown): Cell {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : `${value}`;
  if (value instanceof Uint8Array) return `<blob of ${value.length} bytes>`;
  return value === Infinity || value === -Infinity ? `${value}` : value as Cell;
}
