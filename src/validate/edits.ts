/** Builds the edits with which rules fix front matter, keeping its comments and line ends. */
import type { Field } from "../skill/front_matter.ts";
import { afterLine, lineEndOf, startOfLine } from "./positions.ts";
import type { Edit } from "./rule.ts";

/** A JSON string is a YAML one too, once the characters that YAML 1.1 forbids or folds are escaped. */
export function quote(value: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029\ufeff]/g, escape);
}

/** Puts a field's text in quotes. Returns undefined if its anchor, tag or layout would be lost. */
export function quoteField(field: Field): Edit[] | undefined {
  if (field.style === "other" || typeof field.value !== "string" || field.value === "") return undefined;
  return [{ start: field.valueStart, end: field.valueEnd, text: quote(field.value) }];
}

export function lineRangeOf(text: string, field: Field): { start: number; end: number } {
  return { start: startOfLine(text, field.start), end: afterLine(text, field.valueEnd) };
}

/** Where the comments just above a field start. The first field gets none, since they may be about the whole file. */
export function startOfComments(text: string, fields: Field[], field: Field): number {
  const previous = fields[fields.indexOf(field) - 1];
  const earliest = previous ? afterLine(text, previous.valueEnd) : field.start;
  let start = startOfLine(text, field.start);
  while (start > earliest) {
    const above = startOfLine(text, start - (text.startsWith("\r\n", start - 2) ? 2 : 1));
    if (text[above] !== "#") break;
    start = above;
  }
  return start;
}

export function indented(lines: string, indent: string): string {
  return lines.replace(/(?<![^\r\n])(?=[^\r\n])/g, indent);
}

/** A list as one string that reads back as the same items, or undefined if there is no such string. */
function joinList(field: Field): string | undefined {
  const items = field.value as unknown[];
  if (!items.every((item) => typeof item === "string" && !/[,#]/.test(item))) return undefined;
  // A string with no comma is split at spaces, so a single item that contains a space needs a trailing comma.
  return items.length === 1 && /\s/.test(items[0] as string) ? `${items[0]},` : items.join(", ");
}

/** Rewrites a field's lines at `indent`, with a string for its value and with its comments. */
export function asStringField(text: string, field: Field, indent: string): string | undefined {
  const { start, end } = lineRangeOf(text, field);
  const lineEnd = lineEndOf(text.slice(start, end));
  const sharesLine = text.slice(start, field.start).trim() !== "";
  if (field.type === "map" || field.style === "recovered" || sharesLine) return undefined;
  if (field.type === "list") {
    const value = joinList(field);
    if (value === undefined) return undefined;
    const comments = text.slice(start, end).match(/#.*/g) ?? [];
    return [...comments, `${field.key}: ${quote(value)}`].map((line) => indent + line + lineEnd).join("");
  }
  const typed = text.slice(field.valueStart, field.valueEnd);
  const value = field.type === "string" ? typed : quote(field.value as string);
  const before = text.slice(field.start, field.valueStart);
  const after = text.slice(field.valueEnd, end);
  const lines = field.type === "null" && typed === ""
    ? `${before.trimEnd()} ${value}${after.replace(/^#/, " #")}`
    : before + value + after;
  return indented(lines, indent);
}
