import type { SkillTool } from "../../src/tools/skill_tool_api.ts";
import { DEFAULT_ROWS, MAX_ROWS, runQuery } from "./query.ts";
import { describeDatabase } from "./schema.ts";

const path = { type: "string", description: "The SQLite file." };

const describeTool: SkillTool<{ path: string; table?: string }> = {
  name: "describe_database",
  description: "List a SQLite database's tables, with their columns, row counts and an example row.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: { path, table: { type: "string", description: "Show only this table. Default: all." } },
    required: ["path"],
  },
  run: ({ path, table }, ctx) => describeDatabase(path, table, ctx),
};

const queryTool: SkillTool<{ path: string; sql: string; max_rows?: number }> = {
  name: "query_database",
  description: "Run one read-only SQL query on a SQLite database and return the rows.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: {
      path,
      sql: { type: "string", description: "One SELECT statement." },
      max_rows: {
        type: "integer",
        minimum: 1,
        description: `${DEFAULT_ROWS} by default, ${MAX_ROWS} at most.`,
      },
    },
    required: ["path", "sql"],
  },
  run: ({ path, sql, max_rows }, ctx) =>
    runQuery(path, sql, Math.min(max_rows ?? DEFAULT_ROWS, MAX_ROWS), ctx),
};

export default [describeTool, queryTool];
