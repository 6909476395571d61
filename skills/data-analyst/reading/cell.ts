import { readDate } from "./dates.ts";
import { readNumber } from "./numbers.ts";
import type { Reading } from "./reading.ts";

/** Trimmed text, or a number that JSON gave as a number. */
export type Cell = string | number;

export type Meaning = Reading | "missing" | "text";

const MISSING = /^(?:|#?n\/a|n\.a\.?|<na>|na|nan|null|none|\\N|[-–—?.]|--)$/i;

export function meaningOf(cell: Cell): Meaning {
  if (typeof cell === "number") {
    return Number.isFinite(cell) ? { kind: "number", first: cell, second: cell, unit: "" } : "text";
  }
  return readNumber(cell) ?? readDate(cell) ?? (MISSING.test(cell) ? "missing" : "text");
}

export function kindOf(cell: Cell): "number" | "date" | "missing" | "text" {
  const meaning = meaningOf(cell);
  return typeof meaning === "string" ? meaning : meaning.kind;
}

export function shorten(text: string, length = 60): string {
  const characters = [...text.slice(0, 2 * length + 2)];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : text;
}

export function quote(cell: Cell): string {
  return JSON.stringify(shorten(String(cell)));
}
