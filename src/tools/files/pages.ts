/** Cuts files, texts and listings into pages that fit a model's window, and says how to get the next page. */
import { Type } from "@sinclair/typebox";
import { Buffer } from "node:buffer";
import { documentText } from "../../support/documents.ts";
import { InputError } from "../../support/errors.ts";
import { formatBytes, readBytes, readStart } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { inSlices } from "../../support/time.ts";
import type { CallContext } from "../tool.ts";
import { requireFile } from "./access.ts";
import { encodingOfStart, readLines, readUtf8Piece } from "./text.ts";

export const OFFSET = Type.Optional(
  Type.Integer({ minimum: 0, description: "Only to continue a cut result" }),
);

type Part = { offset?: number; start_line?: number; line_count?: number };

export function cutNote(next: number, total: number | string, unit: string): string {
  return `\n[Cut at ${next} of ${total} ${unit}. For the rest, call again with "offset": ${next}.]`;
}

export function textPage(text: string, offset = 0): string {
  const next = offset + LIMITS.pageBytes;
  const more = next < text.length ? cutNote(next, text.length, "characters") : "";
  return (text.slice(offset, next).toWellFormed() || "[The offset is past the end.]") + more;
}

/** What the model gets of a file: a picture, some lines of its text, or a page from a byte offset. */
export async function filePage(path: string, shown: string, part: Part, call: CallContext): Promise<string> {
  const { size } = requireFile(path, shown);
  const start = readStart(path);
  if (mediaTypeOf(start)) return showPicture(readBytes(path, LIMITS.pictureBytes), shown, call);
  if (size === 0) return "[The file is empty.]";
  const document = await documentText(path, shown);
  const isByLine = part.start_line !== undefined || part.line_count !== undefined;
  if (document && isByLine) return linePage([document.trimEnd().split("\n")], shown, part, call.signal);
  if (document) return textPage(document, part.offset);
  const encoding = encodingOfStart(start);
  if (!encoding) throw new InputError(`${shown} is not UTF-8 text.`);
  if (!isByLine && encoding === "utf-8") {
    const { offset = 0 } = part;
    const pastTheEnd = `The offset is past the end of ${shown}, which has ${size} bytes.`;
    if (offset > size) throw new InputError(pastTheEnd);
    const { text, next } = readUtf8Piece(path, shown, offset, LIMITS.pageBytes);
    if (text.includes("\0")) throw new InputError(`${shown} is not UTF-8 text.`);
    return next === undefined ? text : text + cutNote(next.offset, size, "bytes");
  }
  const lines = await linePage(readLines(path), shown, part, call.signal);
  return encoding === "windows-1252" ? `${lines}\n[It is not UTF-8, so it was read as Windows-1252.]` : lines;
}

async function linePage(source: Iterable<string[]>, shown: string, part: Part, signal: AbortSignal) {
  const { offset, start_line, line_count: count = Infinity } = part;
  if (offset) throw new InputError("Give start_line here, and no offset.");
  const start = start_line || 1;
  const page: string[] = [];
  let [number, room, hasMore] = [0, LIMITS.pageBytes, false];
  function* read(): Generator<void> {
    for (const lines of source) {
      for (const line of lines) {
        if (++number < start) continue;
        hasMore = page.length >= count || (page.length > 0 && line.length > room);
        if (hasMore) return;
        const fits = line.length <= room;
        page.push(fits ? line : `${line.slice(0, room).toWellFormed()} [The line is cut here.]`);
        room -= line.length + 1;
      }
      yield;
    }
  }
  await inSlices("Reading", read(), signal);
  // The digits are not grouped, since the model may copy the number into a call.
  if (page.length === 0) throw new InputError(`${shown} has only ${number} line${number === 1 ? "" : "s"}.`);
  const note = `\n[Lines ${start} to ${number - 1}. For more, call again with "start_line": ${number}.]`;
  return page.join("\n") + (hasMore ? note : "");
}

export function listPage<Entry>(entries: Entry[], offset: number, show: (entry: Entry) => string): string {
  const next = offset + LIMITS.listedEntries;
  const page = entries.slice(offset, next).map(show).join("\n") || "[No files.]";
  return next < entries.length ? page + cutNote(next, entries.length, "entries") : page;
}

/** The image types that providers accept. They are detected by content, since a wrong media type is rejected. */
const SIGNATURES = Object.entries({
  "image/png": /^89504e47/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
});

function mediaTypeOf(bytes: Uint8Array): string | undefined {
  const start = Buffer.from(bytes.subarray(0, 12)).toString("hex");
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}

/** Hands a picture to the model, and gives the text that goes with it. Throws if the model cannot have it. */
export function showPicture(bytes: Uint8Array, shown: string, { onImage }: CallContext): string {
  const mediaType = mediaTypeOf(bytes);
  if (!onImage) throw new InputError(`${shown} is a picture, and this model cannot see pictures.`);
  if (!mediaType || bytes.length > LIMITS.pictureBytes) {
    const limit = formatBytes(LIMITS.pictureBytes);
    throw new InputError(`${shown} is not a PNG, JPEG, GIF or WebP of at most ${limit}.`);
  }
  onImage({ type: "image", mediaType, data: Buffer.from(bytes).toString("base64") });
  return `[${shown} is a picture.]`;
}
