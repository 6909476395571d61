import { DatabaseSync, type StatementSync } from "node:sqlite";
import { connectToAgent, IN_WORKER } from "./rpc.ts";

type Cell = string | number | null;

export interface Query {
  path: string;
  sql: string;
  parameters: Cell[];
  maxRows: number;
}

const BLANKS = /^(\s|;|--.*|\/\*[^]*?\*\/)*/;
const READING =
  /^(select|with|values|explain\s+(query\s+plan\s+)?(select|with)|pragma\s+(main\.)?(table_(x?info|list)|index_(x?info|list)|foreign_key_list|user_version))\b/i;

export const entry: string = import.meta.url;
if (IN_WORKER) connectToAgent((_method, [query]) => run(query as Query));

/** Three guards keep it to one file: the kind of statement, a read-only connection, and no write permission. */
function run({ path, sql, parameters, maxRows }: Query): unknown {
  const text = sql.replace(BLANKS, "");
  if (!READING.test(text)) throw new Error("The database is read-only. Give one SELECT or WITH statement.");
  const database = new DatabaseSync(path, { readOnly: true });
  try {
    database.exec("PRAGMA query_only = ON; PRAGMA trusted_schema = OFF; PRAGMA busy_timeout = 2000");
    const statement = database.prepare(text);
    if (text.slice(statement.sourceSQL.length).replace(BLANKS, "") !== "") {
      throw new Error("Give one statement at a time.");
    }
    return readRows(statement, parameters, maxRows);
  } finally {
    database.close();
  }
}

function readRows(statement: StatementSync, parameters: Cell[], maxRows: number): unknown {
  statement.setReadBigInts(true);
  // Rows as objects would lose one of two columns with the same name. Deno's types lack this method.
  (statement as StatementSync & { setReturnArrays(on: boolean): void }).setReturnArrays(true);
  const columns = statement.columns().map(({ name }) => name);
  const rows: Cell[][] = [];
  // A plain number would be bound as REAL, which compares unequal to text such as '7'.
  const values = parameters.map((value) => Number.isSafeInteger(value) ? BigInt(value!) : value);
  for (const row of statement.iterate(...values)) {
    if (rows.length === maxRows) return { columns, rows, truncated: true };
    rows.push(Object.values(row).map(toCell));
  }
  return { columns, rows, truncated: false };
}

function toCell(value: unknown): Cell {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : `${value}`;
  if (value instanceof Uint8Array) return `<blob of ${value.length} bytes>`;
  return value === Infinity || value === -Infinity ? `${value}` : value as Cell;
}
