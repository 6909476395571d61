/** What a skill's `tools.ts` is written against. Types only: importing it leaves no trace at run time. */

export interface SheetValues {
  /** The sheet that was read, and all that the workbook has. */
  sheet: string;
  sheets: string[];
  /**
   * From A1, each row up to its last value. An empty cell is "", a date is text such as "2024-01-31", and a
   * formula is its saved result, or "=…" if it has none.
   */
  rows: (string | number)[][];
}

export interface SkillToolContext {
  /** Reaches the skill's declared `hosts`, with a timeout, a size cap and backoff on 429 and 5xx. */
  fetch(
    url: string | URL,
    init?: { method?: string; headers?: Record<string, string>; body?: string },
  ): Promise<Response>;
  /** The skill's declared `env`, where set. */
  env: Record<string, string | undefined>;
  /** The skill's own folder, for reading its references and templates. */
  skillFolder: string;
  /**
   * A text file in UTF-8, UTF-16 or Windows-1252, or the text of a PDF or an Office file.
   * Relative paths start at the user's working folder.
   */
  readFile(path: string): Promise<string>;
  /** The same in pieces, for files too large to hold at once. One over `maxBytes` is refused unread. */
  readChunks(path: string, options?: { maxBytes?: number }): AsyncIterable<string>;
  /** One sheet of an .xlsx file: by default, the first that is visible and not empty. */
  readSheet(path: string, options?: { sheet?: string }): Promise<SheetValues>;
  /** Every file below a folder, sorted. Each path starts with `folder` and suits `readFile`. */
  listFiles(folder: string): Promise<{ path: string; size: number }[]>;
  /** With `overwrite: false`, an existing file is an error. */
  writeFile(path: string, content: string, options?: { overwrite?: boolean }): Promise<void>;
  /** One read-only statement on a SQLite file. */
  querySqlite(
    path: string,
    sql: string,
    options?: { parameters?: (string | number | null)[]; maxRows?: number; timeoutMs?: number },
  ): Promise<{ columns: string[]; rows: (string | number | null)[][]; truncated: boolean }>;
  /** One model call. With a schema, the reply is parsed and checked against it. */
  complete(prompt: string): Promise<string>;
  complete<T>(prompt: string, schema: Record<string, unknown>): Promise<T>;
  /** Runs a tool of a skill in `requires_skills`, and gives what that tool returned. */
  call<T = unknown>(tool: string, args: Record<string, unknown>): Promise<T>;
}

export interface SkillTool<Args = never> {
  name: string;
  description: string;
  /** A JSON Schema of an object. Without one, the tool takes any arguments. */
  parameters?: Record<string, unknown>;
  /** It changes nothing, so its calls may run alongside others. `ctx.writeFile` is then refused. */
  readOnly?: boolean;
  /** Returns a string or a JSON value, or a promise of one. */
  run(args: Args, ctx: SkillToolContext): unknown;
}
