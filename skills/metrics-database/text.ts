export type SqlValue = string | number | null;

// The keywords that SQLite will not take as a bare name, and those that would quietly mean something else.
const RESERVED = new Set(
  `add all alter and as autoincrement between case cast check collate commit constraint create cross current_date
  current_time current_timestamp default deferrable delete distinct drop else escape except exists foreign from full
  group having in index inner insert intersect into is isnull join left limit natural not nothing notnull null on or
  order outer primary raise references returning right select set table then to transaction union unique update using
  values when where`.split(/\s+/),
);

/** A name as it must be written in SQL. Plain names stay bare, which is what a model would write. */
export function sqlName(name: string): string {
  const isPlain = /^[a-z_]\w*$/i.test(name) && !RESERVED.has(name.toLowerCase());
  return isPlain ? name : `"${name.replaceAll('"', '""')}"`;
}

export function shorten(value: SqlValue, length: number): SqlValue {
  if (typeof value !== "string" || value.length <= length) return value;
  return `${value.slice(0, length).toWellFormed()}… (${value.length} characters)`;
}
