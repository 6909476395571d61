import { Type } from "@sinclair/typebox";
import { InputError } from "../../support/errors.ts";
import { readBytes } from "../../support/files.ts";
import { counted } from "../../support/numbers.ts";
import { inSlices } from "../../support/time_limit.ts";
import { readPiece, requireFile } from "../file_access.ts";
import { encodingOfFile, readLines } from "../files/lines.ts";
import { isPicture, showPicture } from "../files/pictures.ts";
import { LIMITS } from "../limits.ts";
import type { CallContext } from "../tool.ts";

export const OFFSET = Type.Optional(
  Type.Integer({ minimum: 0, description: "Only to continue a cut result" }),
);

interface Part {
  offset?: number;
  start_line?: number;
  line_count?: number;
}

export function cutNote(next: number, total: number | string, unit: string): string {
  return `\n[Cut at ${next} of ${total} ${unit}. For the rest, call again with "offset": ${next}.]`;
}

/** What the model gets of a file: a picture, some lines, or a page from a byte offset. */
export async function filePage(
  path: string,
  shown: string,
  part: Part,
  context: CallContext,
): Promise<string> {
  const { size } = requireFile(path, shown);
  if (isPicture(path)) return showPicture(readBytes(path, LIMITS.pictureBytes), shown, context);
  if (size === 0) return "[The file is empty.]";
  const encoding = encodingOfFile(path);
  if (!encoding) throw new InputError(`${shown} is not UTF-8 text.`);
  const { offset = 0, start_line, line_count } = part;
  if (start_line === undefined && line_count === undefined && encoding === "utf-8") {
    const { text, next } = readPiece(path, shown, offset, LIMITS.pageBytes);
    if (text.includes("\0")) throw new InputError(`${shown} is not UTF-8 text.`);
    return next === undefined ? text : text + cutNote(next, size, "bytes");
  }
  if (offset > 0) throw new InputError("Give start_line here, and no offset.");
  const lines = await linePage(path, shown, start_line || 1, line_count ?? Infinity, context.signal);
  return encoding === "windows-1252" ? `${lines}\n[It is not UTF-8, so it was read as Windows-1252.]` : lines;
}

async function linePage(
  path: string,
  shown: string,
  start: number,
  count: number,
  signal: AbortSignal,
): Promise<string> {
  const page: string[] = [];
  let [number, room, hasMore] = [0, LIMITS.pageBytes, false];
  function* read(): Generator<void> {
    for (const lines of readLines(path)) {
      for (const line of lines) {
        if (++number < start) continue;
        hasMore = page.length >= count || (page.length > 0 && line.length > room);
        if (hasMore) return;
        page.push(
          line.length > room ? `${line.slice(0, room).toWellFormed()} [The line is cut here.]` : line,
        );
        room -= line.length + 1;
      }
      yield;
    }
  }
  await inSlices("Reading", read(), signal);
  if (page.length === 0) throw new InputError(`${shown} has only ${counted(number, "line")}.`);
  const note = `\n[Lines ${start} to ${number - 1}. For more, call again with "start_line": ${number}.]`;
  return page.join("\n") + (hasMore ? note : "");
}

export function listPage<Entry>(entries: Entry[], offset: number, show: (entry: Entry) => string): string {
  const next = offset + LIMITS.listedEntries;
  const page = entries.slice(offset, next).map(show).join("\n") || "[No files.]";
  return next < entries.length ? page + cutNote(next, entries.length, "entries") : page;
}
