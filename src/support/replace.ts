import { isRecord } from "./json.ts";

/** A copy of plain data with every string changed. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === "string") return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T;
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)])) as T;
}

/** Makes all these replacements in one pass. */
export function replacer(pairs: [from: string, to: string][]): (text: string) => string {
  if (pairs.length === 0) return (text) => text;
  // The longest come first, since one text may begin another.
  const table = new Map(pairs.toSorted(([a], [b]) => b.length - a.length));
  const pattern = new RegExp([...table.keys()].map((from) => from.replace(/[^\w]/g, "\\$&")).join("|"), "g");
  return (text) => text.replace(pattern, (found) => table.get(found)!);
}
