import { Type } from "@sinclair/typebox";
import { InputError } from "../../support/errors.ts";
import { readPiece } from "../file_access.ts";
import { LIMITS } from "../limits.ts";

export const OFFSET = Type.Optional(
  Type.Integer({ minimum: 0, description: "Only to continue a cut result" }),
);

export function cutNote(next: number, total: number, unit: string): string {
  return `\n[Cut at ${next} of ${total} ${unit}. For the rest, call again with "offset": ${next}.]`;
}

export function filePage(path: string, shown: string, offset = 0): string {
  const { text, next, size } = readPiece(path, shown, offset, LIMITS.pageBytes);
  if (text.includes("\0")) throw new InputError(`${shown} is not UTF-8 text.`);
  if (size === 0) return "[The file is empty.]";
  return next === undefined ? text : text + cutNote(next, size, "bytes");
}

export function listPage<Entry>(entries: Entry[], offset: number, show: (entry: Entry) => string): string {
  const next = offset + LIMITS.listedEntries;
  const page = entries.slice(offset, next).map(show).join("\n") || "[No files.]";
  return next < entries.length ? page + cutNote(next, entries.length, "entries") : page;
}
