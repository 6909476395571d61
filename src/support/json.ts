/** Parses JSON from users and models, and traverses plain data. */
import { orNothing } from "./errors.ts";

export function parseJson(text: string): unknown {
  return orNothing(() => JSON.parse(text));
}

/** Whether this is a whole number with more digits than a JavaScript number keeps. */
export function isRounded(typed: string): boolean {
  return /^-?\d{16,}$/.test(typed) && String(Number(typed)) !== typed;
}

/** As `JSON.parse`, but a whole number that would be rounded is given as text. */
export function parseExactJson(text: string): unknown {
  const keepDigits = (_: string, value: unknown, context?: { source?: string }): unknown =>
    isRounded(context?.source ?? "") ? context!.source : value;
  // A reviver makes parsing several times slower.
  return JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined);
}

/** Where an object in valid JSON first repeats a key. `JSON.parse` keeps only the last value. */
export function repeatedKeyIn(text: string): number | undefined {
  const open: Set<string>[] = [];
  const stringOrBrace = /("[^"\\]*(?:\\.[^"\\]*)*")\s*(:)?|[{}]/g;
  for (const { 0: token, 1: key, 2: colon, index } of text.matchAll(stringOrBrace)) {
    if (token === "{") open.push(new Set());
    else if (token === "}") open.pop();
    else if (colon) {
      const [keys, name] = [open.at(-1)!, JSON.parse(key!)];
      if (keys.has(name)) return index;
      keys.add(name);
    }
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Takes off the code fence that models often put around their JSON. */
export function unfenced(reply: string): string {
  return reply.trim().replace(/^```\w*|```$/g, "").trim();
}

/** A text with more braces than this would take too long to search. */
const MAX_BRACES = 200;

/** Finds the top-level JSON objects in a text. */
export function objectsIn(text: string): unknown[] {
  const braces = [...text.matchAll(/[{}]/g)].map(({ index }) => index);
  if (braces.length > MAX_BRACES) return [];
  const found: unknown[] = [];
  let [depth, resumeAt] = [0, 0];
  for (const start of braces) {
    if (start < resumeAt) continue;
    const parseTo = (end: number): unknown => parseJson(text.slice(start, end + 1));
    const end = depth === 0 ? braces.find((end) => end > start && parseTo(end) !== undefined) : undefined;
    if (end === undefined) depth = Math.max(0, depth + (text[start] === "{" ? 1 : -1));
    else {
      found.push(parseTo(end));
      resumeAt = end + 1;
    }
  }
  return found;
}

/** A copy of plain data with every string changed. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === "string") return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T;
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)])) as T;
}
